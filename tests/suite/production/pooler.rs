//! Behind PgBouncer.

use std::cell::Cell;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Child, Command, Stdio};

use futures_util::future::join_all;
use outboxd_tests::{Database, eventually, optional_program};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use url::Url;

use super::{assert_it_works_at, outboxd_at};

const REFUSAL: &str = "pooler in transaction mode";

struct PgBouncer {
    process: Child,
    url: String,
    _folder: TempDir,
}

impl PgBouncer {
    async fn start(db: &Database, settings: &str) -> Option<Self> {
        let mut command = Command::new(optional_program("pgbouncer")?);
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
        let (server, sockets) = (Url::parse(db.tcp_url()).unwrap(), folder.path().display());
        let (port, password, name) =
            (server.port().unwrap(), server.password().unwrap(), &server.path()[1..]);
        let configuration = format!(
            "[databases]\nshop = host=127.0.0.1 port={port} dbname={name} user=postgres password={password}\n\
             [pgbouncer]\nunix_socket_dir = {sockets}\nlisten_port = 6432\nauth_type = any\n{settings}\n"
        );
        let file = folder.path().join("pgbouncer.ini");
        fs::write(&file, configuration).unwrap();
        if fs::metadata(&file).unwrap().uid() == 0 {
            command.args(["--user", "nobody"]);
        }
        let url = format!("postgres://postgres@localhost:6432/shop?host={sockets}");
        let process = command.arg(file).stderr(Stdio::null()).spawn().unwrap();
        let pooler = Self { process, url, _folder: folder };
        eventually("PgBouncer listens", async || pooler.connect().await.is_ok()).await;
        Some(pooler)
    }

    /// Without a start-up parameter that sqlx sends and PgBouncer refuses.
    async fn connect(&self) -> sqlx::Result<PgConnection> {
        PgConnection::connect_with(&self.url.parse::<PgConnectOptions>()?.extra_float_digits(None))
            .await
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[tokio::test]
async fn it_works_behind_pgbouncer_in_session_mode() {
    let db = Database::empty().await;
    let Some(pooler) = PgBouncer::start(&db, "pool_mode = session\ndefault_pool_size = 30").await
    else {
        return;
    };

    assert_it_works_at(&pooler.url).await;
}

#[tokio::test]
async fn every_role_refuses_a_pooler_in_transaction_mode() {
    let db = Database::migrated().await;
    for settings in
        ["default_pool_size = 1", "min_pool_size = 5", "min_pool_size = 5\nserver_round_robin = 1"]
    {
        let Some(pooler) =
            PgBouncer::start(&db, &format!("pool_mode = transaction\n{settings}")).await
        else {
            return;
        };
        for command in ["migrate", "api", "worker", "serve"] {
            let refusal = outboxd_at(&pooler.url, command).run().await.failure();
            assert!(refusal.contains(REFUSAL), "{command} with {settings}: {refusal}");
        }
    }
}

/// Other clients shuffle the sessions, so that one look can find each connection with its own by chance.
#[tokio::test]
async fn a_busy_pooler_in_transaction_mode_is_refused_every_time() {
    let db = Database::migrated().await;
    for (sessions, clients) in [(2, 1), (3, 2), (3, 6)] {
        let settings = format!("pool_mode = transaction\ndefault_pool_size = {sessions}");
        let Some(pooler) = PgBouncer::start(&db, &settings).await else { return };
        let done = Cell::new(false);
        let others = (0..clients).map(async |_| {
            let mut connection = pooler.connect().await.unwrap();
            while !done.get() {
                sqlx::raw_sql("SELECT 1").execute(&mut connection).await.unwrap();
            }
        });
        let starts = async {
            let mut missed = Vec::new();
            for _ in 0..30 {
                let output = outboxd_at(&pooler.url, "verify").run().await;
                missed.extend((!output.stderr.contains(REFUSAL)).then_some(output));
            }
            done.set(true);
            missed
        };

        let (_, missed) = tokio::join!(join_all(others), starts);

        assert!(
            missed.is_empty(),
            "missed {} times with {clients} clients: {:?}",
            missed.len(),
            missed[0]
        );
    }
}
