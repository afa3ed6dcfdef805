//! Replaying or discarding all that match a filter, in batches that each commit by themselves.

use serde_json::json;

use super::DeliveryFilter;
use super::DeliveryState::Delivered;
use super::batches::{Batches, plan};
use super::change::{Action, apply};
use super::count::{Tally, refuse_more_than};
use super::resend::{self, Counter};
use super::shown::Shown;
use crate::gate;
use outboxd_access::audit::{self, Actor};
use outboxd_shared::{Db, Result};

/// Tells `progress` the count as it grows. With `shown`, it takes only what that count saw, and refuses with
/// `InvalidState` if even so it would take more.
pub async fn change_matching(
    db: &Db,
    actor: &Actor,
    action: Action,
    filter: &DeliveryFilter,
    shown: Option<&Shown>,
    mut progress: impl FnMut(i64),
) -> Result<Tally> {
    let state = action.required_state(filter)?;
    if let Some(shown) = shown {
        refuse_more_than(shown, db, action, filter).await?;
    }
    let mut batches = Batches::of(plan(db, action, filter, shown.map(|it| &it.moment)).await?);
    let mut given = json!(filter);
    given.as_object_mut().expect("a filter is an object").retain(|_, value| !value.is_null());
    let (name, target) = (format!("deliveries.{action}"), format!("{state} deliveries"));
    let (mut tally, mut entry) = (Tally::default(), None);

    while let Some((destination, seqs)) = batches.next(db).await? {
        // Counted beforehand, since workers may be the ones to queue them.
        let mut followers = 0;
        if state == Delivered {
            let reach = Counter::default().add(db, destination, &seqs).await?;
            followers = reach.followers;
            tally.left_out += reach.outdated;
        }
        db.transaction(async |transaction| {
            if !gate::lock(transaction, destination).await? {
                return Ok(());
            }
            let taken = apply(transaction, action, state, destination, &seqs).await?;
            tally.count += if taken > 0 { taken + followers } else { 0 };
            let detail = json!({ "filter": given, "count": tally.count });
            match entry {
                Some(entry) => audit::amend(transaction, entry, detail).await?,
                None => {
                    entry = Some(audit::record(transaction, actor, &name, &target, detail).await?)
                }
            }
            Ok(())
        })
        .await?;
        progress(tally.count);
        // The next batch must not find this one's followers still delivered, and count them again.
        if state == Delivered {
            resend::finish(db, destination).await?;
        }
    }
    Ok(tally)
}
