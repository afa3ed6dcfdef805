//! `serve` with no `DATABASE_URL`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use outboxd_embedded::running_url;
use outboxd_tests::{Client, Database, Outboxd, Process, eventually, json};

const KEY_LINE: &str = "Admin key (shown once): ";

fn outboxd(data_dir: &Path, args: &[&str]) -> Outboxd {
    Outboxd::new(args).env("OUTBOXD_DATA_DIR", data_dir)
}

/// The first start, with one product put. Returns the admin.
async fn first_start(serve: Outboxd) -> (Process, Client) {
    let serve = serve.start().await;
    let admin = Client::new(&serve.url()).with_token(&serve.printed(KEY_LINE).await);
    admin
        .put("/v1/products/mug", json!({"name": "Mug", "price": 1200, "currency": "USD"}))
        .await
        .expect(201);
    (serve, admin)
}

async fn assert_restarts_with_its_data(data_dir: &Path, admin: &Client) {
    let serve = outboxd(data_dir, &["serve"]).start().await;
    assert!(!serve.stdout().contains(KEY_LINE));
    admin.at(&serve.url()).get("/v1/products/mug").await.expect(200);
    serve.stop().await;
    assert!(!pid_file(data_dir).exists(), "PostgreSQL stops before outboxd does");
}

fn pid_file(data_dir: &Path) -> PathBuf {
    data_dir.join("postgres/postmaster.pid")
}

#[tokio::test]
async fn the_first_start_prints_a_key_other_commands_find_it_and_a_second_start_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let data_dir = &folder.path().join("a folder with spaces, and a long name ".repeat(3));
    let (serve, admin) = first_start(outboxd(data_dir, &["serve"])).await;

    let token = outboxd(data_dir, &["keys", "create", "--role", "storefront", "--name", "shop"])
        .run()
        .await
        .ok();
    admin.with_token(&token).get("/v1/products/mug").await.expect(200);
    outboxd(data_dir, &["verify"]).run().await.ok();
    let refusal = outboxd(data_dir, &["serve"]).run().await.failure();
    assert!(refusal.contains("already running") && refusal.lines().count() == 1, "{refusal}");
    admin.get("/readyz").await.expect(200);

    serve.stop().await;
    assert_restarts_with_its_data(data_dir, &admin).await;
}

#[tokio::test]
async fn postgresql_does_not_outlive_a_killed_serve() {
    let folder = tempfile::tempdir().unwrap();
    let (serve, admin) = first_start(outboxd(folder.path(), &["serve"])).await;

    serve.kill().await;

    eventually("PostgreSQL stops", async || !pid_file(folder.path()).exists()).await;
    assert_restarts_with_its_data(folder.path(), &admin).await;
}

#[tokio::test]
async fn a_server_that_lost_both_serve_and_its_watchdog_is_taken_over() {
    let folder = tempfile::tempdir().unwrap();
    let (serve, admin) = first_start(outboxd(folder.path(), &["serve"]).as_foreground_job()).await;
    let pid_file = fs::read_to_string(pid_file(folder.path())).unwrap();
    let postmaster = pid_file.lines().next().unwrap();

    // The watchdog is the server's parent, and the server is in its process group.
    let script = r#"group=$(ps -o pgid= -p "$0"); for pid in $(pgrep -g $group); do [ "$pid" = "$0" ] || kill -9 "$pid"; done"#;
    serve.freeze();
    assert!(Command::new("sh").args(["-c", script, postmaster]).status().unwrap().success());
    serve.kill().await;

    let orphan = Database::at(&running_url(folder.path()).expect("the server is still running"));
    assert_eq!(orphan.count("outbox_shop.products").await, 1);
    assert_restarts_with_its_data(folder.path(), &admin).await;
}

#[tokio::test]
async fn a_process_id_left_by_a_power_cut_does_not_stop_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let (serve, admin) = first_start(outboxd(folder.path(), &["serve"])).await;
    let left_behind = fs::read_to_string(pid_file(folder.path())).unwrap();
    serve.stop().await;
    let db = Database::migrated().await;
    let mut bystander = db.connect().await;
    let reused: i32 =
        sqlx::query_scalar("SELECT pg_backend_pid()").fetch_one(&mut bystander).await.unwrap();
    let (_, rest) = left_behind.split_once('\n').unwrap();
    fs::write(pid_file(folder.path()), format!("{reused}\n{rest}")).unwrap();

    assert_eq!(running_url(folder.path()), None);
    assert_restarts_with_its_data(folder.path(), &admin).await;
}

