use std::rc::Rc;

use outboxd_outbox::destinations::Kinds;
use outboxd_shared::Db;
use tokio_util::sync::CancellationToken;

/// What every lane is given.
pub struct Context {
    pub db: Db,
    pub kinds: Kinds,
    pub shutdown: CancellationToken,
    /// Counts the lanes that are busy: see `Crowd`.
    pub busy_lanes: Rc<()>,
}
