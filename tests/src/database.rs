//! One PostgreSQL for the test process, and a database on it for each test.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use outboxd_embedded::{Options, Postgres};
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, Connection, FromRow, PgConnection};
use tokio::sync::OnceCell;
use url::Url;

use crate::command::Outboxd;
use crate::wait::eventually;

pub const ROLES: [&str; 4] = ["storefront", "backend", "operator", "admin"];

const TEMPLATE: &str = "migrated";
const SETTINGS: [&str; 4] =
    ["max_connections=400", "fsync=off", "full_page_writes=off", "log_error_verbosity=default"];

/// Never dropped: its watchdog stops and removes it when the test process ends.
static SERVER: OnceCell<Postgres> = OnceCell::const_new();
static TEMPLATE_TOKENS: OnceCell<Vec<String>> = OnceCell::const_new();
/// A destructor cannot wait for the server, so the next test removes these databases.
static FINISHED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// A test's own database. Every query runs on a new connection, so it sees only what is committed.
pub struct Database {
    url: String,
    tcp_url: Option<String>,
    tokens: Vec<String>,
    name_on_shared_server: Option<String>,
}

impl Database {
    /// Migrated, with one API key for each role, named after it.
    pub async fn migrated() -> Self {
        let tokens = TEMPLATE_TOKENS.get_or_init(async || {
            let mut template = Self::create(TEMPLATE, "template0").await;
            let tokens = template.prepare().await;
            template.name_on_shared_server = None;
            tokens
        });
        let tokens = tokens.await.clone();
        let mut database = Self::create(&fresh_name(), TEMPLATE).await;
        database.tokens = tokens;
        database
    }

    /// Not migrated.
    pub async fn empty() -> Self {
        Self::create(&fresh_name(), "template0").await
    }

    /// Like [`Database::migrated`], on a server of the test's own, which it may crash.
    pub async fn migrated_on(server: &Postgres) -> Self {
        let mut database = Self::at(&server.url());
        database.tcp_url = server.tcp_url();
        database.tokens = database.prepare().await;
        database
    }

    /// Any database that exists, as it is.
    pub fn at(url: &str) -> Self {
        Self { url: url.to_owned(), tcp_url: None, tokens: Vec::new(), name_on_shared_server: None }
    }

    /// Over a Unix socket, on which any role may log in without a password.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn tcp_url(&self) -> &str {
        self.tcp_url.as_deref().expect("this server has no TCP port")
    }

    /// The API key of one of [`ROLES`].
    pub fn token(&self, role: &str) -> &str {
        &self.tokens[ROLES.iter().position(|known| *known == role).expect("no such role")]
    }

    /// A command on this database, whose webhooks may reach loopback.
    pub fn outboxd(&self, args: &[&str]) -> Outboxd {
        Outboxd::new(args)
            .env("DATABASE_URL", &self.url)
            .env("OUTBOXD_ALLOW_NETWORKS", "127.0.0.0/8")
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&self.url).await.unwrap()
    }

    /// Runs one or more statements.
    pub async fn execute(&self, sql: &str) {
        self.session(sql).await.close().await.unwrap();
    }

    /// Runs `sql` in a transaction that stays open: drop it to roll back, or run `COMMIT` on it.
    pub async fn hold(&self, sql: &str) -> PgConnection {
        self.session(&format!("BEGIN; {sql}")).await
    }

    /// Each row as a tuple.
    pub async fn rows<T: for<'r> FromRow<'r, PgRow> + Send + Unpin>(&self, sql: &str) -> Vec<T> {
        let mut connection = self.connect().await;
        let rows = sqlx::query_as(AssertSqlSafe(sql)).fetch_all(&mut connection).await;
        connection.close().await.ok();
        rows.unwrap_or_else(|error| panic!("{sql}: {error}"))
    }

    /// The only column of each row.
    pub async fn column<T: Send + Unpin>(&self, sql: &str) -> Vec<T>
    where
        (T,): for<'r> FromRow<'r, PgRow>,
    {
        self.rows::<(T,)>(sql).await.into_iter().map(|(value,)| value).collect()
    }

    /// The only column of the only row.
    pub async fn value<T: Send + Unpin>(&self, sql: &str) -> T
    where
        (T,): for<'r> FromRow<'r, PgRow>,
    {
        let mut values = self.column(sql).await;
        assert_eq!(values.len(), 1, "{sql}");
        values.remove(0)
    }

    /// `count("outbox.events WHERE type = 'order.created'")`
    pub async fn count(&self, from: &str) -> i64 {
        self.value(&format!("SELECT count(*) FROM {from}")).await
    }

    /// Counts the other client connections to this database that meet a condition on `pg_stat_activity`.
    pub async fn sessions(&self, condition: &str) -> i64 {
        self.count(&format!(
            "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
             AND backend_type = 'client backend' AND ({condition})"
        ))
        .await
    }

    /// Waits until no other connection meets the condition. One that has ended has reported its statistics.
    pub async fn wait_for_no_session(&self, condition: &str) {
        let none = async || self.sessions(condition).await == 0;
        eventually(&format!("no connection is left where {condition}"), none).await;
    }

    /// Waits until at least `count` connections are waiting for a lock.
    pub async fn wait_for_blocked(&self, count: i64) {
        let blocked = async || self.sessions("wait_event_type = 'Lock'").await >= count;
        eventually("a connection waits for the lock", blocked).await;
    }

    async fn session(&self, sql: &str) -> PgConnection {
        let mut connection = self.connect().await;
        let done = sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await;
        done.unwrap_or_else(|error| panic!("{sql}: {error}"));
        connection
    }

    async fn create(name: &str, template: &str) -> Self {
        let server = SERVER.get_or_init(async || {
            let options = Options { tcp: true, settings: SETTINGS.map(String::from).into() };
            Postgres::throwaway_with(options).await.unwrap()
        });
        let server = server.await;
        let admin = Self::at(&server.url());
        let finished = std::mem::take(&mut *FINISHED.lock().unwrap());
        for name in finished {
            admin.execute(&format!("DROP DATABASE {name} WITH (FORCE)")).await;
        }
        admin.execute(&format!("CREATE DATABASE {name} TEMPLATE {template}")).await;
        let named = |server_url: String| {
            let mut url = Url::parse(&server_url).unwrap();
            url.set_path(name);
            String::from(url)
        };
        Self {
            url: named(server.url()),
            tcp_url: server.tcp_url().map(named),
            tokens: Vec::new(),
            name_on_shared_server: Some(name.to_owned()),
        }
    }

    async fn prepare(&self) -> Vec<String> {
        self.outboxd(&["migrate"]).run().await.ok();
        let mut tokens = Vec::new();
        for role in ROLES {
            let create = self.outboxd(&["keys", "create", "--role", role, "--name", role]);
            tokens.push(create.run().await.ok());
        }
        tokens
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        FINISHED.lock().unwrap().extend(self.name_on_shared_server.take());
    }
}

fn fresh_name() -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("test_{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
