//! Waking the lanes of destinations that have work. One query asks about all of them.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use outboxd_outbox::watch::{Poller, Watch};
use outboxd_shared::Result;
use tokio::sync::Notify;
use tokio::task::{JoinHandle, spawn_local};

use crate::context::Context;
use crate::lane;
use crate::trouble::Trouble;

/// Only the first publisher after a poll rings the doorbell. So after a ring, polls come quickly, to find
/// the events of those who published just after it, and then less and less often.
const SHORTEST_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// In its place, where only a poll finds what SQL callers publish.
const WITHOUT_DOORBELL: Duration = Duration::from_millis(50);

struct Lanes {
    context: Rc<Context>,
    running: HashMap<i32, (Rc<Notify>, JoinHandle<()>)>,
}

impl Lanes {
    fn wake(&mut self, destinations: &[i32]) {
        let mut starting = Vec::new();
        for &destination in destinations {
            match self.running.get(&destination) {
                Some((wake, task)) if !task.is_finished() => wake.notify_one(),
                _ => starting.push(destination),
            }
        }
        starting.sort_unstable();
        starting.dedup();
        let starts_in_a_crowd = starting.len() > lane::ROOMY;
        for destination in starting {
            let wake = Rc::new(Notify::new());
            let lane =
                lane::run(self.context.clone(), destination, wake.clone(), starts_in_a_crowd);
            self.running.insert(destination, (wake, spawn_local(lane)));
        }
    }
}

pub async fn run(context: Rc<Context>, kinds: &[&str]) {
    let shutdown = context.shutdown.clone();
    let mut lanes = Lanes { context, running: HashMap::new() };
    let mut trouble = Trouble::new("polling the database");
    let watching = async {
        loop {
            let lost = watch(&mut lanes, kinds, &mut trouble).await;
            trouble.watch(lost);
            // The server may have no slot for a new listener, while the lanes still have their connections.
            let due = lanes
                .context
                .db
                .run(async |connection| Poller::default().poll(connection, kinds).await);
            lanes.wake(&due.await.unwrap_or_default());
            tokio::time::sleep(LONGEST_PAUSE).await;
        }
    };
    shutdown.run_until_cancelled(watching).await;
    for (_, task) in lanes.running.into_values() {
        // A lane that panicked has been logged, and its leases run out by themselves.
        let _ = task.await;
    }
}

/// Returns only when the connection is lost.
async fn watch(lanes: &mut Lanes, kinds: &[&str], trouble: &mut Trouble) -> Result<()> {
    let mut watch = Watch::connect(lanes.context.db.database()).await?;
    let longest =
        if watch.has_silent_publishers().await? { WITHOUT_DOORBELL } else { LONGEST_PAUSE };
    let mut pause = SHORTEST_PAUSE;
    loop {
        lanes.wake(&watch.poll(kinds).await?);
        trouble.watch(Ok(()));
        let mut rung = watch.doorbell(pause).await?;
        pause = (pause * 2).min(longest);
        if rung.is_some() {
            pause = SHORTEST_PAUSE;
            // Each poll lets one more publisher ring, so this wait is what limits how often publishers ring.
            let quiet_until = tokio::time::Instant::now() + pause;
            while let Some(destinations) = rung {
                lanes.wake(&destinations);
                let left = quiet_until.checked_duration_since(tokio::time::Instant::now());
                rung = if let Some(left) = left { watch.doorbell(left).await? } else { None };
            }
        }
    }
}
