//! A primary with a synchronous standby, behind a name that moves or both in one address.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::time::Duration;

use futures_util::future::join_all;
use outboxd_tests::{
    App, Database, DatabaseProxy, Fault, Postgres, Receiver, eventually, eventually_some,
    eventually_within, json, text,
};
use tempfile::TempDir;

use super::{data_directory, give_to_owner_of};

struct Pair {
    primary: Postgres,
    standby: Postgres,
    folder: TempDir,
}

impl Pair {
    async fn start() -> (Self, Database) {
        let primary = Postgres::throwaway().await.unwrap();
        let db = Database::migrated_on(&primary).await;
        // Not TMPDIR, which may be too long for a socket's path.
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o711)).unwrap();
        let (original, copy) = (data_directory(&db).await, folder.path().join("postgres"));
        let mut backup = Command::new(outboxd_embedded::find_program("pg_basebackup").unwrap());
        backup.args([
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
            "--dbname",
            db.url(),
        ]);
        let backup = backup.arg("--pgdata").arg(&copy).output().unwrap();
        assert!(backup.status.success(), "{backup:?}");
        give_to_owner_of(&original, &copy);
        let standby = Postgres::start(folder.path()).await.unwrap();

        db.execute("ALTER SYSTEM SET synchronous_standby_names = '*'").await;
        db.execute("SELECT pg_reload_conf()").await;
        let in_step = async || db.count("pg_stat_replication WHERE sync_state = 'sync'").await == 1;
        eventually("the standby is synchronous", in_step).await;
        (Self { primary, standby, folder }, db)
    }

    /// Points the name, a link to a socket's folder, at this server. Returns the name's URL.
    async fn point_name_at(&self, server: &Postgres) -> String {
        let name = self.folder.path().join("current");
        fs::remove_file(&name).ok();
        symlink(sockets_of(server).await, &name).unwrap();
        format!("postgres://postgres@localhost/postgres?host={}", name.display())
    }
}

async fn sockets_of(server: &Postgres) -> String {
    Database::at(&server.url()).value("SHOW unix_socket_directories").await
}

#[tokio::test]
async fn a_standby_promoted_under_load_has_every_acknowledged_order_and_needs_no_restart() {
    let (mut pair, db) = Pair::start().await;
    let name = pair.point_name_at(&pair.primary).await;
    let app = App::on(db, &[("DATABASE_URL", &name)]).await;
    let _worker = app.worker_with(&[("DATABASE_URL", &name)]).await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    app.product("mug", 1200, 1_000_000).await;
    let promoted = Database::at(&pair.standby.url());
    let (acknowledged, refusals, done) =
        (RefCell::new(HashSet::new()), Cell::new(0), Cell::new(false));

    let shoppers = (0..16).map(async |shopper| {
        for number in (0..).take_while(|_| !done.get()) {
            let order = eventually_some("an order is acknowledged", async || {
                let answer =
                    app.backend.place(&[("mug", 1)]).key(&format!("{shopper}-{number}")).await;
                refusals.set(refusals.get() + usize::from(answer.status == 503));
                (answer.status != 503).then(|| answer.expect(201))
            });
            let id = text(&order.await["id"]).to_owned();
            acknowledged.borrow_mut().insert(id);
        }
    });
    let failover = async {
        let placed = || acknowledged.borrow().len();
        eventually("orders flow", async || placed() >= 200).await;
        pair.primary.crash().await.unwrap();
        // The name moves first, so outboxd also meets a server that is still read-only.
        pair.point_name_at(&pair.standby).await;
        let (placed_before, refused_before) = (placed(), refusals.get());
        eventually("the standby refuses orders", async || refusals.get() > refused_before + 32)
            .await;
        promoted.execute("SELECT pg_promote()").await;
        let flowing = async || placed() >= placed_before + 200;
        eventually_within(Duration::from_secs(20), "orders flow again", flowing).await;
        done.set(true);
    };
    tokio::join!(join_all(shoppers), failover);

    let stored = promoted.column::<String>("SELECT id::text FROM outbox_shop.orders").await;
    assert_eq!(HashSet::from_iter(stored), *acknowledged.borrow());
    eventually("the queue is empty", async || promoted.count("outbox.queue").await == 0).await;
    let heard_of =
        receiver.requests().into_iter().map(|request| text(&request.json()["key"]).to_owned());
    assert_eq!(heard_of.collect::<HashSet<_>>(), *acknowledged.borrow());
    promoted.outboxd(&["verify"]).run().await.ok();
}

