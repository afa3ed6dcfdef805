//! The shop, to look at. Changing it is the backend's business.

pub mod orders;
pub mod products;
