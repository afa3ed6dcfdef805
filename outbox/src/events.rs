//! Publishing events, and listing them.

use chrono::{DateTime, Utc};
use outboxd_shared::{add_write, checked_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sqlx::types::Json;
use sqlx::{Connection, PgConnection};
use uuid::Uuid;

use crate::time_range::seqs_between;
use outboxd_shared::db::Writes;
use outboxd_shared::idempotency::{Keyed, Keys, Uncommitted};
use outboxd_shared::input::PastMoment;
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Db, Problem, Result};

/// `outbox.publish` holds SQL callers to the same limits.
pub const MAX_DATA_BYTES: usize = 1024 * 1024;
/// A page ends early when its payloads reach this size.
const MAX_PAGE_BYTES: i64 = 8 * 1024 * 1024;

checked_text! {
    /// Segments of letters, digits, `_`, `-`, `:` or `/`, joined by dots. Letter case does not matter to subscriptions.
    EventType: 255 { "pattern": r"^[A-Za-z0-9_:/-]+(\.[A-Za-z0-9_:/-]+)*$" }, |text| {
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEvent {
    #[serde(rename = "type")]
    event_type: EventType,
    /// Any JSON of up to 1 MiB. It is delivered byte for byte.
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
}

#[derive(Serialize, JsonSchema)]
pub struct Published {
    id: Uuid,
}

/// An event that is about to be published.
pub struct Draft {
    pub event_type: &'static str,
    pub key: String,
    pub data: String,
}

/// Writes events and their deliveries along with the changes that they tell of.
pub fn append(writes: &mut Writes, events: &[Draft]) {
    add_write!(
        writes,
        "events",
        events.len(),
        "SELECT unnest(outbox.append($1, $2, $3::text[]::json[]))",
        &events.iter().map(|event| event.event_type).collect::<Vec<_>>() as &[&str],
        &events.iter().map(|event| &*event.key).collect::<Vec<_>>() as &[&str],
        &events.iter().map(|event| &*event.data).collect::<Vec<_>>() as &[&str],
    );
}

/// Publishes events that are requests of their own.
pub async fn publish_requested<'c>(
    connection: &'c mut PgConnection,
    requests: &[Keyed<NewEvent>],
) -> Result<Uncommitted<'c, Published>> {
    let mut transaction = connection.begin().await?;
    let (keys, events) = Keys::claim(&mut transaction, requests).await?;
    let append = sqlx::query_scalar!(
        r#"SELECT outbox.append($1, $2, $3::text[]::json[]) AS "ids!""#,
        &events.iter().map(|event| &*event.event_type).collect::<Vec<_>>() as &[&str],
        &events.iter().map(|event| event.key.as_deref()).collect::<Vec<_>>() as &[Option<&str>],
        &events.iter().map(|event| event.data.get()).collect::<Vec<_>>() as &[&str],
    );
    let ids = append.fetch_one(&mut *transaction).await?;
    let answers = keys.answer(ids.into_iter().map(|id| Ok(Published { id })))?;
    Ok(Uncommitted::new(transaction, Writes::default(), answers))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EventFilter {
    pub id: Option<Uuid>,
    #[serde(rename = "type")]
    pub event_type: Option<EventType>,
    pub key: Option<EventKey>,
    pub since: Option<PastMoment>,
    pub until: Option<PastMoment>,
}

#[derive(Serialize, JsonSchema)]
pub struct Event {
    pub id: Uuid,
    #[serde(rename = "type")]
    pub event_type: String,
    pub key: Option<String>,
    /// When it was published.
    pub timestamp: DateTime<Utc>,
    /// How many destinations it was queued for.
    pub deliveries: i32,
    /// As it was published.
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

    // A row with no data is past the limit on bytes. The page ends before it, and it shows that more follow.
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
