//! Products, stock and orders. Each function that changes stock or orders takes a slice of requests and opens
//! a transaction for them, so that one commit, and one turn at a popular product's lock, serves them all.

pub mod adjust;
pub mod checkout;
pub mod email;
pub mod lifecycle;
mod locking;
pub mod order;
pub mod orders;
pub mod place;
pub mod products;
mod stock;
mod stored;
pub mod transition;
pub mod verify;

pub use locking::Locking;

/// An order as JSON, to test a destination with.
pub const SAMPLE_ORDER: &str = include_str!("sample_order.json");
