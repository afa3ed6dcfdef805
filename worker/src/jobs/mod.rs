//! The scheduled jobs. Any number of workers may run them at once.

mod crontab;

use std::time::Duration;

use chrono::{DateTime, Utc};
use outboxd_access::sessions;
use outboxd_outbox::cleanup;
use outboxd_shared::input::setting;
use outboxd_shared::{Db, Result, idempotency};
use outboxd_shop::transition::expire_orders;
use tokio_util::sync::CancellationToken;

use self::crontab::Crontab;
use crate::trouble::Trouble;

const EXPIRE_EVERY: Duration = Duration::from_secs(1);
/// The schedule is by the database's clock, so that is read again at least this often.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const AFTER_FAILURE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, clap::Args)]
pub struct Retention {
    /// How long an Idempotency-Key and its answer are kept
    #[arg(long = "idempotency-retention", env = "OUTBOXD_IDEMPOTENCY_RETENTION", value_name = "DURATION", default_value = "72h", value_parser = setting::duration)]
    idempotency: Duration,

    /// How long an event is kept after its last delivery has finished
    #[arg(long = "history-retention", env = "OUTBOXD_HISTORY_RETENTION", value_name = "DURATION", default_value = "30d", value_parser = setting::duration)]
    pub history: Duration,
}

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

pub async fn run(db: &Db, settings: &JobSettings, shutdown: &CancellationToken) {
    let jobs = async {
        tokio::join!(
            repeat("expiring reservations", async || expire_orders(db)
                .await
                .map(|()| EXPIRE_EVERY)),
            repeat("cleaning up", async || clean_up_if_due(db, settings).await),
        )
    };
    shutdown.run_until_cancelled(jobs).await;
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
        clean_up(db, clock.now, settings.retention).await;
    }
    Ok(Duration::ZERO)
}

async fn clean_up(db: &Db, now: DateTime<Utc>, retention: Retention) {
    step("rotated-out secrets", cleanup::remove_secrets(db)).await;
    step("console sessions", sessions::remove_expired(db)).await;
    step("workers", cleanup::remove_workers(db)).await;
    step("activity", cleanup::remove_activity(db)).await;
    let idempotency_keys =
        step("idempotency keys", idempotency::remove_before(db, now - retention.idempotency)).await;
    let events = step("events", cleanup::remove_events(db, now - retention.history)).await;
    tracing::info!(idempotency_keys, events, "cleaned up");
}

/// A step that fails leaves its work for the next run, and does not keep the others from theirs.
async fn step<T>(what: &str, work: impl Future<Output = Result<T>>) -> Option<T> {
    Trouble::new(format!("cleaning up {what}")).watch(work.await)
}
