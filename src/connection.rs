//! Finding the database: the one in `DATABASE_URL`, or else the one that `serve` runs.

use std::path::PathBuf;

use anyhow::Context;
use outboxd_shared::Db;
use outboxd_shared::db::Database;

use crate::{schema, settings};

const POSTGRES_BIN: &str = "OUTBOXD_POSTGRES_BIN";

#[derive(clap::Args)]
#[command(next_help_heading = "Database")]
pub struct Connection {
    /// postgres://user:password@host/database [default: the embedded PostgreSQL]
    #[arg(long, env = "DATABASE_URL", value_name = "URL", global = true, hide_env_values = true)]
    database_url: Option<String>,

    /// Where the embedded PostgreSQL lives [default: the platform's data folder]
    #[arg(long, env = "OUTBOXD_DATA_DIR", value_name = "FOLDER", global = true)]
    data_dir: Option<PathBuf>,

    /// The folder of postgres, pg_dump and pg_restore [default: the newest installed]
    #[arg(long, env = POSTGRES_BIN, value_name = "FOLDER", global = true)]
    postgres_bin: Option<PathBuf>,
}

impl Connection {
    /// The embedded server and the backups look for their programs by the variables.
    pub fn choose_programs(&self) {
        settings::set_variable(POSTGRES_BIN, self.postgres_bin.as_ref());
        settings::set_variable("OUTBOXD_DATA_DIR", self.data_dir.as_ref());
    }

    pub fn given_url(&self) -> Option<&str> {
        self.database_url.as_deref()
    }

    pub fn has_data_dir(&self) -> bool {
        self.data_dir.is_some()
    }

    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        self.data_dir.clone().map_or_else(outboxd_embedded::default_data_dir, Ok)
    }

    pub fn database(&self) -> anyhow::Result<Database> {
        match self.given_url() {
            Some(url) => Database::from_url(url),
            None => Database::embedded(
                &outboxd_embedded::running_url(&self.data_dir()?)
                    .context("no database: set DATABASE_URL, or start `outboxd serve` first")?,
            ),
        }
    }

    /// The database, if its schema fits this build.
    pub async fn current(&self) -> anyhow::Result<Database> {
        let database = self.database()?;
        schema::require_current(&database).await?;
        Ok(database)
    }

    pub async fn db(&self) -> anyhow::Result<Db> {
        Ok(Db::new(&self.current().await?, 1))
    }
}
