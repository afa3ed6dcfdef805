//! Reading destinations.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::{Map, Value};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::webhook::SigningSecret;
use super::{Definition, Options, Sender, Transports};
use crate::input::keywords;
use crate::page::{Page, PageRequest};
use crate::{Db, Error, Problem, Result};

keywords! {
    #[derive(sqlx::Type)]
    #[sqlx(type_name = "text", rename_all = "lowercase")]
    Health { Healthy = "healthy", Down = "down", Paused = "paused", Deleted = "deleted" }
}

/// A destination as it is shown: header values and the secret parts of its URL are masked.
#[derive(Serialize, ToSchema)]
pub struct Destination {
    pub id: Uuid,
    #[serde(flatten)]
    pub definition: Definition,
    pub health: Health,
    pub paused: bool,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    /// The signing secret, shown on create and rotate only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub secret: Option<String>,
}

/// A destination with nothing masked.
pub(super) struct Stored {
    pub number: i32,
    version: i32,
    pub destination: Destination,
}

impl Stored {
    pub fn shown(self) -> Destination {
        Destination { definition: self.destination.definition.masked(), ..self.destination }
    }

    pub fn name(&self) -> &str {
        &self.destination.definition.options.name
    }
}

/// All that sending to a destination takes.
pub struct Route {
    pub version: i32,
    pub options: Options,
    pub sender: Sender,
}

pub async fn get(db: &Db, id: Uuid) -> Result<Destination> {
    db.run(async |connection| Ok(load(connection, id).await?.shown())).await
}

/// Oldest first.
pub async fn list(db: &Db, page: &PageRequest) -> Result<Page<Destination>> {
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
    Ok(page.page(stored, |stored| stored.number.to_string()).map(Stored::shown))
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

pub async fn route(db: &Db, number: i32, transports: &Transports) -> Result<Route> {
    let secrets = sqlx::query_as!(
        SigningSecret,
        "SELECT secret, date_part('epoch', expires_at - now()) AS seconds_left FROM outbox.signing_secrets
         WHERE destination = $1 AND (expires_at IS NULL OR expires_at > now()) ORDER BY expires_at DESC LIMIT 10",
        number
    );
    // The version is read first, so that a change between the two reads causes another reload.
    let (mut stored, secrets) = db
        .run(async |connection| {
            Ok((load_numbered(connection, &[number]).await?, secrets.fetch_all(connection).await?))
        })
        .await?;
    let Stored { version, destination, .. } =
        stored.pop().ok_or_else(|| Problem::not_found("destination"))?;
    let Definition { options, channel } = destination.definition;
    Ok(Route { version, options, sender: Sender::new(&channel, &secrets, transports) })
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
    Ok(load_numbered(connection, &[number]).await?.remove(0))
}

async fn load_numbered(connection: &mut PgConnection, numbers: &[i32]) -> Result<Vec<Stored>> {
    let rows = sqlx::query!(
        r#"SELECT number, id, version, definition AS "definition: Json<Map<String, Value>>", created_at, updated_at,
                  outbox.health(g, deleted_at) AS "health!: Health"
           FROM outbox.destinations d JOIN outbox.gates g ON g.destination = d.number WHERE number = ANY ($1) ORDER BY number"#,
        numbers
    );
    let stored = rows.fetch_all(connection).await?.into_iter().map(|row| {
        let definition = Definition::parse(row.definition.0).map_err(|problem| {
            Error::Inconsistent(format!(
                "destination {} is stored with a bad setting: {problem}",
                row.id
            ))
        })?;
        let (id, health, created_at, updated_at) =
            (row.id, row.health, row.created_at, row.updated_at);
        let paused = health == Health::Paused;
        let destination =
            Destination { id, definition, health, paused, created_at, updated_at, secret: None };
        Ok(Stored { number: row.number, version: row.version, destination })
    });
    stored.collect()
}
