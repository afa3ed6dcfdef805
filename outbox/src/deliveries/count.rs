//! Counting what a replay or a discard would change.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::DeliveryFilter;
use super::DeliveryState::Delivered;
use super::batches::{Batches, plan};
use super::change::{self, Action};
use super::moment::Moment;
use super::resend::{self, Counter};
use super::search::Search;
use super::show::load_one;
use super::shown::Shown;
use crate::DeliveryId;
use outboxd_shared::{Code, Db, Result};

/// What a change takes, or would take.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    /// With the later events of their keys that go again with delivered ones.
    pub count: i64,
    /// Deliveries that match, but cannot be replayed.
    pub left_out: i64,
}

impl Tally {
    /// A sentence on those that are left out, if there are any.
    pub fn note(&self) -> Option<String> {
        (self.left_out > 0)
            .then(|| format!("{} cannot be replayed: {}.", self.left_out, resend::OUTDATED))
    }
}

pub async fn count_matching(db: &Db, action: Action, filter: &DeliveryFilter) -> Result<Tally> {
    count_since(db, action, filter, None).await
}

/// Counts for a question. Given the `Shown`, `change_matching` keeps to what was counted here.
pub async fn count_to_ask(
    db: &Db,
    action: Action,
    filter: &DeliveryFilter,
) -> Result<(Tally, Shown)> {
    let moment = Moment::now(db).await?;
    let tally = count_matching(db, action, filter).await?;
    Ok((tally, Shown { count: tally.count, moment }))
}

/// Refuses if one of them would be refused.
pub async fn count_named(db: &Db, action: Action, ids: &[DeliveryId]) -> Result<i64> {
    let (mut count, mut delivered) = (0, BTreeMap::<_, Vec<_>>::new());
    for (destination, event_seq) in
        BTreeSet::from_iter(ids.iter().map(|id| (id.destination, id.event_seq)))
    {
        let id = DeliveryId { destination, event_seq };
        let state = db.browse(async |snapshot| {
            let state = load_one(snapshot, id).await?.state;
            change::check(snapshot, action, id, state).await.map(|()| state)
        });
        match state.await? {
            Delivered => delivered.entry(destination).or_default().push(event_seq),
            _ => count += 1,
        }
    }
    for (destination, seqs) in delivered {
        let reach = Counter::default().add(db, destination, &seqs).await?;
        count += reach.taken + reach.followers;
    }
    Ok(count)
}

/// Deliveries that have come since are left alone, unless they must follow one that was shown.
pub(super) async fn refuse_more_than(
    shown: &Shown,
    db: &Db,
    action: Action,
    filter: &DeliveryFilter,
) -> Result<()> {
    // The first count is the quicker, and is never the lower.
    for moment in [None, Some(&shown.moment)] {
        if count_since(db, action, filter, moment).await?.count <= shown.count {
            return Ok(());
        }
    }
    let detail = "It would now take more deliveries than were shown. Pause the destination if that keeps happening.";
    Err(Code::InvalidState.because(detail).into())
}

async fn count_since(
    db: &Db,
    action: Action,
    filter: &DeliveryFilter,
    moment: Option<&Moment>,
) -> Result<Tally> {
    let state = action.required_state(filter)?;
    let search = plan(db, action, filter, moment).await?;
    if state == Delivered && (moment.is_some() || !takes_all_followers(filter)) {
        return count_with_followers(db, search).await;
    }
    let matching = db.browse(async |snapshot| search.count(snapshot).await).await?;
    let left_out = if state == Delivered { count_outdated(db, search).await? } else { 0 };
    Ok(Tally { count: matching - left_out, left_out })
}

/// Whether the later events of a key match whenever an earlier one does, so that a plain count has them all.
fn takes_all_followers(filter: &DeliveryFilter) -> bool {
    matches!(
        filter,
        DeliveryFilter {
            state: _,
            destination: _,
            key: _,
            since: _,
            event_type: None,
            event: None,
            last_status: None,
            last_error: None,
            until: None,
        }
    )
}

async fn count_with_followers(db: &Db, search: Search<'_>) -> Result<Tally> {
    let (mut batches, mut counter, mut tally) =
        (Batches::of(search), Counter::default(), Tally::default());
    while let Some((destination, seqs)) = batches.next(db).await? {
        let reach = counter.add(db, destination, &seqs).await?;
        tally.count += reach.taken + reach.followers;
        tally.left_out += reach.outdated;
    }
    Ok(tally)
}

async fn count_outdated(db: &Db, mut search: Search<'_>) -> Result<i64> {
    let Some(last) = db.run(resend::last_at_risk).await? else { return Ok(0) };
    search.stop_after(last);
    let (mut batches, mut count) = (Batches::of(search), 0);
    while let Some((destination, seqs)) = batches.next(db).await? {
        count += db
            .run(async |connection| resend::count_outdated(connection, destination, &seqs).await)
            .await?;
    }
    Ok(count)
}
