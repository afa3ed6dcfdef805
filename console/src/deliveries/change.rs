//! Replaying and discarding: one delivery, or all that match once their count has been shown.

use std::str::FromStr;

use askama::Template;
use outboxd_outbox::DeliveryId;
use outboxd_outbox::deliveries::{self, Action, Change, DeliveryFilter, Shown, Tally};
use outboxd_shared::input::PastMoment;
use outboxd_shared::{Code, Error, Problem};
use serde_json::json;

use crate::destinations::Names;
use crate::format::{Number, Time, plain};
use crate::web::{Pairs, Result, Visit};

#[derive(Template)]
#[template(path = "deliveries/ask.html")]
struct Ask<'a> {
    visit: &'a Visit,
    action: Action,
    tally: Tally,
    shown: Shown,
    filter: Pairs,
    names: Names,
    /// Why the question is being asked again.
    refusal: Option<Problem>,
}

impl Ask<'_> {
    fn describe(&self, field: &str, value: &str) -> (String, String) {
        match (field, value.parse::<PastMoment>()) {
            ("since" | "until", Ok(time)) => (format!("published {field}"), time.0.exact()),
            _ => (field.replace('_', " "), self.names.label(field, value)),
        }
    }
}

fn past_tense(action: Action) -> &'static str {
    match action {
        Action::Replay => "Replayed",
        Action::Discard => "Discarded",
    }
}

pub async fn change(visit: &Visit) -> Result {
    let id: DeliveryId = visit.parameter("id", "delivery")?;
    let (action, actor) = (visit.parameter("action", "page")?, visit.key.actor());
    let change = Change::plan(&visit.db, action, id).await?;
    let shown: Option<i64> = hidden(visit, "count")?;
    let changed = visit.once(async |transaction| {
        if shown.is_some_and(|shown| 1 + change.followers > shown) {
            let detail =
                "More events of its key would follow it than were shown. Load its page again.";
            return Err(Code::InvalidState.because(detail).into());
        }
        change.make(transaction, &actor).await
    });
    changed.await?;
    let followers = match change.followers {
        0 => String::new(),
        count => format!(", and {} of its key", count.counted("later event", "later events")),
    };
    visit.done(
        &format!("/console/deliveries/{id}"),
        &format!("{} {id}{followers}.", past_tense(action)),
    )
}

pub async fn ask(visit: &Visit) -> Result {
    question(visit, visit.parameter("action", "page")?, &visit.filter().read()?, None).await
}

pub async fn change_all(visit: &Visit) -> Result {
    let (action, actor) = (visit.parameter("action", "page")?, visit.key.actor());
    let filter = visit.form.without("csrf").without("nonce").without("shown").read()?;
    let shown: Option<Shown> = hidden(visit, "shown")?;
    let change = async || {
        deliveries::change_matching(&visit.db, &actor, action, &filter, shown.as_ref(), drop).await
    };
    let tally = match visit.around(change).await {
        Err(Error::Refused(refusal)) if refusal.code == Code::InvalidState => {
            return question(visit, action, &filter, Some(refusal)).await;
        }
        tally => tally?,
    };
    let done = format!("{} {}.", past_tense(action), tally.count.counted("delivery", "deliveries"));
    let notes = [Some(done), shown.and_then(|shown| shown.shortfall(tally)), tally.note()];
    let notice = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
    match filter.destination {
        Some(id) => visit.done(&format!("/console/destinations/{id}"), &notice),
        None => visit.done("/console", &notice),
    }
}

async fn question(
    visit: &Visit,
    action: Action,
    filter: &DeliveryFilter,
    refusal: Option<Problem>,
) -> Result {
    let (tally, shown) = deliveries::count_to_ask(&visit.db, action, filter).await?;
    // Ages become times, so that the range does not move while the operator decides.
    let filter = json!(filter);
    let given = filter.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let filter = Pairs(given.map(|(name, value)| (name.clone(), plain(value))).collect());
    let page =
        Ask { visit, action, tally, shown, filter, names: Names::load(visit).await?, refusal };
    visit.show_form(&page, page.refusal.as_ref())
}

/// What the form says that its page showed.
fn hidden<T: FromStr>(visit: &Visit, name: &str) -> Result<Option<T>, Problem> {
    let value = visit.form.given(name).map(str::parse).transpose();
    value.map_err(|_| Problem::invalid(name, "is not as its page gave it: load that again"))
}
