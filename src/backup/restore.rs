//! `pg_restore` only turns the archive into SQL. That runs here, in the transaction that also pauses the
//! destinations, so that no worker ever sees them unpaused.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, bail};
use outboxd_migrations::Fit;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::grants::Grants;
use super::{OWN_SCHEMAS, require_success};
use outboxd_access::audit::Actor;
use outboxd_outbox::destinations::pause_all;
use outboxd_shared::db::Database;

const COPY_CHUNK: usize = 256 * 1024;

/// A restore makes every type anew, which breaks the prepared statements of any outboxd that is running.
/// Ending its connections makes it prepare them again.
const RECONNECT_OTHERS: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()
      AND application_name = current_setting('application_name')";

pub struct Restored {
    /// How many destinations there are, all of them paused.
    pub paused: u64,
    /// Roles that could publish, and that this server does not have.
    pub missing_roles: Vec<String>,
}

/// All or nothing.
pub async fn restore(
    pg_restore: &Path,
    archive: File,
    database: &Database,
    actor: &Actor,
) -> Result<Restored> {
    let mut connection = database.connect_checked().await?;
    let may_be_in_use = outboxd_migrations::fit(&mut connection).await? != Fit::Missing;
    let mut transaction = connection.begin().await?;
    execute(&mut transaction, "SET idle_in_transaction_session_timeout = 0").await?;
    execute(&mut transaction, include_str!("make_room.sql")).await?;

    // Owners are roles, which this server may not have.
    let mut command = Command::new(pg_restore);
    command.args(["--file=-", "--no-owner", "--no-tablespaces"]).args(OWN_SCHEMAS);
    command.stdin(archive).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().context("cannot run pg_restore")?;
    let script = BufReader::with_capacity(COPY_CHUNK, child.stdout.take().expect("it is piped"));
    let finished = async { require_success("pg_restore", child.wait_with_output().await?) };
    let ((), grants) = tokio::try_join!(finished, run_script(&mut transaction, script))?;

    match outboxd_migrations::fit(&mut transaction).await? {
        Fit::Missing => bail!("it holds no outboxd data"),
        Fit::Newer => {
            bail!("it is of a newer outboxd: restore it with that release, or a later one")
        }
        Fit::Current | Fit::Older | Fit::OtherFunctions => {}
    }
    execute(
        &mut transaction,
        "REVOKE ALL ON ALL FUNCTIONS IN SCHEMA outbox, outbox_shop FROM PUBLIC",
    )
    .await?;
    let missing_roles = grants.restore(&mut transaction).await?;
    let paused = pause_all(&mut transaction, actor, "restored from a backup").await?;
    transaction.commit().await?;
    if may_be_in_use {
        let reconnected = execute(&mut connection, RECONNECT_OTHERS).await;
        if let Err(error) = reconnected {
            tracing::warn!(%error, "restart the processes that were running during the restore");
        }
    }
    Ok(Restored { paused, missing_roles })
}

/// The script is SQL, but for the rows after each `COPY` and a few lines that are meant for psql.
async fn run_script(
    connection: &mut PgConnection,
    mut script: impl AsyncBufRead + Unpin,
) -> Result<Grants> {
    let (mut statements, mut line, mut grants) = (String::new(), String::new(), Grants::default());
    while script.read_line(&mut line).await? > 0 {
        if line.starts_with("COPY ") && line.ends_with(" FROM stdin;\n") {
            execute(connection, &std::mem::take(&mut statements)).await?;
            copy_rows(connection, &line, &mut script).await?;
        } else if !grants.take(&line) && !is_skipped(&line) {
            statements += &line;
        }
        line.clear();
    }
    execute(connection, &statements).await?;
    Ok(grants)
}

/// From version 17 on, `pg_restore` sets `transaction_timeout` even for a server that has none.
fn is_skipped(line: &str) -> bool {
    ["\\restrict ", "\\unrestrict ", "SET transaction_timeout "]
        .iter()
        .any(|start| line.starts_with(start))
}

/// If the rows end early, `pg_restore` has failed, and its error is the one that is reported.
async fn copy_rows(
    connection: &mut PgConnection,
    statement: &str,
    script: &mut (impl AsyncBufRead + Unpin),
) -> Result<()> {
    let mut copy = connection.copy_in_raw(statement).await.map_err(in_its_words)?;
    let (mut chunk, mut row) = (Vec::new(), Vec::new());
    while script.read_until(b'\n', &mut row).await? > 0 && row.ends_with(b"\n") && row != b"\\.\n" {
        chunk.append(&mut row);
        if chunk.len() >= COPY_CHUNK {
            copy.send(std::mem::take(&mut chunk)).await.map_err(in_its_words)?;
        }
    }
    copy.send(chunk).await.map_err(in_its_words)?;
    copy.finish().await.map(drop).map_err(in_its_words)
}

async fn execute(connection: &mut PgConnection, sql: &str) -> Result<()> {
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(connection).await.map(drop).map_err(in_its_words)
}

fn in_its_words(error: sqlx::Error) -> anyhow::Error {
    match error.as_database_error() {
        Some(refusal) => anyhow!("{}", refusal.message()),
        None => anyhow!("{error}"),
    }
}
