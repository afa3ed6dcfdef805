//! Replaying or discarding all that match a filter, in batches that each commit by themselves.

use serde_json::json;
use sqlx::PgConnection;

use super::change::{Action, apply};
use super::search::{Direction, Search};
use super::{DeliveryFilter, DeliveryState};
use crate::gate;
use outboxd_access::audit::{self, Actor};
use outboxd_shared::{Db, Problem, Result};

/// Small enough that a worker waits only tens of milliseconds for the gate.
const BATCH: i64 = 2000;

pub async fn count_matching(db: &Db, action: Action, filter: &DeliveryFilter) -> Result<i64> {
    required_state(action, filter)?;
    db.browse(async |transaction| plan(transaction, action, filter).await?.count(transaction).await)
        .await
}

/// Returns how many deliveries changed, and tells `progress` that number as it grows. Replaying delivered
/// ones also counts the later events of their keys, which go again with them.
pub async fn change_matching(
    db: &Db,
    actor: &Actor,
    action: Action,
    filter: &DeliveryFilter,
    mut progress: impl FnMut(i64),
) -> Result<i64> {
    let state = required_state(action, filter)?;
    let everywhere = db.browse(async |transaction| plan(transaction, action, filter).await).await?;
    let mut given = json!(filter);
    given.as_object_mut().expect("a filter is an object").retain(|_, value| !value.is_null());
    let (mut count, mut entry) = (0, None);

    for &destination in &everywhere.destinations {
        let mut search = everywhere.clone();
        search.destinations = vec![destination];
        loop {
            let ids = db.browse(async |transaction| search.next(transaction, BATCH).await).await?;
            let Some(&last) = ids.last() else { break };
            search.after = Some(last);
            let seqs: Vec<_> = ids.iter().map(|id| id.event_seq).collect();
            db.transaction(async |transaction| {
                gate::lock(transaction, destination).await?;
                count += apply(transaction, action, state, destination, &seqs).await?;
                let detail = json!({ "filter": given, "count": count });
                let name = format!("deliveries.{action}");
                match entry {
                    Some(entry) => audit::amend(transaction, entry, detail).await?,
                    None => {
                        entry = Some(
                            audit::record(
                                transaction,
                                actor,
                                &name,
                                &format!("{state} deliveries"),
                                detail,
                            )
                            .await?,
                        )
                    }
                }
                Ok(())
            })
            .await?;
            progress(count);
        }
    }
    Ok(count)
}

fn required_state(action: Action, filter: &DeliveryFilter) -> Result<DeliveryState, Problem> {
    let state = filter.state.filter(|state| action.states().contains(state));
    state.ok_or_else(|| {
        Problem::invalid("filter.state", format!("A state is required. {}", action.rule()))
    })
}

async fn plan<'a>(
    connection: &mut PgConnection,
    action: Action,
    filter: &'a DeliveryFilter,
) -> Result<Search<'a>> {
    let mut search = Search::plan(connection, filter).await?;
    let start = sqlx::query!(
        r#"SELECT now() AS "now!", ARRAY(SELECT number FROM outbox.destinations WHERE deleted_at IS NOT NULL) AS "deleted!""#
    )
    .fetch_one(connection)
    .await?;
    search.destinations.retain(|destination| !start.deleted.contains(destination));
    // A key's events are replayed from its first and discarded from its last, so that none of them is
    // sent ahead of its turn, or just before it would have been discarded.
    if action == Action::Replay {
        search.direction = Direction::OldestFirst;
        // What is sent again meanwhile must not be replayed a second time.
        search.untouched_since = Some(start.now);
    }
    Ok(search)
}
