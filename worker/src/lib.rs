//! The worker: finds destinations with work, runs a lane for each, and does the scheduled jobs.
//!
//! All of it runs on one thread, which is faster here than sharing the work between several. For more,
//! run more workers.

mod dispatch;
mod jobs;
mod lane;
mod trouble;

use std::rc::Rc;

use outboxd_shared::Db;
use outboxd_shared::db::Database;
use outboxd_shared::destinations::{Kind, Transports};
use tokio_util::sync::CancellationToken;

pub use jobs::JobSettings;

/// Lanes hold a connection only for the milliseconds of an exchange.
const LANE_CONNECTIONS: usize = 6;
const JOB_CONNECTIONS: usize = 2;

/// What every lane is given.
struct Context {
    db: Db,
    transports: Transports,
    shutdown: CancellationToken,
    /// See `Crowd`.
    busy_lanes: Rc<()>,
}

/// Runs until `shutdown`, and then until the attempts under way have ended and been recorded.
/// It must be called inside a `LocalSet`.
pub async fn run(
    database: &Database,
    transports: Transports,
    settings: &JobSettings,
    shutdown: CancellationToken,
) {
    let kinds: Vec<_> = Kind::ALL
        .iter()
        .filter(|kind| kind.is_served_by(&transports))
        .map(|kind| kind.as_str())
        .collect();
    let context = Context {
        db: Db::new(database, LANE_CONNECTIONS),
        transports,
        shutdown: shutdown.clone(),
        busy_lanes: Rc::default(),
    };
    let jobs_db = Db::new(database, JOB_CONNECTIONS);
    tokio::join!(dispatch::run(context, &kinds), jobs::run(&jobs_db, settings, &kinds, &shutdown));
}
