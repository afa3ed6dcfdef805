//! The worker: finds destinations with work, runs a lane for each, and does the scheduled jobs.
//!
//! All of it runs on one thread, which is faster here than sharing the work between several. For more,
//! run more workers.

mod context;
mod dispatch;
mod jobs;
mod lane;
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

/// Lanes hold a connection only for the milliseconds of an exchange.
const LANE_CONNECTIONS: usize = 6;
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
    let context = Context {
        db: Db::new(database, LANE_CONNECTIONS),
        kinds,
        shutdown: shutdown.clone(),
        busy_lanes: Rc::default(),
        sockets: getrlimit(Resource::RLIMIT_NOFILE).map_or(usize::MAX, |(soft, _)| soft as usize),
        turn_for_a_suspect: Semaphore::new(1).into(),
    };
    let jobs_db = Db::new(database, JOB_CONNECTIONS);
    tokio::task::spawn_local(context.db.clone().open_first());
    tokio::join!(
        dispatch::run(context, &served),
        jobs::run(&jobs_db, settings, &served, &shutdown)
    );
}
