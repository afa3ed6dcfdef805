use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use outboxd_migrations::Fit;
use tokio::process::Command;

use super::{OWN_SCHEMAS, require_success};
use crate::schema;
use outboxd_shared::db::Database;

/// Writes one consistent snapshot, while everything keeps running. The schema may be of any release, since
/// the moment before an upgrade is when a backup matters most.
pub async fn dump(pg_dump: &Path, database: &Database, archive: File) -> Result<()> {
    ensure!(schema::fit(database).await? != Fit::Missing, "the database has no outboxd schema");
    let mut command = Command::new(pg_dump);
    command.args(["--format=custom", "--no-password", "--exclude-table-data=outbox.workers"]);
    command.args(OWN_SCHEMAS).stdin(Stdio::null()).stdout(archive).stderr(Stdio::piped());
    require_success("pg_dump", database.run_client(command).await.context("cannot run pg_dump")?)
}
