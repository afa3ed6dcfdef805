//! Creating and changing destinations.

use serde_json::{Map, Value, json};
use sqlx::PgTransaction;
use uuid::Uuid;

use super::definition::Definition;
use super::kind::Kinds;
use super::secrets;
use super::settings::members;
use super::store::{self, Destination};
use crate::gate;
use outboxd_access::audit::{self, Actor};
use outboxd_shared::{Code, Error, Result};

pub async fn create(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    kinds: &Kinds,
    fields: Map<String, Value>,
) -> Result<Destination> {
    let definition = Definition::admit(kinds, fields, None)?;
    let created = sqlx::query!(
        "WITH created AS (INSERT INTO outbox.destinations (definition) VALUES ($1) RETURNING number, id),
              gate AS (INSERT INTO outbox.gates (destination) SELECT number FROM created),
              place AS (INSERT INTO outbox.positions (destination) SELECT number FROM created)
         SELECT number, id FROM created",
        json!(definition)
    );
    let created = created.fetch_one(&mut **transaction).await.map_err(name_taken)?;
    subscribe(transaction, created.number, &definition).await?;
    let signs = kinds.of(&definition.options.kind)?.profile().signs;
    let secret = if signs { Some(secrets::add(transaction, created.number).await?) } else { None };
    let detail = json!({ "id": created.id, "kind": definition.options.kind });
    audit::record(transaction, actor, "destination.create", &definition.options.name, detail)
        .await?;
    Ok(Destination { secret, ..store::load(transaction, created.id).await?.shown(kinds)? })
}

pub async fn update(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    kinds: &Kinds,
    id: Uuid,
    patch: Map<String, Value>,
) -> Result<Destination> {
    let stored = store::lock(transaction, id).await?;
    let (number, current) = (stored.number, &stored.destination.definition);
    let definition = current.patched(kinds, patch)?;

    let before = members(current);
    let changed: Vec<_> = members(&definition)
        .into_iter()
        .filter(|(name, value)| before.get(name) != Some(value))
        .collect();
    let changed: Vec<_> = changed.iter().map(|(name, _)| name.as_str()).collect();
    if changed.is_empty() {
        return stored.shown(kinds);
    }
    save(transaction, number, &definition).await?;
    subscribe(transaction, number, &definition).await?;
    // What failed under the old settings says nothing about the new ones.
    let reaches_differently = current.settings != definition.settings;
    if reaches_differently {
        gate::clear_backoff(transaction, number).await?;
    }
    if reaches_differently || changed.contains(&"breaker_threshold") {
        gate::reset_breaker(transaction, number).await?;
    }
    if changed.contains(&"rate_per_second") {
        let free_slot = sqlx::query!(
            "UPDATE outbox.gates SET next_send_at = now() WHERE destination = $1",
            number
        );
        free_slot.execute(&mut **transaction).await?;
    }
    gate::wake_workers(transaction, number).await?;
    // Names only: the values may be secrets.
    audit::record(
        transaction,
        actor,
        "destination.update",
        &definition.options.name,
        json!({ "id": id, "changed": changed }),
    )
    .await?;
    store::load(transaction, id).await?.shown(kinds)
}

/// The old secret signs beside the new one for 24 hours.
pub async fn rotate_secret(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    kinds: &Kinds,
    id: Uuid,
) -> Result<Destination> {
    let stored = store::lock(transaction, id).await?;
    let definition = &stored.destination.definition;
    if !kinds.of(&definition.options.kind)?.profile().signs {
        return Err(Code::InvalidState.because("This kind of destination has no secret.").into());
    }
    let secret = secrets::add(transaction, stored.number).await?;
    save(transaction, stored.number, definition).await?;
    audit::record(
        transaction,
        actor,
        "destination.rotate-secret",
        stored.name(),
        json!({ "id": id }),
    )
    .await?;
    Ok(Destination { secret: Some(secret), ..store::load(transaction, id).await?.shown(kinds)? })
}

async fn save(
    transaction: &mut PgTransaction<'_>,
    number: i32,
    definition: &Definition,
) -> Result<()> {
    let update = sqlx::query!(
        "UPDATE outbox.destinations SET definition = $2, version = version + 1, updated_at = now() WHERE number = $1",
        number,
        json!(definition)
    );
    update.execute(&mut **transaction).await.map_err(name_taken)?;
    gate::wake_workers(transaction, number).await
}

async fn subscribe(
    transaction: &mut PgTransaction<'_>,
    number: i32,
    definition: &Definition,
) -> Result<()> {
    sqlx::query!("DELETE FROM outbox.subscriptions WHERE destination = $1", number)
        .execute(&mut **transaction)
        .await?;
    for (root, patterns) in definition.options.subscriptions() {
        let insert = sqlx::query!(
            "INSERT INTO outbox.subscriptions VALUES ($1, $2, $3)",
            root,
            number,
            &patterns
        );
        insert.execute(&mut **transaction).await?;
    }
    Ok(())
}

fn name_taken(error: sqlx::Error) -> Error {
    match error.as_database_error().and_then(|error| error.constraint()) {
        Some("destinations_name") => {
            Code::NameTaken.because("Another destination has this name.").at("name").into()
        }
        _ => error.into(),
    }
}
