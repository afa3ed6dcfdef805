//! The scheduled jobs. Any number of workers may run them at once.

mod crontab;

use std::time::Duration;

use outboxd_shared::cleanup::{self, Retention};
use outboxd_shared::outbox::workers;
use outboxd_shared::shop::transition::expire_orders;
use outboxd_shared::{Db, Result};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use self::crontab::Crontab;
use crate::trouble::Trouble;

const CHECK_IN_EVERY: Duration = Duration::from_secs(5);
const EXPIRE_EVERY: Duration = Duration::from_secs(1);
/// The wait for a tick is cut into pieces, so that it follows the database's clock.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const AFTER_FAILURE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(next_help_heading = "Clean-up")]
pub struct JobSettings {
    #[command(flatten)]
    retention: Retention,

    /// When to clean up, as a crontab reads it, in UTC
    #[arg(
        long,
        env = "OUTBOXD_CLEANUP_CRON",
        value_name = "SCHEDULE",
        default_value = "*/10 * * * *"
    )]
    cleanup_cron: Crontab,
}

pub async fn run(db: &Db, settings: &JobSettings, kinds: &[&str], shutdown: &CancellationToken) {
    let id = Uuid::new_v4();
    let name = format!(
        "{}:{}",
        nix::unistd::gethostname().unwrap_or_default().to_string_lossy(),
        std::process::id()
    );
    let jobs = async {
        tokio::join!(
            repeat("checking in", async || workers::check_in(db, id, &name, kinds)
                .await
                .map(|()| CHECK_IN_EVERY)),
            repeat("expiring reservations", async || expire_orders(db)
                .await
                .map(|()| EXPIRE_EVERY)),
            repeat("cleaning up", async || clean_up_if_due(db, settings).await),
        )
    };
    shutdown.run_until_cancelled(jobs).await;
    Trouble::new("checking out").watch(workers::check_out(db, id).await);
}

/// `job` says how long to wait before it runs again.
async fn repeat(doing: &str, job: impl AsyncFn() -> Result<Duration>) {
    let mut trouble = Trouble::new(doing);
    loop {
        tokio::time::sleep(trouble.watch(job().await).unwrap_or(AFTER_FAILURE)).await;
    }
}

/// Ticks that were missed while no worker ran are made up for with one run.
async fn clean_up_if_due(db: &Db, settings: &JobSettings) -> Result<Duration> {
    let clock = cleanup::clock(db).await?;
    if let Ok(wait) = (settings.cleanup_cron.next_after(clock.last_run_at) - clock.now).to_std() {
        return Ok(wait.min(LONGEST_WAIT));
    }
    if cleanup::claim_tick(db, &clock).await? {
        let removed = cleanup::run(db, clock.now, settings.retention).await?;
        tracing::info!(
            idempotency_keys = removed.idempotency_keys,
            events = removed.events,
            "cleaned up"
        );
    }
    Ok(Duration::ZERO)
}
