use std::rc::Rc;
use std::sync::Arc;

use outboxd_outbox::destinations::Kinds;
use outboxd_shared::Db;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

/// What every lane is given.
pub struct Context {
    pub db: Db,
    pub kinds: Kinds,
    pub shutdown: CancellationToken,
    /// Counts the lanes that are busy: see `Crowd`.
    pub busy_lanes: Rc<()>,
    /// The limit on open files.
    pub sockets: usize,
    /// Has one permit: see `Suspects`.
    pub turn_for_a_suspect: Arc<Semaphore>,
}
