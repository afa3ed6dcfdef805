use std::fs::File;
use std::path::PathBuf;

use crate::backup::{self, Restored};
use anyhow::Context;
use outboxd_embedded::{Postgres, find_program};
use outboxd_shared::db::Database;

use crate::connection::Connection;
use crate::{process, schema, terminal};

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
        let restored = process::unless_interrupted(restore).await;
        let Restored { paused, missing_roles } =
            restored.with_context(|| format!("cannot restore {}", file.display()))?;
        for role in missing_roles {
            terminal::note(format!(
                "The role {role} could publish, but this server has no such role. Create it, and grant it outbox.publish."
            ));
        }
        // The backup may be of an earlier release.
        schema::migrate(&database).await.context("the backup is restored, but not migrated")?;
        anyhow::Ok(format!("Restored into {database}. Destinations paused: {paused}."))
    };
    // `serve` would put an admin key in a new data folder, so this starts the server itself.
    let outcome = if connection.given_url().is_none() && connection.database().is_err() {
        let postgres = Postgres::start(&connection.data_dir()?).await?;
        let restored = restore(Database::embedded(&postgres.url())?).await;
        postgres.stop().await.and(restored)?
    } else {
        restore(connection.database()?).await?
    };
    terminal::print(format!(
        "{outcome}\nRun `outboxd verify`, then `outboxd destinations resume NAME`."
    ))
}