#[tokio::test]
async fn ctrl_c_lets_a_running_request_commit_before_postgresql_stops() {
    let folder = tempfile::tempdir().unwrap();
    let (serve, admin) = first_start(outboxd(folder.path(), &["serve"]).as_foreground_job()).await;
    let db = Database::at(&running_url(folder.path()).unwrap());
    let suspension = db.suspend("INSERT ON outbox.events").await;
    let running =
        admin.post("/v1/events", json!({"type": "last.words", "data": {}})).fresh_key().spawn();
    db.wait_for_blocked(1).await;

    serve.ctrl_c();
    let is_closed = async || Client::new(&serve.url()).get("/healthz").try_send().await.is_err();
    eventually("the port is closed", is_closed).await;
    drop(suspension);

    running.await.unwrap().unwrap().expect(201);
    serve.wait().await.ok();
    assert!(!pid_file(folder.path()).exists());
}

#[tokio::test]
async fn a_missing_postgresql_version_is_answered_with_the_command_that_installs_it() {
    let folder = tempfile::tempdir().unwrap();
    let (serve, _) = first_start(outboxd(folder.path(), &["serve"])).await;
    serve.stop().await;
    // Not the version that could be downloaded, so this needs no network.
    fs::write(folder.path().join("postgres/PG_VERSION"), "99\n").unwrap();

    let refusal =
        outboxd(folder.path(), &["serve"]).env_remove("OUTBOXD_POSTGRES_BIN").run().await.failure();

    assert!(refusal.contains("PostgreSQL 99") && refusal.contains(": run `"), "{refusal}");
    assert_eq!(refusal.lines().count(), 1, "{refusal}");
}

#[tokio::test]
async fn a_data_folder_that_postgresql_cannot_reach_is_named() {
    let closed = tempfile::tempdir().unwrap();
    let is_root = closed.path().metadata().unwrap().uid() == 0;
    fs::set_permissions(&closed, fs::Permissions::from_mode(if is_root { 0o700 } else { 0o500 }))
        .unwrap();

    let refusal = outboxd(&closed.path().join("data"), &["serve"]).run().await.failure();

    assert!(
        refusal.contains(closed.path().to_str().unwrap()) && refusal.contains("OUTBOXD_DATA_DIR"),
        "{refusal}"
    );
    assert_eq!(refusal.lines().count(), 1, "{refusal}");
}

/// PostgreSQL's programs, each as this script.
fn pretend_postgres(bin: &Path, script: &str) {
    fs::create_dir_all(bin).unwrap();
    for name in ["postgres", "pg_restore"] {
        fs::write(bin.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
}

#[tokio::test]
async fn programs_that_cannot_be_loaded_are_refused_with_the_loaders_error() {
    let folder = tempfile::tempdir().unwrap();
    let bin = folder.path().join("bin");
    pretend_postgres(&bin, "echo 'libxml2.so.2: cannot open shared object file' >&2; exit 127");

    let serve = outboxd(folder.path(), &["serve"]).env("OUTBOXD_POSTGRES_BIN", bin);

    let refusal = serve.run().await.failure();
    assert!(refusal.contains("libxml2.so.2"), "{refusal}");
}

#[tokio::test]
async fn a_download_is_looked_for_in_the_chosen_data_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (bin, used) = (folder.path().join("downloads/99.0.0/bin"), folder.path().join("used"));
    let script = format!("touch '{}'; echo 'pg_restore (PostgreSQL) 99.0'", used.display());
    pretend_postgres(&bin, &script);
    let data_dir = folder.path().to_str().unwrap();
    let (db, empty) = (Database::empty().await, tempfile::NamedTempFile::new().unwrap());

    let restore = db.outboxd(&["restore", empty.path().to_str().unwrap(), "--data-dir", data_dir]);
    restore.env_remove("OUTBOXD_POSTGRES_BIN").run().await.failure();

    assert!(used.exists());
}
