//! Who may do what, and who did.

pub mod audit;
pub mod keys;
mod rights;
pub mod sessions;
pub mod token;

pub use rights::{Right, Role};
