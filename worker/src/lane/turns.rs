//! Taking turns at the database. Lanes queue here and not in the pool, so that a long queue is not taken for an
//! outage, and so that a destination that answers promptly never queues behind thousands that do not.

use tokio::sync::{Semaphore, SemaphorePermit};

/// How many of the turns the lanes that are not prompt can have at once.
const FOR_THE_REST: usize = 2;

pub struct Turns {
    all: Semaphore,
    for_the_rest: Semaphore,
}

pub struct Turn<'a> {
    _permits: (Option<SemaphorePermit<'a>>, Option<SemaphorePermit<'a>>),
}

impl Turns {
    pub fn new(connections: usize) -> Self {
        Self { all: Semaphore::new(connections), for_the_rest: Semaphore::new(FOR_THE_REST) }
    }

    pub async fn take(&self, is_prompt: bool) -> Turn<'_> {
        let first = if is_prompt { None } else { self.for_the_rest.acquire().await.ok() };
        Turn { _permits: (first, self.all.acquire().await.ok()) }
    }
}
