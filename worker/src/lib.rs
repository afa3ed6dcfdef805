//! The worker: finds destinations with work, runs a lane for each, and does the scheduled jobs.
//!
//! All of it runs on one thread, which is faster here than sharing the work between several. For more,
//! run more workers.

mod context;
mod dispatch;
mod jobs;
mod lane;
mod presence;
mod trouble;

use std::rc::Rc;

use nix::sys::resource::{Resource, getrlimit};
use outboxd_outbox::destinations::Kinds;
use outboxd_shared::Db;
use outboxd_shared::db::Database;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::context::Context;
pub use crate::jobs::{JobSettings, Retention};
use crate::lane::{Totals, Turns};
use crate::presence::Presence;

/// Lanes hold a connection only for the milliseconds of an exchange. One more is for checking in.
const LANE_CONNECTIONS: usize = 5;
const JOB_CONNECTIONS: usize = 2;

/// Runs until `shutdown`, and then until the attempts under way have ended and been recorded.
/// It must be called inside a `LocalSet`.
pub async fn run(
    database: &Database,
    kinds: Kinds,
    settings: &JobSettings,
    shutdown: CancellationToken,
) {
    let set_up = kinds.iter().filter(|kind| kind.is_set_up());
    let served: Vec<_> = set_up.map(|kind| kind.profile().name).collect();
    let sockets = getrlimit(Resource::RLIMIT_NOFILE).map_or(usize::MAX, |(soft, _)| soft as usize);
    let context = Rc::new(Context {
        db: Db::new(database, LANE_CONNECTIONS + 1),
        kinds,
        shutdown: shutdown.clone(),
        presence: Presence::new().into(),
        totals: Totals::new(sockets).into(),
        turns: Turns::new(LANE_CONNECTIONS),
        turn_for_a_suspect: Semaphore::new(1).into(),
    });
    let jobs_db = Db::new(database, JOB_CONNECTIONS);
    let lanes = dispatch::run(context.clone(), &served);
    let is_busy = || context.totals.busy_lanes() > 0;
    tokio::join!(
        context.presence.keep_during(lanes, &context.db, &served, is_busy),
        jobs::run(&jobs_db, settings, &shutdown)
    );
}
