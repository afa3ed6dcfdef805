//! Whether outboxd can work with a server. Each refusal is one line that names the fix.

use anyhow::{Context, Result, anyhow, ensure};
use sqlx::{Connection, PgConnection, Row};
use tokio::time::timeout;

use super::{DEADLINE, Database};

impl Database {
    /// A connection for long work, if the server is suitable.
    pub async fn connect_checked(&self) -> Result<PgConnection> {
        let unreachable =
            |error| anyhow!("{error}: check DATABASE_URL, and that the server is running");
        // These two get no session settings: a pooler in transaction mode would pass them on to its other clients.
        let mut first = self.connect_with(&[]).await.map_err(unreachable)?;
        let mut second = self.connect_with(&[]).await.map_err(unreachable)?;
        let checks = async {
            require_own_sessions(&mut first, &mut second).await?;
            require_suitable_server(&mut first).await?;
            Ok::<_, anyhow::Error>((first.close().await?, second.close().await?))
        };
        timeout(DEADLINE, checks)
            .await
            .context("PostgreSQL stopped answering: check it, and any pooler before it")??;
        self.connect_for_long_work().await.map_err(unreachable)
    }
}

async fn require_suitable_server(connection: &mut PgConnection) -> Result<()> {
    let server = sqlx::query!(
        r#"SELECT current_setting('server_version_num')::int AS "version!",
                  current_setting('server_encoding') AS "encoding!", pg_is_in_recovery() AS "standby!""#
    )
    .fetch_one(connection)
    .await?;
    ensure!(
        server.version >= 150_000,
        "PostgreSQL {} is too old: use 15 or newer",
        server.version / 10_000
    );
    ensure!(
        server.encoding == "UTF8",
        "the database's encoding is {}: create it with ENCODING 'UTF8'",
        server.encoding
    );
    ensure!(
        !server.standby,
        "the database is a read-only standby: point DATABASE_URL at the primary"
    );
    Ok(())
}

/// A pooler in transaction mode either lends the first connection's session to the second, or moves the
/// first to another. Session settings and prepared statements would then reach the wrong client.
async fn require_own_sessions(first: &mut PgConnection, second: &mut PgConnection) -> Result<()> {
    // As plain text: a prepared statement could meet another client's of the same name.
    async fn ask(connection: &mut PgConnection, sql: &str) -> Result<i32> {
        let rows = sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).fetch_all(connection).await?;
        Ok(rows.first().context("PostgreSQL gave no answer")?.get(0))
    }
    const SHARED: &str = "DATABASE_URL leads to a pooler in transaction mode: connect directly, or set pool_mode = session";
    // A busy pooler's other clients can make one round look right by chance.
    const ROUNDS: usize = 8;
    let own = ask(first, "SELECT pg_backend_pid()").await?;
    // A pooler may have lent the first connection's session to some other client, whose query then shows there.
    let strangers = format!(
        "SELECT count(*)::int FROM pg_stat_activity
         WHERE pid = {own} AND state <> 'disabled' AND query NOT LIKE '%pg_backend_pid%'"
    );
    let mut other = None;
    for _ in 0..ROUNDS {
        let held = ask(second, "BEGIN; SELECT pg_backend_pid()").await?;
        ensure!(held != own && held == *other.get_or_insert(held), SHARED);
        ensure!(ask(second, &strangers).await? == 0, SHARED);
        ensure!(ask(first, "SELECT pg_backend_pid()").await? == own, SHARED);
        sqlx::raw_sql("ROLLBACK").execute(&mut *second).await?;
    }
    Ok(())
}
