use std::fs::File;
use std::path::PathBuf;

use anyhow::Context;
use outboxd_embedded::{Postgres, find_program};
use outboxd_shared::backup;
use outboxd_shared::db::Database;

use crate::connection::Connection;
use crate::{process, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// What `outboxd backup` wrote
    file: PathBuf,
}

pub async fn run(connection: &Connection, Args { file }: Args) -> anyhow::Result<()> {
    let archive = File::open(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let pg_restore = find_program("pg_restore")?;
    let restore = async |database: Database| {
        let actor = super::actor();
        let restore = backup::restore(&pg_restore, archive, &database, &actor);
        let paused = process::unless_interrupted(restore).await;
        let paused = paused.with_context(|| format!("cannot restore {}", file.display()))?;
        // The backup may be of an earlier release.
        database.migrate().await.context("the backup is restored, but not migrated")?;
        anyhow::Ok(format!("Restored into {database}. Destinations paused: {paused}."))
    };
    // `serve` would put an admin key in a new data folder, so this starts the server itself.
    let outcome = if connection.given_url().is_none() && connection.url().is_err() {
        let postgres = Postgres::start(&connection.data_dir()?).await?;
        let restored = restore(Database::from_url(&postgres.url())?).await;
        postgres.stop().await.and(restored)?
    } else {
        restore(connection.database()?).await?
    };
    terminal::print(format!(
        "{outcome}\nRun `outboxd verify`, then `outboxd destinations resume NAME`."
    ))
}
