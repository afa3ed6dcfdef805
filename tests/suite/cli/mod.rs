//! The command line.

mod audit;
mod backup;
mod bulk;
mod deliveries;
mod destinations;
mod products;
mod questions;
mod settings;
mod status;

use outboxd_tests::{Database, Outboxd, Output};

trait CommandLine {
    /// The words of `line` are its arguments.
    fn command(&self, line: &str) -> Outboxd;

    async fn run(&self, line: &str) -> Output {
        self.command(line).run().await
    }
}

impl CommandLine for Database {
    fn command(&self, line: &str) -> Outboxd {
        self.outboxd(&line.split(' ').collect::<Vec<_>>())
    }
}

/// A database with no worker, and the destination `partner`, which nothing will be sent to.
async fn with_partner() -> Database {
    let db = Database::migrated().await;
    db.run("destinations create --name partner --url http://127.0.0.1:9/hook").await.ok();
    db
}

/// Publishes `invoice.paid` events with the keys `key-1`, `key-2` and so on.
async fn publish(db: &Database, count: usize) {
    db.execute(&format!(
        "SELECT outbox.publish('invoice.paid', json_build_object('n', n), 'key-' || n)
         FROM generate_series(1, {count}) n"
    ))
    .await;
}

/// Leaves queue rows as a last attempt that got 404 would.
async fn fail(db: &Database, condition: &str) {
    db.execute(&format!(
        "UPDATE outbox.queue SET state = 'failed', line = 'due', attempt_count = 1, tries = 1, last_attempt_at = now(),
                last_duration_ms = 3, last_status = 404, last_error = 'status' WHERE {condition}"
    ))
    .await;
}

#[track_caller]
fn assert_says(output: &str, expected: &str) {
    let words = output.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains(expected), "no {expected:?} in:\n{output}");
}

#[track_caller]
fn assert_refused(output: Output, expected: &str) {
    let complaint = output.failure();
    assert_eq!(complaint.lines().count(), 1, "{complaint}");
    assert_says(&complaint, expected);
}
