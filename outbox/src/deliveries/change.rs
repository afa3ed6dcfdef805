//! Replaying and discarding.

use outboxd_shared::keywords;
use serde_json::json;
use sqlx::{PgConnection, PgTransaction};

use super::DeliveryState::{self, Delivered, Failed, Held, Pending};
use super::resend::{self, Counter};
use super::show::load_one;
use super::{Delivery, DeliveryFilter};
use crate::DeliveryId;
use crate::gate;
use outboxd_access::audit::{self, Actor};
use outboxd_shared::{Code, Db, Problem, Result};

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

    pub(super) fn required_state(self, filter: &DeliveryFilter) -> Result<DeliveryState, Problem> {
        let state = filter.state.filter(|state| self.states().contains(state));
        state.ok_or_else(|| {
            Problem::invalid("filter.state", format!("A state is required. {}", self.rule()))
        })
    }

    fn rule(self) -> &'static str {
        match self {
            Self::Replay => "Replay takes failed or delivered deliveries.",
            Self::Discard => "Discard takes pending, held or failed deliveries.",
        }
    }
}

/// A change to one delivery.
pub struct Change {
    action: Action,
    id: DeliveryId,
    /// The later events of its key that go again with it.
    pub followers: i64,
}

impl Change {
    /// Counts the followers, which can take too long to do while holding the gate. It refuses nothing.
    pub async fn plan(db: &Db, action: Action, id: DeliveryId) -> Result<Self> {
        let followers = match action {
            Action::Replay => {
                Counter::default().add(db, id.destination, &[id.event_seq]).await?.followers
            }
            Action::Discard => 0,
        };
        Ok(Self { action, id, followers })
    }

    pub async fn make(
        &self,
        transaction: &mut PgTransaction<'_>,
        actor: &Actor,
    ) -> Result<Delivery> {
        let Self { action, id, followers } = *self;
        gate::lock(transaction, id.destination).await?;
        let state = load_one(transaction, id).await?.state;
        check(transaction, action, id, state).await?;
        if apply(transaction, action, state, id.destination, &[id.event_seq]).await? == 0 {
            // The clean-up came first, for this event or a later one.
            check(transaction, action, id, state).await?;
            return Err(Problem::not_found("delivery").into());
        }
        let detail = json!({ "was": state, "count": 1 + followers });
        audit::record(transaction, actor, &format!("delivery.{action}"), &id.to_string(), detail)
            .await?;
        load_one(transaction, id).await
    }
}

/// Refuses an action that this delivery cannot take.
pub(super) async fn check(
    connection: &mut PgConnection,
    action: Action,
    id: DeliveryId,
    state: DeliveryState,
) -> Result<()> {
    let deleted = sqlx::query!(
        "SELECT id FROM outbox.destinations WHERE number = $1 AND deleted_at IS NOT NULL",
        id.destination
    );
    let refusal = if !action.states().contains(&state) {
        format!("The delivery is {state}. {}", action.rule())
    } else if action == Action::Replay && deleted.fetch_optional(&mut *connection).await?.is_some()
    {
        "The delivery's destination has been deleted.".into()
    } else if state == Delivered
        && resend::count_outdated(connection, id.destination, &[id.event_seq]).await? > 0
    {
        format!("It cannot be replayed: {}.", resend::OUTDATED)
    } else {
        return Ok(());
    };
    Err(Code::InvalidState.because(refusal).into())
}

/// Changes those of `seqs` that are still in `state`, and returns how many they are. The caller holds the gate.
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
