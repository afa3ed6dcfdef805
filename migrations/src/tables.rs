use std::cmp::Ordering;

use sqlx::PgConnection;
use sqlx::migrate::{MigrateError, Migrator};

use crate::Fit;

/// Migration 2 also made a function when it was released, so databases have the checksum of that text.
const RELEASED_CHECKSUM_OF_2: &[u8] = b"\
    \xda\x7e\x01\x46\x42\x81\x5e\x3a\xa1\x02\x48\xa8\xdd\x40\xa4\x60\x89\x63\xf5\x55\x2c\xd6\xde\xfa\
    \x0c\xa7\x4c\x56\x49\x4a\xd1\x98\xa6\xb0\x36\xe3\x6a\x7e\x54\x72\xa6\x14\xc1\xb6\x30\x3a\x39\x37";

fn migrator() -> Migrator {
    let mut migrations: Vec<_> = sqlx::migrate!("./tables").iter().cloned().collect();
    migrations[1].checksum = RELEASED_CHECKSUM_OF_2.into();
    let mut migrator = Migrator::with_migrations(migrations);
    // Databases of 0.1.0 also list the migrations 4 to 9, whose work is now done by 10 and the functions.
    migrator.set_ignore_missing(true);
    // sqlx would let go of its lock before the caller commits.
    migrator.set_locking(false);
    // Another sqlx application in the same database keeps `_sqlx_migrations` to itself.
    migrator.create_schema("outbox");
    migrator.dangerous_set_table_name("outbox.migrations");
    migrator
}

pub async fn apply(connection: &mut PgConnection) -> Result<(), MigrateError> {
    migrator().run_direct(None, connection, false).await
}

pub async fn fit(connection: &mut PgConnection) -> sqlx::Result<Fit> {
    let exists = "SELECT to_regclass('outbox.migrations') IS NOT NULL";
    if !sqlx::query_scalar(exists).fetch_one(&mut *connection).await? {
        return Ok(Fit::Missing);
    }
    let applied: Option<i64> = sqlx::query_scalar("SELECT max(version) FROM outbox.migrations")
        .fetch_one(connection)
        .await?;
    Ok(match applied.cmp(&migrator().iter().map(|migration| migration.version).max()) {
        Ordering::Less => Fit::Older,
        Ordering::Equal => Fit::Current,
        Ordering::Greater => Fit::Newer,
    })
}
