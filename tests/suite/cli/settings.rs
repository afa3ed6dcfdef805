use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use outboxd_tests::{App, Database, Outboxd, text};

use super::{CommandLine, assert_refused};

/// The variables that `serve --help` lists, which takes all there are.
async fn variables() -> BTreeSet<String> {
    let help = Outboxd::new(&["serve", "--help"]).run().await.ok();
    let listed = help.split("[env:").skip(1).map(|rest| rest.trim_start().split(['=', ']']).next());
    listed.map(|name| name.unwrap().to_owned()).collect()
}

#[tokio::test]
async fn the_manual_and_the_help_list_the_same_settings() {
    let rows = include_str!("../../../docs/command-line.md").split("## Settings").last().unwrap();
    let documented = rows.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    assert_eq!(variables().await, documented.map(String::from).collect());
}

#[tokio::test]
async fn empty_variables_count_as_unset() {
    let db = Database::migrated().await;
    let variables = variables().await;
    let others = variables.iter().filter(|name| *name != "DATABASE_URL");
    let empty: Vec<_> = others.map(|name| (name.as_str(), "")).collect();

    let serve = db.command("serve --listen 127.0.0.1:0").envs(&empty).start().await;

    assert!(!serve.stdout().contains("Metrics on"));
    serve.stop().await;
}

#[tokio::test]
async fn an_empty_database_url_does_not_mean_the_embedded_server() {
    let folder = tempfile::tempdir().unwrap();
    for command in [&["serve"][..], &["status"], &["restore", "Cargo.toml"]] {
        let command = Outboxd::new(command).env("OUTBOXD_DATA_DIR", folder.path());
        assert_refused(command.env("DATABASE_URL", "").run().await, "DATABASE_URL");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn capitals_and_stray_spaces_read_as_they_are_meant() {
    for (ttl, seconds) in [("10M", 600), (" 72H ", 72 * 3600)] {
        let env = [
            ("OUTBOXD_RESERVATION_TTL", ttl),
            ("OUTBOXD_STOREFRONT_RATE", " 60\r"),
            ("OUTBOXD_LOG_LEVEL", "WARN "),
        ];
        let app = App::start_with(&env).await;
        app.product("MUG", 100, 5).await;

        let order = app.storefront.place(&[("MUG", 1)]).fresh_key().await.expect(201);

        let time = |field| text(&order[field]).parse::<DateTime<Utc>>().unwrap();
        assert_eq!((time("expires_at") - time("created_at")).num_seconds(), seconds);
    }
}

#[tokio::test]
async fn a_bad_setting_or_flag_is_one_line() {
    let bare_number = Outboxd::new(&["worker"]).env("OUTBOXD_HISTORY_RETENTION", "30").run().await;
    assert_eq!(bare_number.code, Some(2));
    assert_refused(bare_number, "OUTBOXD_HISTORY_RETENTION (--history-retention) is invalid");
    assert_refused(Outboxd::new(&["status", "--chekc"]).run().await, "'--check'");
    assert_refused(Outboxd::new(&["status"]).run().await, "set DATABASE_URL");
}

#[tokio::test]
async fn help_and_completions_need_no_database_and_show_no_password() {
    let url = "postgres://me:hunter2@127.0.0.1:9/shop";
    for arguments in [["serve", "--help"], ["completions", "bash"], ["completions", "zsh"]] {
        let printed = Outboxd::new(&arguments).env("DATABASE_URL", url).run().await.ok();
        assert!(printed.contains("--metrics-listen") && !printed.contains("hunter2"));
    }
}
