//! Sending a sample event, or only rendering it.

use askama::Template;
use outboxd_access::Right;
use outboxd_outbox::destinations::{self, Destination, Trial, TrialResult};
use outboxd_shared::{Error, Problem};
use outboxd_shop::SAMPLE_ORDER;
use serde_json::Value;
use serde_json::value::RawValue;

use super::id_of;
use crate::format::{indented, plain};
use crate::health::cause_label;
use crate::web::{Pairs, Result, Visit};

#[derive(Template)]
#[template(path = "destinations/test.html")]
struct Test<'a> {
    visit: &'a Visit,
    destination: Destination,
    outcome: Option<Result<Findings, Problem>>,
}

/// A `TrialResult`, in words.
struct Findings {
    success: bool,
    verdict: String,
    response: String,
    /// The parts of the message, such as its headers and its body.
    rendered: Vec<(String, String)>,
}

pub async fn trial_form(visit: &Visit) -> Result {
    let destination = destinations::get(&visit.db, visit.kinds(), id_of(visit)?).await?;
    visit.show(&Test { visit, destination, outcome: None })
}

pub async fn trial(visit: &Visit) -> Result {
    let destination = destinations::get(&visit.db, visit.kinds(), id_of(visit)?).await?;
    let result = visit.around(async || {
        let trial = read(&visit.form)?;
        destinations::trial(&visit.db, visit.kinds(), destination.id, &trial, SAMPLE_ORDER).await
    });
    let outcome = Some(result.await.map(Findings::of).map_err(Error::report));
    let page = Test { visit, destination, outcome };
    visit.show_form(&page, page.outcome.as_ref().and_then(|outcome| outcome.as_ref().err()))
}

fn read(form: &Pairs) -> Result<Trial, Problem> {
    let data = form.given("data").map(|data| RawValue::from_string(data.to_owned())).transpose();
    let data = data.map_err(|error| Problem::invalid("data", format!("must be JSON: {error}")))?;
    Ok(Trial { data, ..form.without("csrf").without("nonce").without("data").read()? })
}

impl Findings {
    fn of(result: TrialResult) -> Self {
        let success = result.success;
        let verdict = match (result.status, result.duration_ms) {
            (_, None) if success => "Rendered. Nothing was sent.".into(),
            (None, Some(took)) if success => format!("Accepted in {took} ms."),
            (Some(status), Some(took)) => {
                format!(
                    "{} with status {status} in {took} ms.",
                    if success { "Accepted" } else { "Refused" }
                )
            }
            _ => format!("{}.", cause_label(&result.error.unwrap_or_default())),
        };
        let parts = result.rendered.iter().filter_map(Value::as_object).flatten();
        let mut rendered: Vec<_> = parts
            .map(|(name, value)| match &**name {
                "body" | "headers" => (name.clone(), indented(&plain(value))),
                _ => (name.clone(), plain(value)),
            })
            .filter(|(_, text)| !matches!(&**text, "" | "{}"))
            .collect();
        rendered.sort_by_key(|(_, text)| text.lines().count());
        Self { success, verdict, response: result.response.unwrap_or_default(), rendered }
    }
}
