//! Waiting for rows that other transactions hold.

use sqlx::{Connection, PgConnection, PgTransaction};

/// What a batch does about a product that another transaction has locked.
#[derive(Clone, Copy, PartialEq)]
pub enum Locking {
    /// Wait for it briefly, and then fail the whole batch as `Busy`.
    Wait,
    /// Answer `Busy` to the requests that need it, and do the rest.
    Skip,
}

/// Everyone in a batch waits when one of them does, so the wait is kept short.
pub(crate) async fn begin(connection: &mut PgConnection) -> sqlx::Result<PgTransaction<'_>> {
    connection.begin_with("BEGIN; SET LOCAL lock_timeout = '200ms'").await
}
