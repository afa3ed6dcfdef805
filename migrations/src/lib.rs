//! The database schema. Migrations go forward only, and a released one is never edited.

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{PgConnection, Row};

/// How a database's schema stands to this build.
#[derive(Debug, PartialEq, Eq)]
pub enum Fit {
    Current,
    Missing,
    Older,
    Newer,
}

fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!("./sql");
    // Another sqlx application in the same database keeps `_sqlx_migrations` to itself.
    migrator.create_schema("outbox");
    migrator.dangerous_set_table_name("outbox.migrations");
    migrator
}

/// Applies what is missing, under an advisory lock that makes concurrent runs take turns.
pub async fn apply(connection: &mut PgConnection) -> Result<(), MigrateError> {
    migrator().run_direct(None, connection, false).await
}

pub async fn fit(connection: &mut PgConnection) -> sqlx::Result<Fit> {
    let found = sqlx::query("SELECT to_regclass('outbox.migrations') IS NOT NULL")
        .fetch_one(&mut *connection)
        .await?;
    if !found.get::<bool, _>(0) {
        return Ok(Fit::Missing);
    }
    let applied: Option<i64> = sqlx::query_scalar("SELECT max(version) FROM outbox.migrations")
        .fetch_one(connection)
        .await?;
    Ok(match applied.cmp(&migrator().iter().map(|migration| migration.version).max()) {
        std::cmp::Ordering::Less => Fit::Older,
        std::cmp::Ordering::Equal => Fit::Current,
        std::cmp::Ordering::Greater => Fit::Newer,
    })
}
