//! Going through all that match a filter, one destination after another.

use super::DeliveryFilter;
use super::change::Action;
use super::moment::Moment;
use super::search::{Direction, Search};
use outboxd_shared::{Db, Result};

/// Small enough that a worker waits only tens of milliseconds for the gate.
const BATCH: i64 = 2000;

pub(super) struct Batches<'a> {
    search: Search<'a>,
    /// The destinations that have not been gone through, last first.
    left: Vec<i32>,
}

impl<'a> Batches<'a> {
    pub fn of(search: Search<'a>) -> Self {
        Self { left: search.destinations.iter().rev().copied().collect(), search }
    }

    /// A destination, and the numbers of some of its events.
    pub async fn next(&mut self, db: &Db) -> Result<Option<(i32, Vec<i64>)>> {
        while let Some(&destination) = self.left.last() {
            self.search.destinations = vec![destination];
            let ids = db.browse(async |snapshot| self.search.next(snapshot, BATCH).await).await?;
            self.search.after = ids.last().copied();
            if !ids.is_empty() {
                return Ok(Some((destination, ids.iter().map(|id| id.event_seq).collect())));
            }
            self.left.pop();
        }
        Ok(None)
    }
}

/// The search for what `action` is to change. With a `moment`, it takes only what has not changed since.
pub(super) async fn plan<'a>(
    db: &Db,
    action: Action,
    filter: &'a DeliveryFilter,
    moment: Option<&'a Moment>,
) -> Result<Search<'a>> {
    let start = sqlx::query!(
        r#"SELECT now() AS "now!", ARRAY(SELECT number FROM outbox.destinations WHERE deleted_at IS NOT NULL) AS "deleted!""#
    );
    let (mut search, start) = db
        .browse(async |snapshot| {
            Ok((Search::plan(snapshot, filter).await?, start.fetch_one(&mut **snapshot).await?))
        })
        .await?;
    search.destinations.retain(|destination| !start.deleted.contains(destination));
    search.unchanged_since = moment;
    // A key's events are replayed from its first and discarded from its last, so that none of them is
    // sent ahead of its turn, or just before it would have been discarded.
    if action == Action::Replay {
        search.direction = Direction::OldestFirst;
        // What is sent again meanwhile must not be replayed a second time.
        search.untouched_since = Some(start.now);
    }
    Ok(search)
}
