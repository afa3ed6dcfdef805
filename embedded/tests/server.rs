//! The server's life, seen through `psql`. What takes a killed owner is in the suite's `embedded`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use outboxd_embedded::{Options, Postgres, find_program, running_url};

fn psql(url: &str, query: &str) -> Option<String> {
    let mut psql = Command::new(find_program("psql").unwrap());
    let output = psql.args(["-XqAtw", "-c", query, url]).output().unwrap();
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn kill_postmaster(data_dir: &Path) {
    let pid_file = std::fs::read_to_string(data_dir.join("postgres/postmaster.pid")).unwrap();
    let pid = pid_file.lines().next().unwrap().parse().unwrap();
    kill(Pid::from_raw(pid), Signal::SIGKILL).unwrap();
}

#[tokio::test]
async fn data_in_a_long_path_with_spaces_survives_a_killed_server_and_a_restart() {
    let parent = tempfile::tempdir().unwrap();
    let data_dir = parent.path().join("Application Support, it's long ".repeat(4));
    let postgres = Postgres::start(&data_dir).await.unwrap();
    let url = postgres.url();
    assert_eq!(running_url(&data_dir), Some(url.clone()));
    assert_eq!(psql(&url, "SHOW fsync").unwrap(), "on");
    assert_eq!(psql(&url, "SHOW listen_addresses").unwrap(), "");
    psql(&url, "CREATE TABLE kept AS SELECT 'é' AS text").unwrap();

    let refusal = Postgres::start(&data_dir).await.err().unwrap().to_string();
    assert!(refusal.contains("already running"), "{refusal}");

    kill_postmaster(&data_dir);
    let killed = Instant::now();
    while psql(&url, "SELECT 1").is_none() {
        assert!(killed.elapsed() < Duration::from_secs(60), "the server did not come back");
        tokio::time::sleep(Duration::from_millis(200)).await;
    }

    postgres.stop().await.unwrap();
    assert_eq!(running_url(&data_dir), None);
    let postgres = Postgres::start(&data_dir).await.unwrap();
    assert_eq!(psql(&postgres.url(), "SELECT text FROM kept").unwrap(), "é");
    postgres.stop().await.unwrap();
}

#[tokio::test]
async fn a_throwaway_server_wants_a_password_on_tcp_recovers_from_a_crash_and_leaves_nothing() {
    let options = Options { tcp: true, settings: vec!["max_connections=17".into()] };
    let mut postgres = Postgres::throwaway_with(options).await.unwrap();
    let url = postgres.tcp_url().unwrap();
    assert_eq!(psql(&url, "SHOW max_connections").unwrap(), "17");
    let mut guessed = url::Url::parse(&url).unwrap();
    guessed.set_password(Some("postgres")).unwrap();
    assert_eq!(psql(guessed.as_str(), "SELECT 1"), None);
    psql(&url, "CREATE TABLE kept AS SELECT 7 AS number").unwrap();

    postgres.crash().await.unwrap();
    assert_eq!(psql(&url, "SELECT 1"), None);
    postgres.restart().await.unwrap();
    assert_eq!(psql(&url, "SELECT number FROM kept").unwrap(), "7");

    let cluster = PathBuf::from(psql(&url, "SHOW data_directory").unwrap());
    postgres.stop().await.unwrap();
    assert!(!cluster.parent().unwrap().exists());
}
