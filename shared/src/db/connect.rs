use std::process::Output;
use std::sync::Arc;
use std::{env, fmt};

use anyhow::{Context, ensure};
use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{Connection, PgConnection};
use tokio::process::Command;

use super::address::{Address, Environment};
use super::in_time;
use super::route::Route;
use super::servers::Servers;
use crate::{Error, Result};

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
pub struct Database(Arc<Servers>);

impl Database {
    /// Reads what psql would take as its database, with the variables and files that psql would add.
    pub fn from_url(url: &str) -> anyhow::Result<Self> {
        ensure!(
            !url.trim().is_empty(),
            "DATABASE_URL is empty: fill it in, or unset it to use the embedded PostgreSQL"
        );
        Self::read(url, &|name| match name {
            "HOME" => env::home_dir()?.into_os_string().into_string().ok(),
            // Compose files write an unset variable as an empty one.
            _ => env::var(name).ok().filter(|value| !value.is_empty()),
        })
    }

    /// For the embedded server, from which no `PG*` variable may lead away.
    pub fn embedded(url: &str) -> anyhow::Result<Self> {
        Self::read(url, &|_| None)
    }

    fn read(url: &str, environment: Environment) -> anyhow::Result<Self> {
        let address = Address::read(url, environment);
        let address = address.context("DATABASE_URL, with any PG* variables, cannot be used")?;
        Ok(Self(Arc::new(Servers::new(address))))
    }

    pub(super) async fn connect(&self) -> Result<PgConnection> {
        self.connect_with(&[SESSION_SETTINGS]).await
    }

    /// A connection whose statements may read whole tables, and take as long as they need.
    pub async fn connect_for_long_work(&self) -> Result<PgConnection> {
        self.connect_with(&[SESSION_SETTINGS, LONG_WORK]).await
    }

    /// A connection that listens on `channel`, and can run queries too. When it is lost, it says so and
    /// does not reconnect.
    pub async fn listen(&self, channel: &str) -> Result<PgListener> {
        let route = self.route().await?;
        in_time(async {
            // sqlx makes a listener only from a pool of its own.
            let listener = route.open(|options| async {
                let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options);
                PgListener::connect_with(&pool).await
            });
            let mut listener = listener.await.map_err(|failure| {
                Error::NoConnection(format!("{} ({failure})", route.host).into())
            })?;
            listener.eager_reconnect(false);
            sqlx::raw_sql(SESSION_SETTINGS).execute(&mut listener).await?;
            listener.listen(channel).await?;
            Ok::<_, Error>(listener)
        })
        .await
    }

    /// Runs one of PostgreSQL's client programs on this database, to its end.
    pub async fn run_client(&self, program: Command) -> anyhow::Result<Output> {
        Ok(self.route().await?.run(program).await?)
    }

    /// A route that has just led to the primary.
    async fn route(&self) -> Result<Route<'_>> {
        let (connection, route) = self.0.find().await?;
        in_time(connection.close()).await?;
        Ok(route)
    }

    pub(super) async fn connect_with(&self, settings: &[&'static str]) -> Result<PgConnection> {
        let (mut connection, _) = self.0.find().await?;
        for statements in settings {
            in_time(sqlx::raw_sql(*statements).execute(&mut connection)).await?;
        }
        Ok(connection)
    }
}

impl fmt::Display for Database {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.0.address.hosts.iter().map(ToString::to_string).collect();
        formatter.write_str(&hosts.join(","))
    }
}
