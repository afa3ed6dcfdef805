//! Reading destinations.

use chrono::{DateTime, Utc};
use outboxd_shared::keywords;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgTransaction};
use uuid::Uuid;

use super::definition::{Definition, EVERYTHING};
use super::kind::Kinds;
use crate::gate;
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Db, Error, Problem, Result};

keywords! {
    #[derive(sqlx::Type)]
    #[sqlx(type_name = "text", rename_all = "lowercase")]
    Health { Healthy = "healthy", Down = "down", Paused = "paused", Deleted = "deleted" }
}

/// A destination as it is shown, with the secret parts of its settings masked.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Destination {
    pub id: Uuid,
    #[serde(flatten)]
    pub definition: Definition,
    pub health: Health,
    pub paused: bool,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    /// The signing secret, shown on create and rotate only. A repeat of those leaves it out once it has been
    /// rotated out, or the destination deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub secret: Option<String>,
}

/// A destination with nothing masked.
pub(super) struct Stored {
    pub number: i32,
    pub version: i32,
    pub destination: Destination,
}

impl Stored {
    pub fn shown(mut self, kinds: &Kinds) -> Result<Destination> {
        let definition = &mut self.destination.definition;
        definition.settings = kinds.of(&definition.options.kind)?.masked(&definition.settings)?;
        Ok(self.destination)
    }

    pub fn name(&self) -> &str {
        &self.destination.definition.options.name
    }
}

pub async fn get(db: &Db, kinds: &Kinds, id: Uuid) -> Result<Destination> {
    db.run(async |connection| load(connection, id).await?.shown(kinds)).await
}

/// As `get`, and nobody else can change the destination until the transaction ends.
pub async fn get_locked(
    transaction: &mut PgTransaction<'_>,
    kinds: &Kinds,
    id: Uuid,
) -> Result<Destination> {
    lock(transaction, id).await?.shown(kinds)
}

/// Oldest first.
pub async fn list(db: &Db, kinds: &Kinds, page: &PageRequest) -> Result<Page<Destination>> {
    let numbers = sqlx::query_scalar!(
        "SELECT number FROM outbox.destinations WHERE deleted_at IS NULL AND number > $1 ORDER BY number LIMIT $2",
        page.after()?.unwrap_or(0),
        page.rows_to_fetch(),
    );
    let stored = db
        .run(async |connection| {
            let numbers = numbers.fetch_all(&mut *connection).await?;
            load_numbered(connection, &numbers).await
        })
        .await?;
    let Page { data, next_cursor } = page.page(stored, |stored| stored.number.to_string());
    let data = data.into_iter().map(|stored| stored.shown(kinds)).collect::<Result<_>>()?;
    Ok(Page { data, next_cursor })
}

/// The id of the destination that has this name, or this id.
pub async fn id_of(db: &Db, name_or_id: &str) -> Result<Uuid> {
    let id = sqlx::query_scalar!(
        "SELECT id FROM outbox.destinations WHERE id::text = lower($1) OR (lower(name) = lower($1) AND deleted_at IS NULL)",
        name_or_id.trim()
    );
    let id = db.run(async |connection| Ok(id.fetch_optional(connection).await?)).await?;
    Ok(id.ok_or_else(|| Problem::not_found("destination"))?)
}

pub(super) async fn number_of(connection: &mut PgConnection, id: Uuid) -> Result<i32> {
    let number = sqlx::query_scalar!(
        "SELECT number FROM outbox.destinations WHERE id = $1 AND deleted_at IS NULL",
        id
    );
    Ok(number.fetch_optional(connection).await?.ok_or_else(|| Problem::not_found("destination"))?)
}

pub(super) async fn load(connection: &mut PgConnection, id: Uuid) -> Result<Stored> {
    let number = number_of(connection, id).await?;
    load_one(connection, number).await
}

/// Holds the destination's gate, so that what is read stays true until the transaction ends.
pub(super) async fn lock(transaction: &mut PgTransaction<'_>, id: Uuid) -> Result<Stored> {
    let number = number_of(transaction, id).await?;
    gate::lock(transaction, number).await?;
    // By id again, since it may have been deleted during the wait.
    load(transaction, id).await
}

/// Finds a deleted one too, which has no settings of its kind.
pub(super) async fn load_one(connection: &mut PgConnection, number: i32) -> Result<Stored> {
    let stored = load_numbered(connection, &[number]).await?.pop();
    Ok(stored.ok_or_else(|| Problem::not_found("destination"))?)
}

async fn load_numbered(connection: &mut PgConnection, numbers: &[i32]) -> Result<Vec<Stored>> {
    let rows = sqlx::query!(
        r#"SELECT number, id, version, definition, created_at, updated_at,
                  outbox.health(g, deleted_at) AS "health!: Health"
           FROM outbox.destinations d JOIN outbox.gates g ON g.destination = d.number WHERE number = ANY ($1) ORDER BY number"#,
        numbers
    );
    let stored = rows.fetch_all(connection).await?.into_iter().map(|row| {
        let (id, health, created_at, updated_at) =
            (row.id, row.health, row.created_at, row.updated_at);
        let mut definition: Definition =
            serde_json::from_value(row.definition).map_err(|error| {
                Error::Inconsistent(format!(
                    "destination {id} is stored with a bad setting: {error}"
                ))
            })?;
        // 0.1.0 stored the default as an empty list.
        if definition.options.event_types.is_empty() {
            definition.options.event_types.push(EVERYTHING.into());
        }
        let paused = health == Health::Paused;
        let destination =
            Destination { id, definition, health, paused, created_at, updated_at, secret: None };
        Ok(Stored { number: row.number, version: row.version, destination })
    });
    stored.collect()
}
