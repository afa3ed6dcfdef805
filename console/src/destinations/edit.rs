//! What only an admin does to a destination.

use askama::Template;
use outboxd_outbox::destinations::form::{Field, Section, Shape};
use outboxd_outbox::destinations::{self, Destination, Options, Profile};
use outboxd_shared::{Code, Error, Problem};
use serde_json::{Value, json};
use uuid::Uuid;

use super::changes::{self, Changes};
use super::{fields, id_of, page_of};
use crate::web::{Pairs, Result, Visit};

#[derive(Template)]
#[template(path = "destinations/form.html")]
struct Form<'a> {
    visit: &'a Visit,
    /// The id and name of what is being edited.
    existing: Option<(Uuid, String)>,
    kind: &'static Profile,
    values: Pairs,
    refusal: Option<Problem>,
}

#[derive(Template)]
#[template(path = "destinations/secret.html")]
struct Secret<'a> {
    visit: &'a Visit,
    id: Uuid,
    name: &'a str,
    secret: &'a str,
    rotated: bool,
}

impl Form<'_> {
    fn sections(&self) -> [&'static Section; 3] {
        fields::sections(self.kind)
    }

    fn complaint(&self, field: &Field) -> Option<&str> {
        let refusal = self.refusal.as_ref()?;
        fields::covers(field, refusal.field.as_ref()?).then_some(&*refusal.detail)
    }

    fn show(&self) -> Result {
        self.visit.show_form(self, self.refusal.as_ref())
    }

    /// Gives the form back as it was typed.
    fn refused(self, error: Error) -> Result {
        Self { values: self.visit.form.clone(), refusal: Some(error.report()), ..self }.show()
    }
}

fn new_form(visit: &Visit) -> Result<Form<'_>> {
    let kind = visit.kinds().chosen(visit.query.given("kind"))?.profile();
    let values = fields::to_form(kind, &json!(Options::defaults(kind))).without("max_in_flight");
    Ok(Form { visit, existing: None, kind, values, refusal: None })
}

async fn current_form(visit: &Visit) -> Result<(Form<'_>, Value)> {
    let destination = destinations::get(&visit.db, visit.kinds(), id_of(visit)?).await?;
    let (options, current) = (&destination.definition.options, json!(destination));
    let (existing, kind) =
        (Some((destination.id, options.name.clone())), visit.kinds().of(&options.kind)?.profile());
    Ok((
        Form { visit, existing, kind, values: changes::form_of(kind, &current), refusal: None },
        current,
    ))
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
        let settings =
            fields::from_form(form.kind, fields::all(form.kind), &visit.form, &Value::Null)?;
        destinations::create(transaction, &actor, visit.kinds(), settings).await
    });
    match created.await {
        Ok(destination) => show_secret(visit, &destination, false),
        Err(error) => form.refused(error),
    }
}

pub async fn update(visit: &Visit) -> Result {
    let (id, actor) = (id_of(visit)?, visit.key.actor());
    let (form, _) = current_form(visit).await?;
    let updated = visit.once(async |transaction| {
        let current = json!(destinations::get_locked(transaction, visit.kinds(), id).await?);
        let patch = Changes::new(form.kind, &visit.form, &current).patch()?;
        destinations::update(transaction, &actor, visit.kinds(), id, patch).await
    });
    match updated.await {
        Ok(saved) => visit.done(&page_of(id), &format!("Saved {}.", saved.definition.options.name)),
        Err(Error::Refused(clash)) if clash.code == Code::InvalidState => {
            let (form, current) = current_form(visit).await?;
            let changes = Changes::new(form.kind, &visit.form, &current);
            Form {
                values: changes.on_current_form(),
                refusal: changes.clash().or(Some(clash)),
                ..form
            }
            .show()
        }
        Err(error) => form.refused(error),
    }
}

pub async fn rotate_secret(visit: &Visit) -> Result {
    let (id, actor) = (id_of(visit)?, visit.key.actor());
    let rotated = visit.once(async |transaction| {
        destinations::rotate_secret(transaction, &actor, visit.kinds(), id).await
    });
    show_secret(visit, &rotated.await?, true)
}

/// A secret goes in the answer to the form itself, and so in no URL and no cookie.
fn show_secret(visit: &Visit, destination: &Destination, rotated: bool) -> Result {
    let (id, name) = (destination.id, &destination.definition.options.name);
    match &destination.secret {
        Some(secret) => visit.show(&Secret { visit, id, name, secret, rotated }),
        // The form was sent again, after a later rotation.
        None if rotated => visit.done(&page_of(id), "That secret has since been replaced."),
        None => visit.done(&page_of(id), &format!("Created {name}.")),
    }
}
