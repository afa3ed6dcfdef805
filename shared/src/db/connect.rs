use std::fmt;

use anyhow::{Context, ensure};
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use sqlx::{ConnectOptions, PgConnection};

use super::in_time;
use crate::Result;

/// Sent after connecting, because poolers refuse most start-up parameters.
const SESSION_SETTINGS: &str = "
    -- Whatever the server's defaults are, commits are durable and each statement sees the latest ones.
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';
    SET client_min_messages = warning;

    -- A frozen process still answers TCP keepalives, so the server itself must take its locks back.
    SET idle_in_transaction_session_timeout = '5s';
    SET statement_timeout = '5s';
    SET lock_timeout = '2s';
    SET tcp_user_timeout = '10s';
    SET tcp_keepalives_idle = '30s';

    -- Each statement is planned once. A plan that suited an empty table would then be kept for a full one,
    -- so only index lookups are allowed. For the same reason, a batch joins a table by
    -- `key = ANY (ARRAY[wanted])`: a plain `=` also lets the planner walk the whole index.
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SET max_parallel_workers_per_gather = 0;
    SET jit = off";

const LONG_WORK: &str = "
    SET statement_timeout = 0; SET lock_timeout = 0; RESET plan_cache_mode; RESET enable_seqscan;
    RESET enable_bitmapscan; RESET enable_hashjoin; RESET enable_mergejoin";

/// Where the database is. It displays without its password.
#[derive(Clone)]
pub struct Database(PgConnectOptions);

impl Database {
    pub fn from_url(url: &str) -> anyhow::Result<Self> {
        const EXPECTED: &str =
            "DATABASE_URL must look like postgres://user:password@host:5432/database";
        let url = url::Url::parse(url.trim()).context(EXPECTED)?;
        ensure!(matches!(url.scheme(), "postgres" | "postgresql"), EXPECTED);
        let mut options = PgConnectOptions::from_url(&url).context(EXPECTED)?;
        if options.get_application_name().is_none() {
            options = options.application_name("outboxd");
        }
        Ok(Self(options.extra_float_digits(None).disable_statement_logging()))
    }

    pub(crate) async fn connect(&self) -> Result<PgConnection> {
        self.connect_with(&[SESSION_SETTINGS]).await
    }

    /// A connection whose statements may read whole tables, and take as long as they need.
    pub async fn connect_for_long_work(&self) -> Result<PgConnection> {
        self.connect_with(&[SESSION_SETTINGS, LONG_WORK]).await
    }

    /// A connection that listens on `channel`, and can run queries too. When it is lost, it says so and
    /// does not reconnect.
    pub async fn listen(&self, channel: &str) -> Result<PgListener> {
        in_time(async {
            let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(self.0.clone());
            let mut listener = PgListener::connect_with(&pool).await?;
            listener.eager_reconnect(false);
            sqlx::raw_sql(SESSION_SETTINGS).execute(&mut listener).await?;
            listener.listen(channel).await?;
            Ok::<_, sqlx::Error>(listener)
        })
        .await
    }

    pub(super) async fn connect_with(&self, settings: &[&'static str]) -> Result<PgConnection> {
        in_time(async {
            let mut connection = self.0.connect().await?;
            for statements in settings {
                sqlx::raw_sql(*statements).execute(&mut connection).await?;
            }
            Ok::<_, sqlx::Error>(connection)
        })
        .await
    }
}

impl fmt::Display for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.get_socket() {
            Some(socket) => write!(formatter, "{}", socket.display()),
            None => write!(formatter, "{}:{}", self.0.get_host(), self.0.get_port()),
        }
    }
}
