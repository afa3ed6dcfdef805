use std::rc::Rc;
use std::sync::Arc;

use outboxd_outbox::destinations::Kinds;
use outboxd_shared::Db;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::lane::{Totals, Turns};
use crate::presence::Presence;

/// What every lane is given.
pub struct Context {
    pub db: Db,
    pub kinds: Kinds,
    pub shutdown: CancellationToken,
    pub presence: Rc<Presence>,
    pub totals: Rc<Totals>,
    pub turns: Turns,
    /// Has one permit: see `Suspects`.
    pub turn_for_a_suspect: Arc<Semaphore>,
}
