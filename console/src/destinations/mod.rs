//! Looking at destinations, and pausing and resuming them.

mod changes;
mod deletion;
mod edit;
mod fields;
mod names;
mod trial;

use askama::Template;
use outboxd_access::Right;
use outboxd_outbox::destinations::{self, Control, Destination, Profile, Unfinished};
use outboxd_outbox::stats::{self, DestinationStats};
use outboxd_shared::page::Page;
use serde_json::json;
use uuid::Uuid;

pub use deletion::delete;
pub use edit::{blank_form, create, filled_form, rotate_secret, update};
pub use names::Names;
pub use trial::{trial, trial_form};

use crate::format::{Number, Rate, Time};
use crate::health::{Activity, Standing, Totals, Trouble, worst_first};
use crate::web::{PAGE_ROWS, Pairs, Result, Visit};

#[derive(Template)]
#[template(path = "destinations/list.html")]
struct List<'a> {
    visit: &'a Visit,
    found: Page<DestinationStats>,
}

#[derive(Template)]
#[template(path = "destinations/show.html")]
struct Show<'a> {
    visit: &'a Visit,
    destination: &'a Destination,
    stats: &'a DestinationStats,
    unfinished: Unfinished,
    totals: Totals,
    troubles: Vec<Trouble<'a>>,
    activity: Activity,
    kind: &'static Profile,
    values: Pairs,
}

fn id_of(visit: &Visit) -> Result<Uuid> {
    visit.parameter("id", "destination")
}

fn page_of(id: Uuid) -> String {
    format!("/console/destinations/{id}")
}

pub async fn list(visit: &Visit) -> Result {
    let mut all = stats::stats(&visit.db, visit.kinds()).await?.destinations;
    let wanted = visit.query.get("name").trim().to_lowercase();
    all.retain(|one| one.name.to_lowercase().contains(&wanted));
    worst_first(&mut all);
    visit.show(&List { visit, found: visit.page_of(all, PAGE_ROWS.into()) })
}

pub async fn show(visit: &Visit) -> Result {
    let id = id_of(visit)?;
    let (unfinished, ref stats) = Unfinished::of(&visit.db, visit.kinds(), id).await?;
    let destination = &destinations::get(&visit.db, visit.kinds(), id).await?;
    let kind = visit.kinds().of(&stats.kind)?.profile();
    let troubled = Some(stats).filter(|stats| stats.is_troubled());
    visit.show(&Show {
        visit,
        destination,
        stats,
        unfinished,
        totals: Totals::of(std::slice::from_ref(stats)),
        troubles: Trouble::of_each(visit, troubled.as_slice(), usize::MAX).await?,
        activity: Activity::load(visit, Some(id)).await?,
        kind,
        values: fields::to_form(kind, &json!(destination)),
    })
}

pub async fn control(visit: &Visit) -> Result {
    let (id, control) = (id_of(visit)?, visit.parameter("control", "page")?);
    let actor = visit.key.actor();
    let changed = visit
        .once(async |transaction| {
            destinations::control(transaction, &actor, visit.kinds(), id, control).await
        })
        .await?;
    let name = changed.definition.options.name;
    let notice = match control {
        Control::Pause => format!("Paused {name}. It keeps collecting events."),
        Control::Resume => format!("Resumed {name}."),
        Control::RetryNow => format!("The waiting retries of {name} are due now."),
    };
    visit.done(visit.form.given("back").unwrap_or(&page_of(id)), &notice)
}
