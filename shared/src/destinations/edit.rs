//! Creating, changing and deleting destinations.

use serde_json::{Map, Value, json};
use sqlx::PgTransaction;
use uuid::Uuid;

use super::definition::members;
use super::{Definition, Destination, Transports, gate, store, webhook};
use crate::access::audit::{self, Actor};
use crate::{Code, Error, Result};

pub async fn create(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    transports: &Transports,
    fields: Map<String, Value>,
) -> Result<Destination> {
    let mut definition = Definition::parse(fields)?;
    definition.channel.admit(None, transports)?;
    let created = sqlx::query!(
        "WITH created AS (INSERT INTO outbox.destinations (definition) VALUES ($1) RETURNING number, id),
              gate AS (INSERT INTO outbox.gates (destination) SELECT number FROM created)
         SELECT number, id FROM created",
        json!(definition)
    );
    let created = created.fetch_one(&mut **transaction).await.map_err(name_taken)?;
    subscribe(transaction, created.number, &definition).await?;
    let secret = if definition.options.kind.signs() {
        Some(add_secret(transaction, created.number).await?)
    } else {
        None
    };
    let detail = json!({ "id": created.id, "kind": definition.options.kind });
    audit::record(transaction, actor, "destination.create", &definition.options.name, detail)
        .await?;
    Ok(Destination { secret, ..store::load(transaction, created.id).await?.shown() })
}

pub async fn update(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    transports: &Transports,
    id: Uuid,
    patch: Map<String, Value>,
) -> Result<Destination> {
    let stored = gate::lock_and_load(transaction, id).await?;
    let (number, current) = (stored.number, &stored.destination.definition);
    let mut definition = current.patched(patch)?;
    definition.channel.admit(Some(&current.channel), transports)?;

    let before = members(current);
    let changed: Vec<_> = members(&definition)
        .into_iter()
        .filter(|(name, value)| before.get(name) != Some(value))
        .collect();
    let changed: Vec<_> = changed.iter().map(|(name, _)| name.as_str()).collect();
    if changed.is_empty() {
        return Ok(stored.shown());
    }
    save(transaction, number, &definition).await?;
    subscribe(transaction, number, &definition).await?;
    // What failed under the old settings says nothing about the new ones.
    let reaches_differently = members(&current.channel) != members(&definition.channel);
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
    // Names only: the values may be secrets.
    audit::record(
        transaction,
        actor,
        "destination.update",
        &definition.options.name,
        json!({ "id": id, "changed": changed }),
    )
    .await?;
    Ok(store::load(transaction, id).await?.shown())
}

/// The old secret signs beside the new one for 24 hours.
pub async fn rotate_secret(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    id: Uuid,
) -> Result<Destination> {
    let stored = gate::lock_and_load(transaction, id).await?;
    let definition = &stored.destination.definition;
    if !definition.options.kind.signs() {
        return Err(Code::InvalidState.because("This kind of destination has no secret.").into());
    }
    let secret = add_secret(transaction, stored.number).await?;
    save(transaction, stored.number, definition).await?;
    audit::record(
        transaction,
        actor,
        "destination.rotate-secret",
        stored.name(),
        json!({ "id": id }),
    )
    .await?;
    Ok(Destination { secret: Some(secret), ..store::load(transaction, id).await?.shown() })
}

/// History stays. With `discard`, the first unfinished deliveries are discarded now and workers do the rest.
pub async fn delete(
    transaction: &mut PgTransaction<'_>,
    actor: &Actor,
    id: Uuid,
    discard: bool,
) -> Result<()> {
    let stored = gate::lock_and_load(transaction, id).await?;
    let number = stored.number;
    let unfinished =
        sqlx::query!("SELECT event_seq FROM outbox.queue WHERE destination = $1 LIMIT 1", number);
    if !discard && unfinished.fetch_optional(&mut **transaction).await?.is_some() {
        let detail = "Wait for them or discard them, or delete with discard=true (--discard on the command line).";
        return Err(Code::UnfinishedDeliveries
            .because(format!("The destination has unfinished deliveries. {detail}"))
            .into());
    }
    // Its credentials go with it; what history needs is the name.
    sqlx::query!(
        "WITH unsubscribed AS (DELETE FROM outbox.subscriptions WHERE destination = $1),
              unsigned AS (DELETE FROM outbox.signing_secrets WHERE destination = $1)
         UPDATE outbox.destinations SET deleted_at = now(), definition = $2 WHERE number = $1",
        number,
        json!(stored.destination.definition.clone().masked()),
    )
    .execute(&mut **transaction)
    .await?;
    sqlx::query!("SELECT FROM outbox.discard_newest($1)", number)
        .execute(&mut **transaction)
        .await?;
    gate::ring(transaction, number).await?;
    audit::record(
        transaction,
        actor,
        "destination.delete",
        stored.name(),
        json!({ "id": id, "discard": discard }),
    )
    .await?;
    Ok(())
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
    gate::ring(transaction, number).await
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

async fn add_secret(transaction: &mut PgTransaction<'_>, number: i32) -> Result<String> {
    let secret = webhook::SigningSecret::generate();
    let insert = sqlx::query!(
        "WITH retired AS (UPDATE outbox.signing_secrets SET expires_at = now() + interval '24 hours'
                          WHERE destination = $1 AND expires_at IS NULL)
         INSERT INTO outbox.signing_secrets (destination, secret) VALUES ($1, $2)",
        number,
        secret
    );
    insert.execute(&mut **transaction).await?;
    Ok(secret)
}

fn name_taken(error: sqlx::Error) -> Error {
    match error.as_database_error().and_then(|error| error.constraint()) {
        Some("destinations_name") => {
            Code::NameTaken.because("Another destination has this name.").at("name").into()
        }
        _ => error.into(),
    }
}
