//! Who may do what, and who did.

pub mod audit;
pub mod keys;
pub mod sessions;
pub(crate) mod token;
