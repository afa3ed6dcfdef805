use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use outboxd_tests::{
    App, Database, Outboxd, Output, Postgres, PostgresOptions, Receiver, Signal, eventually, json,
    text,
};
use tempfile::TempDir;

use super::{CommandLine, assert_refused, assert_says, publish, with_partner};

const OWN_SCHEMAS: &str = "pg_namespace WHERE nspname LIKE 'outbox%'";

struct Backup(TempDir);

impl Backup {
    async fn of(db: &Database) -> Self {
        let backup = Self(tempfile::tempdir().unwrap());
        backup.command("backup", db).run().await.ok();
        backup
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("outboxd.dump")
    }

    fn command(&self, name: &str, db: &Database) -> Outboxd {
        db.outboxd(&[name, self.file().to_str().unwrap()])
    }

    async fn restore(&self, db: &Database) -> Output {
        self.command("restore", db).run().await
    }
}

#[tokio::test]
async fn a_round_trip_keeps_everything_of_ours_and_nothing_else() {
    let app = App::on(with_partner().await, &[]).await;
    app.product("MUG", 100, 5).await;
    let order = app.backend.place(&[("MUG", 2)]).key("once").await.expect(201);
    publish(&app.db, 3000).await;
    app.db.execute(r#"SELECT outbox.publish('odd', E'{"a":\n\t"\\\\. é \\u0000"}', '\.')"#).await;
    app.db.execute("CREATE TABLE public.theirs ()").await;
    let (backup, copy) = (Backup::of(&app.db).await, Database::empty().await);

    backup.restore(&copy).await.ok();

    assert_eq!(fs::metadata(backup.file()).unwrap().permissions().mode() & 0o777, 0o600);
    let mut restored = copy.contents().await;
    restored.retain(|row| !row.contains("restored from a backup"));
    assert!(restored == app.db.contents().await);
    assert_eq!(copy.count("pg_tables WHERE tablename = 'theirs'").await, 0);
    let public = "pg_proc WHERE pronamespace = 'outbox'::regnamespace
        AND has_function_privilege('public', oid, 'EXECUTE')";
    assert_eq!(copy.count(public).await, 0);
    assert_says(&copy.run("status").await.ok(), "paused: restored from a backup");

    let api = copy.outboxd(&["api"]).start().await;
    let backend = app.backend.at(&api.url());
    assert_eq!(backend.place(&[("MUG", 2)]).key("once").await.expect(201), order);
    backend.place(&[("MUG", 1)]).fresh_key().await.expect(201);
    copy.run("verify").await.ok();
}

#[tokio::test]
async fn a_running_worker_sends_nothing_until_the_destination_is_resumed() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    let destination = app.webhook(&receiver, json!({"name": "partner"})).await;
    publish(&app.db, 5).await;
    let (backup, copy) = (Backup::of(&app.db).await, Database::empty().await);
    copy.run("migrate").await.ok();
    let _worker = copy.outboxd(&["worker"]).start().await;

    backup.restore(&copy).await.ok();

    // The transaction that made the tables is the one that paused.
    let paused_at_birth = "outbox.gates WHERE paused_at IS NOT NULL
        AND xmin = (SELECT xmin FROM pg_namespace WHERE nspname = 'outbox')";
    assert_eq!(copy.count(paused_at_birth).await, 1);
    eventually("the worker is back", async || copy.count("outbox.workers").await == 1).await;
    assert_eq!(receiver.count(), 0);
    copy.run("destinations resume partner").await.ok();
    assert!(receiver.wait_for(5).await[0].is_signed_with(text(&destination["secret"])));
    eventually("all is recorded", async || copy.count("outbox.history").await == 5).await;
}

#[tokio::test]
async fn a_restore_destroys_neither_our_data_nor_what_others_built_on_our_schema() {
    let db = with_partner().await;
    let backup = Backup::of(&db).await;
    publish(&db, 1).await;
    assert_refused(backup.restore(&db).await, "already holds outboxd data");
    assert_eq!(db.count("outbox.events").await, 1);

    let shared = Database::empty().await;
    shared.run("migrate").await.ok();
    shared.execute("CREATE VIEW public.report AS SELECT type FROM outbox.events").await;
    assert_refused(backup.restore(&shared).await, "depend on");
    assert_eq!(shared.count("public.report").await, 0);
}

#[tokio::test]
async fn a_damaged_backup_or_a_newer_one_restores_nothing() {
    let db = with_partner().await;
    publish(&db, 10_000).await;
    let (backup, copy) = (Backup::of(&db).await, Database::empty().await);
    let whole = fs::read(backup.file()).unwrap();

    // Cut among the rows: newer versions end the file with a spare table of contents, which nothing reads.
    for damaged in [&whole[..whole.len() / 2], &whole[..whole.len() * 2 / 3], b"not a backup", b""]
    {
        fs::write(backup.file(), damaged).unwrap();
        assert_refused(backup.restore(&copy).await, "pg_restore");
        assert_eq!(copy.count(OWN_SCHEMAS).await, 0);
    }
    db.execute("UPDATE outbox.migrations SET version = 9999 WHERE version = 1").await;
    assert_refused(Backup::of(&db).await.restore(&copy).await, "newer outboxd");
    assert_eq!(copy.count(OWN_SCHEMAS).await, 0);
}

#[tokio::test]
async fn an_interrupted_backup_leaves_the_old_one_and_never_shows_the_password() {
    let server = Postgres::throwaway_with(PostgresOptions { tcp: true, ..Default::default() });
    let server = server.await.unwrap();
    let db = Database::migrated_on(&server).await;
    let over_tcp = Database::at(db.tcp_url());
    let backup = Backup::of(&over_tcp).await;
    let old = fs::read(backup.file()).unwrap();
    let _lock = db.hold("LOCK outbox.events").await;
    let second = backup.command("backup", &over_tcp).spawn();
    db.wait_for_blocked(1).await;

    if cfg!(target_os = "linux") {
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let parent = format!("\nPPid:\t{}\n", second.pid());
        let mut children = processes.filter(|at| {
            fs::read_to_string(at.join("status")).is_ok_and(|it| it.contains(&parent))
        });
        let arguments = fs::read_to_string(children.next().unwrap().join("cmdline")).unwrap();
        let url = url::Url::parse(db.tcp_url()).unwrap();
        assert!(arguments.contains("pg_dump") && !arguments.contains(url.password().unwrap()));
    }
    second.signal(Signal::SIGTERM);

    assert_refused(second.wait().await, "interrupted");
    assert_eq!(fs::read(backup.file()).unwrap(), old);
    assert_eq!(backup.0.path().read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn a_backup_is_restored_into_a_new_data_folder() {
    let db = with_partner().await;
    publish(&db, 3).await;
    let (backup, folder) = (Backup::of(&db).await, tempfile::tempdir().unwrap());
    let embedded = |arguments: &[&str]| {
        Outboxd::new(arguments).env("OUTBOXD_DATA_DIR", folder.path().join("new"))
    };

    embedded(&["restore", backup.file().to_str().unwrap()]).run().await.ok();

    let serve = embedded(&["serve"]).start().await;
    assert_says(&embedded(&["status"]).run().await.ok(), "partner paused 3");
    embedded(&["backup", backup.file().to_str().unwrap()]).run().await.ok();
    embedded(&["verify"]).run().await.ok();
    serve.stop().await;
}
