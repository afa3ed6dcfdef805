//! Replaying and discarding: one delivery, or all that match once their count has been shown.

use askama::Template;
use chrono::{SubsecRound, Utc};
use outboxd_outbox::DeliveryId;
use outboxd_outbox::deliveries::{self, Action, DeliveryFilter};
use outboxd_shared::input::PastMoment;
use serde_json::json;

use crate::destinations::Names;
use crate::format::{Number, Time, plain};
use crate::web::{Pairs, Result, Visit};

#[derive(Template)]
#[template(path = "deliveries/ask.html")]
struct Ask<'a> {
    visit: &'a Visit,
    action: Action,
    count: i64,
    filter: Pairs,
    names: Names,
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
    visit
        .once(async |transaction| deliveries::change(transaction, &actor, action, id).await)
        .await?;
    visit.done(&format!("/console/deliveries/{id}"), &format!("{} {id}.", past_tense(action)))
}

pub async fn ask(visit: &Visit) -> Result {
    let action = visit.parameter("action", "page")?;
    let mut filter: DeliveryFilter = visit.filter().read()?;
    // The range must not move while the operator decides: ages become times, and now is its end.
    let now = Utc::now().trunc_subsecs(6);
    filter.until = Some(PastMoment(filter.until.map_or(now, |until| until.0.min(now))));
    let count = deliveries::count_matching(&visit.db, action, &filter).await?;
    let filter = json!(filter);
    let given = filter.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let filter = Pairs(given.map(|(name, value)| (name.clone(), plain(value))).collect());
    visit.show(&Ask { visit, action, count, filter, names: Names::load(visit).await? })
}

pub async fn change_all(visit: &Visit) -> Result {
    let (action, actor) = (visit.parameter("action", "page")?, visit.key.actor());
    let filter: DeliveryFilter = visit.form.without("csrf").without("nonce").read()?;
    let change =
        async || deliveries::change_matching(&visit.db, &actor, action, &filter, drop).await;
    let count = visit.around(change).await?;
    let notice = format!("{} {}.", past_tense(action), count.counted("delivery", "deliveries"));
    match filter.destination {
        Some(id) => visit.done(&format!("/console/destinations/{id}"), &notice),
        None => visit.done("/console", &notice),
    }
}
