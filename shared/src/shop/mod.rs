//! Products, stock and orders. Each function that writes takes a slice of requests and owns its
//! transaction, so that one commit, and one turn at a popular product's lock, serves them all.

pub mod adjust;
pub mod checkout;
pub mod lifecycle;
pub mod order;
pub mod orders;
pub mod place;
pub mod products;
mod stock;
pub mod transition;

use sqlx::{Connection, PgConnection, PgTransaction};

/// What a batch does about a product that another transaction has locked.
#[derive(Clone, Copy, PartialEq)]
pub enum Locking {
    /// Wait for it briefly, and fail with a lock timeout after that.
    Wait,
    /// Leave the requests that need it for later, and do the rest.
    Skip,
}

/// Everyone in a batch waits when one of them does, so the wait is kept short.
async fn begin(connection: &mut PgConnection) -> sqlx::Result<PgTransaction<'_>> {
    connection.begin_with("BEGIN; SET LOCAL lock_timeout = '200ms'").await
}
