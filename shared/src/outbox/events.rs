//! Publishing events, and listing them.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::types::Json;
use sqlx::{Connection, PgConnection, PgTransaction};
use utoipa::ToSchema;
use uuid::Uuid;

use super::time_range::seqs_between;
use crate::error::expect_rows;
use crate::idempotency::{Answer, Answers, Keyed, Outcome};
use crate::input::{PastMoment, checked_text};
use crate::page::{Page, PageRequest};
use crate::{Db, Problem, Result};

/// `outbox.publish` holds SQL callers to the same limits.
pub const MAX_DATA_BYTES: usize = 1024 * 1024;
/// A page ends early when its payloads reach this size.
const MAX_PAGE_BYTES: i64 = 8 * 1024 * 1024;

checked_text! {
    /// Segments of letters, digits, `_`, `-`, `:` or `/`, joined by dots. Letter case does not matter to subscriptions.
    EventType: 255, |text| {
        let allowed = |character: char| character.is_ascii_alphanumeric() || "_-:/".contains(character);
        if text.trim().split('.').all(|segment| !segment.is_empty() && segment.chars().all(allowed)) {
            Ok(text.trim().to_owned())
        } else {
            Err("must be letters, digits, _, -, : or /, in segments joined by dots, such as invoice.paid".into())
        }
    },
    /// Events with the same key are delivered in order.
    EventKey: 255, |text| match text.chars().count() {
        1..=255 => Ok(text.to_owned()),
        _ => Err("must be 1 to 255 characters".into()),
    },
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEvent {
    #[serde(rename = "type")]
    event_type: EventType,
    /// Any JSON of up to 1 MiB. It is delivered byte for byte.
    #[schema(value_type = Value)]
    data: Box<RawValue>,
    key: Option<EventKey>,
}

impl NewEvent {
    pub fn checked(self) -> Result<Self, Problem> {
        if self.event_type.to_ascii_lowercase().starts_with("outboxd.") {
            return Err(Problem::invalid(
                "type",
                "must not start with outboxd., which is reserved",
            ));
        }
        if self.data.get().len() > MAX_DATA_BYTES {
            return Err(Problem::invalid(
                "data",
                format!("must be at most {MAX_DATA_BYTES} bytes"),
            ));
        }
        Ok(self)
    }

    fn draft(&self) -> Draft<'_> {
        Draft {
            event_type: &self.event_type,
            key: self.key.as_deref().map(Cow::from),
            data: self.data.get().into(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Published {
    id: Uuid,
}

/// An event that is about to be published.
pub(crate) struct Draft<'a> {
    pub event_type: &'a str,
    pub key: Option<Cow<'a, str>>,
    pub data: Cow<'a, str>,
}

/// Writes events and their deliveries as part of the caller's transaction.
pub(crate) async fn publish(
    transaction: &mut PgTransaction<'_>,
    events: &[Draft<'_>],
) -> Result<Vec<Uuid>> {
    if events.is_empty() {
        return Ok(vec![]);
    }
    let append = sqlx::query_scalar!(
        "SELECT outbox.append($1, $2, $3::text[]::json[])",
        &events.iter().map(|event| event.event_type).collect::<Vec<_>>() as &[&str],
        &events.iter().map(|event| event.key.as_deref()).collect::<Vec<_>>() as &[Option<&str>],
        &events.iter().map(|event| &*event.data).collect::<Vec<_>>() as &[&str],
    );
    let ids = append.fetch_one(&mut **transaction).await?.unwrap_or_default();
    expect_rows("events", ids.len() as u64, events.len())?;
    Ok(ids)
}

/// Publishes events that are requests of their own.
pub async fn publish_requested(
    connection: &mut PgConnection,
    requests: &[Keyed<NewEvent>],
) -> Result<Vec<Outcome>> {
    let mut transaction = connection.begin().await?;
    let mut answers = Answers::claim(&mut transaction, requests).await?;
    let fresh = answers.fresh(requests);
    let drafts: Vec<_> = fresh.iter().map(|(_, event)| event.draft()).collect();
    for ((position, _), id) in fresh.iter().zip(publish(&mut transaction, &drafts).await?) {
        answers.set(*position, Answer::new(201, &Published { id }));
    }
    let outcomes = answers.store(&mut transaction).await?;
    transaction.commit().await?;
    Ok(outcomes)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EventFilter {
    pub id: Option<Uuid>,
    #[serde(rename = "type")]
    pub event_type: Option<EventType>,
    pub key: Option<EventKey>,
    pub since: Option<PastMoment>,
    pub until: Option<PastMoment>,
}

#[derive(Serialize, ToSchema)]
pub struct Event {
    pub id: Uuid,
    #[serde(rename = "type")]
    pub event_type: String,
    pub key: Option<String>,
    /// When it was published.
    pub timestamp: DateTime<Utc>,
    /// How many destinations it was queued for.
    pub deliveries: i32,
    #[schema(value_type = Value)]
    pub data: Box<RawValue>,
}

/// Newest first.
pub async fn list(db: &Db, filter: &EventFilter, page: &PageRequest) -> Result<Page<Event>> {
    let before = page.after()?.unwrap_or(i64::MAX);
    let mut rows = db
        .browse(async |transaction| {
            let seqs = seqs_between(transaction, filter.since, filter.until).await?;
            let rows = sqlx::query!(
                r#"SELECT seq, id, type, key, published_at, cardinality(destinations) AS "deliveries!",
                          CASE WHEN sum(octet_length(data::text)) OVER (ROWS UNBOUNDED PRECEDING) <= $10 THEN data END
                              AS "data: Json<Box<RawValue>>"
                   FROM (SELECT * FROM outbox.events
                         WHERE seq BETWEEN $1 AND $2 AND seq < $3 AND ($4::uuid IS NULL OR id = $4)
                           AND ($5::text IS NULL OR lower(type) = lower($5)) AND ($6::text IS NULL OR key = $6)
                           AND ($7::timestamptz IS NULL OR published_at >= $7) AND ($8::timestamptz IS NULL OR published_at < $8)
                         ORDER BY seq DESC LIMIT $9) newest"#,
                seqs.start(),
                seqs.end(),
                before,
                filter.id,
                filter.event_type.as_deref(),
                filter.key.as_deref(),
                filter.since.map(|since| since.0),
                filter.until.map(|until| until.0),
                page.rows_to_fetch(),
                MAX_PAGE_BYTES,
            );
            Ok(rows.fetch_all(&mut **transaction).await?)
        })
        .await?;

    let mut page = page.clone();
    if let Some(fitting) = rows.iter().position(|row| row.data.is_none()) {
        rows.truncate(fitting + 1);
        page = PageRequest::new(fitting as u16, None);
    }
    Ok(page.page(rows, |row| row.seq.to_string()).map(|row| Event {
        id: row.id,
        event_type: row.r#type,
        key: row.key,
        timestamp: row.published_at,
        deliveries: row.deliveries,
        data: row.data.map(|Json(data)| data).unwrap_or_default(),
    }))
}
