//! What every other crate needs: connections, errors, input types, paging and idempotency keys.

pub mod db;
mod email_address;
mod error;
pub mod idempotency;
pub mod input;
mod money;
pub mod page;
mod problem;

pub use db::Db;
pub use email_address::EmailAddress;
pub use error::{Busy, Error, Result};
pub use money::money;
pub use problem::{Code, Problem};
