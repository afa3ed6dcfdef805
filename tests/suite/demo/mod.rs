//! `serve --demo`.

mod page;
mod server;

use outboxd_tests::{Client, Database, Outboxd, Process};

struct Demo {
    process: Process,
    db: Database,
    visitor: Client,
    admin: Client,
}

impl Demo {
    async fn start(env: &[(&str, &str)]) -> Self {
        let process = Outboxd::new(&["serve", "--demo"]).envs(env).start().await;
        let db = Database::at(&process.printed("Throwaway database: ").await);
        let visitor = Client::new(&process.url());
        let admin = visitor.with_token(&process.printed("Admin key (shown once): ").await);
        Self { process, db, visitor, admin }
    }
}
