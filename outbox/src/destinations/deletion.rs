//! Deleting a destination.

use serde_json::json;
use sqlx::PgTransaction;
use uuid::Uuid;

use super::kind::Kinds;
use super::{secrets, store};
use crate::gate;
use crate::stats::{self, DestinationStats};
use outboxd_access::audit::{self, Actor};
use outboxd_shared::{Code, Db, Problem, Result};

/// Which unfinished deliveries may be discarded. With any others, deleting is refused.
#[derive(Clone, Copy)]
pub enum Discard {
    Nothing,
    Shown(Unfinished),
    All,
}

/// A destination's unfinished deliveries, as a person was shown them.
#[derive(Clone, Copy)]
pub struct Unfinished {
    /// The number of the newest one's event.
    pub newest: i64,
    /// Unless it was an estimate.
    pub count: Option<i64>,
}

impl Unfinished {
    /// With the figures to show.
    pub async fn of(db: &Db, kinds: &Kinds, id: Uuid) -> Result<(Self, DestinationStats)> {
        let newest = sqlx::query_scalar!(
            "SELECT event_seq FROM outbox.queue WHERE destination = (SELECT number FROM outbox.destinations WHERE id = $1)
             ORDER BY event_seq DESC LIMIT 1",
            id
        );
        let newest =
            db.run(async |connection| Ok(newest.fetch_optional(connection).await?)).await?;
        let stats = stats::of(db, kinds, id).await?;
        let stats =
            stats.ok_or_else(|| Problem::not_found("destination; it may have been deleted"))?;
        let count = (!stats.backlog_is_estimate && !stats.errors_are_estimates)
            .then_some(stats.backlog + stats.failed);
        Ok((Self { newest: newest.unwrap_or(0), count }, stats))
    }
}

/// History stays. The first unfinished deliveries are discarded now, and workers do the rest.
pub async fn delete(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    id: Uuid,
    discard: Discard,
) -> Result<()> {
    let stored = store::lock(transaction, id).await?;
    let number = stored.number;
    refuse_unless_agreed(transaction, number, discard).await?;
    secrets::erase(transaction, number).await?;
    // History needs the name. The kind's settings go whole: an address or a template can hold a credential
    // that masking does not know for one. Polls pass over a paused destination, and must still find late commits.
    sqlx::query!(
        "WITH unsubscribed AS (DELETE FROM outbox.subscriptions WHERE destination = $1),
              stopped AS (DELETE FROM outbox.replays WHERE destination = $1),
              unpaused AS (UPDATE outbox.gates SET paused_at = NULL WHERE destination = $1)
         UPDATE outbox.destinations SET deleted_at = now(), definition = $2 WHERE number = $1",
        number,
        json!(stored.destination.definition.options),
    )
    .execute(&mut **transaction)
    .await?;
    sqlx::query!(
        "SELECT FROM outbox.discard_newest($1, ARRAY(SELECT unnest(event_seqs) FROM outbox.leases WHERE destination = $1))", number)
        .execute(&mut **transaction)
        .await?;
    gate::wake_workers(transaction, number).await?;
    let detail = json!({ "id": id, "discard": !matches!(discard, Discard::Nothing) });
    audit::record(transaction, actor, "destination.delete", stored.name(), detail).await?;
    Ok(())
}

async fn refuse_unless_agreed(
    transaction: &mut PgTransaction<'_>,
    number: i32,
    discard: Discard,
) -> Result<()> {
    let (agreed, refusal) = match discard {
        Discard::All => return Ok(()),
        Discard::Shown(shown) => {
            (shown, "The destination has unfinished deliveries that were not shown.")
        }
        Discard::Nothing => (
            Unfinished { newest: 0, count: None },
            "The destination has unfinished deliveries. \
             Wait for them or discard them, or delete with discard=true (--discard on the command line).",
        ),
    };
    let has_more = sqlx::query_scalar!(
        r#"SELECT coalesce((SELECT true FROM outbox.queue WHERE destination = $1 AND event_seq > $2 ORDER BY event_seq LIMIT 1),
                           (SELECT true FROM outbox.queue WHERE destination = $1 AND $3::bigint IS NOT NULL OFFSET $3 LIMIT 1),
                           false) AS "has_more!""#,
        number,
        agreed.newest,
        agreed.count,
    );
    if has_more.fetch_one(&mut **transaction).await? {
        return Err(Code::UnfinishedDeliveries.because(refusal).into());
    }
    Ok(())
}
