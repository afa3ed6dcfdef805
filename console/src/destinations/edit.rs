//! What only an admin does to a destination.

use askama::Template;
use outboxd_shared::destinations::{self, Kind, Options};
use outboxd_shared::input;
use serde_json::{Value, json};
use uuid::Uuid;

use super::fields::{self, Field, Section, Shape};
use super::{id_of, page_of};
use crate::format::plain;
use crate::web::{Pairs, Refusal, Result, Visit};

#[derive(Template)]
#[template(path = "destinations/form.html")]
struct Form<'a> {
    visit: &'a Visit,
    /// The id and name of what is being edited.
    existing: Option<(Uuid, String)>,
    kind: Kind,
    values: Pairs,
    refusal: Option<Refusal>,
}

#[derive(Template)]
#[template(path = "destinations/secret.html")]
struct Secret<'a> {
    visit: &'a Visit,
    id: String,
    name: String,
    secret: &'a str,
    rotated: bool,
}

impl Form<'_> {
    fn sections(&self) -> [&'static Section; 3] {
        fields::sections(self.kind)
    }

    fn complaint(&self, field: &Field) -> Option<&str> {
        let refusal = self.refusal.as_ref()?;
        field.covers(refusal.field.as_ref()?).then_some(&*refusal.detail)
    }

    fn show(&self) -> Result {
        self.visit.show_form(self, self.refusal.as_ref())
    }

    /// Gives the form back as it was typed.
    fn refused(self, refusal: Refusal) -> Result {
        Self { values: self.visit.form.clone(), refusal: Some(refusal), ..self }.show()
    }
}

fn new_form(visit: &Visit) -> Result<Form<'_>> {
    let given = json!({ "name": "-", "kind": visit.query.given("kind").unwrap_or("webhook") });
    let defaults: Options = input::from_value(given)?;
    let values = fields::to_form(defaults.kind, &json!(defaults)).without("name");
    Ok(Form { visit, existing: None, kind: defaults.kind, values, refusal: None })
}

async fn current_form(visit: &Visit) -> Result<(Form<'_>, Value)> {
    let destination = destinations::get(&visit.db, id_of(visit)?).await?;
    let (options, current) = (&destination.definition.options, json!(destination));
    let existing = Some((destination.id, options.name.to_string()));
    let values = fields::to_form(options.kind, &current);
    Ok((Form { visit, existing, kind: options.kind, values, refusal: None }, current))
}

pub async fn blank_form(visit: &Visit) -> Result {
    new_form(visit)?.show()
}

pub async fn filled_form(visit: &Visit) -> Result {
    current_form(visit).await?.0.show()
}

pub async fn create(visit: &Visit) -> Result {
    let (form, actor) = (new_form(visit)?, visit.key.actor());
    let created = visit.once(async |transaction| {
        let settings = fields::from_form(form.kind, &visit.form, &Value::Null)?;
        destinations::create(transaction, &actor, visit.transports(), settings).await
    });
    match created.await {
        Ok(destination) => hand_over(visit, &destination, false),
        Err(refusal) => form.refused(refusal),
    }
}

pub async fn update(visit: &Visit) -> Result {
    let (id, actor) = (id_of(visit)?, visit.key.actor());
    let (form, current) = current_form(visit).await?;
    let updated = visit.once(async |transaction| {
        let patch = fields::from_form(form.kind, &visit.form, &current)?;
        destinations::update(transaction, &actor, visit.transports(), id, patch).await
    });
    match updated.await {
        Ok(saved) => visit.done(&page_of(id), &format!("Saved {}.", plain(&saved["name"]))),
        Err(refusal) => form.refused(refusal),
    }
}

pub async fn rotate_secret(visit: &Visit) -> Result {
    let (id, actor) = (id_of(visit)?, visit.key.actor());
    let rotated =
        visit.once(async |transaction| destinations::rotate_secret(transaction, &actor, id).await);
    hand_over(visit, &rotated.await?, true)
}

pub async fn delete(visit: &Visit) -> Result {
    let (id, actor) = (id_of(visit)?, visit.key.actor());
    let discard = visit.form.get("discard") == "true";
    visit
        .once(async |transaction| destinations::delete(transaction, &actor, id, discard).await)
        .await?;
    visit.done("/console/destinations", "Deleted the destination. Its history stays.")
}

/// A secret goes in the answer to the form itself, and so in no URL and no cookie.
fn hand_over(visit: &Visit, destination: &Value, rotated: bool) -> Result {
    let (id, name) = (plain(&destination["id"]), plain(&destination["name"]));
    match destination["secret"].as_str() {
        Some(secret) => visit.show(&Secret { visit, id, name, secret, rotated }),
        None => visit.done(&format!("/console/destinations/{id}"), &format!("Created {name}.")),
    }
}
