use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::backup;
use anyhow::{Context, ensure};
use outboxd_embedded::find_program;
use outboxd_shared::db::Database;

use crate::connection::Connection;
use crate::{process, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Replaced only once the new backup is whole. It holds secrets, so only its owner can read it
    file: PathBuf,
}

pub async fn run(connection: &Connection, Args { file }: Args) -> anyhow::Result<()> {
    let (database, pg_dump) = (connection.database()?, find_program("pg_dump")?);
    let write = process::unless_interrupted(write(&pg_dump, &database, &file));
    let bytes = write.await.with_context(|| format!("cannot back up to {}", file.display()))?;
    let size = indicatif::HumanBytes(bytes);
    terminal::print(terminal::plain(&format!("Wrote {} ({size}).", file.display())))
}

async fn write(pg_dump: &Path, database: &Database, file: &Path) -> anyhow::Result<u64> {
    // The rename would replace a device or a link, and not write through it.
    let is_replaceable = fs::symlink_metadata(file).ok().is_none_or(|found| found.is_file());
    ensure!(is_replaceable, "it is not a regular file");
    let file = std::path::absolute(file)?;
    let folder = file.parent().context("it is not a file name")?;
    let partial = tempfile::Builder::new().prefix(".outboxd-backup-").tempfile_in(folder)?;
    backup::dump(pg_dump, database, partial.as_file().try_clone()?).await?;
    partial.as_file().sync_all()?;
    let written = partial.persist(&file).map_err(|failure| failure.error)?;
    File::open(folder)?.sync_all()?;
    Ok(written.metadata()?.len())
}
