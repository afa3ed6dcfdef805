//! The database schema.
//!
//! `tables/` holds migrations, which go forward only: a released one is never edited. `functions/` has a file
//! for each SQL function, which is edited in place.

mod functions;
mod tables;

use sqlx::migrate::MigrateError;
use sqlx::{Connection, PgConnection};

/// How a database's schema stands to this build.
#[derive(Debug, PartialEq, Eq)]
pub enum Fit {
    Current,
    Missing,
    Older,
    Newer,
    /// The tables fit, but a function is missing, was changed, or is of another build.
    OtherFunctions,
}

pub async fn fit(connection: &mut PgConnection) -> sqlx::Result<Fit> {
    match tables::fit(connection).await? {
        Fit::Current => functions::fit(connection).await,
        other => Ok(other),
    }
}

/// Brings the schema up to date in one transaction, unless it is `Newer`. Returns how it stood before.
pub async fn apply(connection: &mut PgConnection) -> Result<Fit, MigrateError> {
    let mut transaction = connection.begin().await?;
    // Concurrent runs take turns, and the later ones find nothing to do.
    let take_turns = "SELECT FROM pg_advisory_xact_lock(hashtext('outboxd'), 0)";
    sqlx::raw_sql(take_turns).execute(&mut *transaction).await?;
    let before = fit(&mut transaction).await?;
    if before != Fit::Newer {
        tables::apply(&mut transaction).await?;
    }
    if !matches!(before, Fit::Newer | Fit::Current) {
        functions::apply(&mut transaction).await?;
    }
    transaction.commit().await?;
    Ok(before)
}
