//! What outboxd does, apart from how it is asked to. The API, the console, the command line and the
//! worker all call these functions, and hold no SQL of their own.

pub mod access;
pub mod backup;
pub mod cleanup;
pub mod db;
pub mod destinations;
mod error;
pub mod idempotency;
pub mod input;
pub mod outbox;
pub mod page;
mod problem;
pub mod shop;
pub mod verify;

pub use db::Db;
pub use error::{Error, Result};
pub use problem::{Code, Problem};