#[tokio::test]
async fn an_order_is_neither_acknowledged_nor_announced_until_the_standby_has_it() {
    let (mut pair, db) = Pair::start().await;
    let app = App::on(db, &[]).await;
    let _worker = app.worker().await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    app.product("mug", 1200, 10).await;
    let place = || app.backend.place(&[("mug", 2)]).key("the-key");

    pair.standby.crash().await.unwrap();
    place().await.problem(503, "unavailable");
    place().await.problem(409, "request_in_flight");
    assert_eq!(receiver.count(), 0);

    pair.standby.restart().await.unwrap();
    eventually("the order is acknowledged", async || place().await.status == 201).await;
    receiver.wait_for(1).await;
    assert_eq!(app.db.stock("mug").await, (10, 2));
}

#[tokio::test]
async fn with_several_hosts_every_connection_leaves_a_primary_that_has_crashed() {
    assert_every_connection_follows(async |primary| primary.crash().await.unwrap()).await;
}

#[tokio::test]
async fn with_several_hosts_every_connection_leaves_a_primary_that_takes_no_more_writes() {
    assert_every_connection_follows(async |primary| {
        let primary = Database::at(&primary.url());
        primary.execute("ALTER SYSTEM SET default_transaction_read_only = on").await;
        primary.execute("SELECT pg_reload_conf()").await;
    })
    .await;
}

async fn assert_every_connection_follows(retire: impl AsyncFnOnce(&mut Postgres)) {
    let (mut pair, db) = Pair::start().await;
    let (standby, primary) = (sockets_of(&pair.standby).await, sockets_of(&pair.primary).await);
    let url = format!(
        "postgres://postgres@{},{}/postgres?target_session_attrs=read-write",
        standby.replace('/', "%2F"),
        primary.replace('/', "%2F")
    );
    let app = App::on(db, &[("DATABASE_URL", &url)]).await;
    let _worker = app.worker_with(&[("DATABASE_URL", &url)]).await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    app.publish("before", None, json!({})).await;
    app.wait_for_deliveries("state=delivered", 1).await;
    let promoted = Database::at(&pair.standby.url());

    retire(&mut pair.primary).await;
    promoted.execute("SELECT pg_promote()").await;

    let publish = || app.backend.post("/v1/events", json!({"type": "after", "data": {}})).key("k");
    eventually("the API has moved", async || publish().await.status == 201).await;
    let is_after = |request: &outboxd_tests::Request| request.event_type() == "after";
    eventually("the worker has moved", async || receiver.requests().iter().any(is_after)).await;
    let backup = pair.folder.path().join("backup");
    Database::at(&url).outboxd(&["backup", backup.to_str().unwrap()]).run().await.ok();
}

#[tokio::test]
async fn a_host_that_falls_silent_is_passed_over() {
    let db = Database::migrated().await;
    let (first, second) = (DatabaseProxy::start(&db).await, DatabaseProxy::start(&db).await);
    let port = |proxy: &DatabaseProxy| url::Url::parse(proxy.url()).unwrap().port().unwrap();
    let hosts = format!("host=127.0.0.1,127.0.0.1&port={},{}", port(&first), port(&second));
    let url = format!("{}&{hosts}&connect_timeout=60", first.url());
    let app = App::on(db, &[]).await;
    let _worker = app.worker_with(&[("DATABASE_URL", &url)]).await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    assert_eq!(second.connections(), 0);

    first.begin_outage(Fault::Stall);
    app.publish("a.b", None, json!({})).await;

    receiver.wait_for(1).await;
}
