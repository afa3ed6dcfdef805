//! Replaying and discarding.

use outboxd_shared::keywords;
use serde_json::json;
use sqlx::PgTransaction;

use super::Delivery;
use super::DeliveryState::{self, Delivered, Failed, Held, Pending};
use super::show::load_one;
use crate::DeliveryId;
use crate::gate;
use outboxd_access::audit::{self, Actor};
use outboxd_shared::{Code, Problem, Result};

keywords! {
    Action { Replay = "replay", Discard = "discard" }
}

impl Action {
    pub fn states(self) -> &'static [DeliveryState] {
        match self {
            Self::Replay => &[Failed, Delivered],
            Self::Discard => &[Pending, Held, Failed],
        }
    }

    pub(super) fn rule(self) -> &'static str {
        match self {
            Self::Replay => "Replay takes failed or delivered deliveries.",
            Self::Discard => "Discard takes pending, held or failed deliveries.",
        }
    }
}

pub async fn change(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    action: Action,
    id: DeliveryId,
) -> Result<Delivery> {
    let live = gate::lock(transaction, id.destination).await?;
    let state = load_one(transaction, id).await?.state;
    if !action.states().contains(&state) {
        return Err(Code::InvalidState
            .because(format!("The delivery is {state}. {}", action.rule()))
            .into());
    }
    if !live && action == Action::Replay {
        return Err(Code::InvalidState
            .because("The delivery's destination has been deleted.")
            .into());
    }
    let count = apply(transaction, action, state, id.destination, &[id.event_seq]).await?;
    if count == 0 {
        // The clean-up came first.
        return Err(Problem::not_found("delivery").into());
    }
    audit::record(
        transaction,
        actor,
        &format!("delivery.{action}"),
        &id.to_string(),
        json!({ "was": state, "count": count }),
    )
    .await?;
    load_one(transaction, id).await
}

/// Changes those of `seqs` that are still in `state`. The caller holds the gate.
pub(super) async fn apply(
    transaction: &mut PgTransaction<'_>,
    action: Action,
    state: DeliveryState,
    destination: i32,
    seqs: &[i64],
) -> Result<i64> {
    let changed = sqlx::query_scalar!(
        r#"SELECT CASE WHEN $4 THEN outbox.discard($1, seqs)
                       WHEN $3 = 'failed' THEN outbox.replay_failed($1, seqs)
                       ELSE outbox.replay_delivered($1, seqs) END AS "changed!"
           FROM (SELECT coalesce(array_agg(seq), '{}') AS seqs FROM unnest($2::bigint[]) seq
                 WHERE (SELECT state FROM outbox.deliveries WHERE destination = $1 AND event_seq = seq) = $3) unchanged"#,
        destination,
        seqs,
        state as DeliveryState,
        action == Action::Discard,
    )
    .fetch_one(&mut **transaction)
    .await?;
    if action == Action::Replay {
        gate::reset_breaker(transaction, destination).await?;
    }
    gate::wake_workers(transaction, destination).await?;
    Ok(changed.into())
}
