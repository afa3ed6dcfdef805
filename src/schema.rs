//! Whether a database's schema fits this build, and making it fit. Each refusal is one line that names the fix.

use anyhow::{Result, anyhow, bail, ensure};
use outboxd_migrations::Fit;
use outboxd_shared::db::Database;
use sqlx::migrate::MigrateError;

const NEWER: &str = "the database's schema is newer than this outboxd: run the release that migrated it, or a later one";

pub async fn fit(database: &Database) -> Result<Fit> {
    Ok(outboxd_migrations::fit(&mut database.connect_checked().await?).await?)
}

pub async fn require_current(database: &Database) -> Result<()> {
    match fit(database).await? {
        Fit::Current => Ok(()),
        Fit::Missing => bail!("the database has no outboxd schema: run `outboxd migrate`"),
        Fit::Older => {
            bail!("the database's schema is older than this outboxd: run `outboxd migrate`")
        }
        Fit::OtherFunctions => {
            bail!(
                "the database's SQL functions are not those of this outboxd: run `outboxd migrate`"
            )
        }
        Fit::Newer => bail!(NEWER),
    }
}

pub async fn migrate(database: &Database) -> Result<()> {
    let applied = outboxd_migrations::apply(&mut database.connect_checked().await?).await;
    let before = applied.map_err(|error| match error {
        MigrateError::VersionMismatch(_) => {
            anyhow!("cannot migrate: {error}. Another build made this schema: run that one")
        }
        _ => anyhow!("cannot migrate (the role needs CREATE on the database): {error}"),
    })?;
    ensure!(before != Fit::Newer, NEWER);
    Ok(())
}
