//! Sending a sample event, or only rendering it.

use askama::Template;
use outboxd_shared::Problem;
use outboxd_shared::destinations::{self, Destination, Trial};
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
    outcome: Option<Result<Outcome>>,
}

struct Outcome {
    success: bool,
    verdict: String,
    response: String,
    /// The parts of the request or the email.
    rendered: Vec<(String, String)>,
}

pub async fn trial_form(visit: &Visit) -> Result {
    let destination = destinations::get(&visit.db, id_of(visit)?).await?;
    visit.show(&Test { visit, destination, outcome: None })
}

pub async fn trial(visit: &Visit) -> Result {
    let destination = destinations::get(&visit.db, id_of(visit)?).await?;
    let result = visit.around(async || {
        let trial = read(&visit.form)?;
        destinations::trial(&visit.db, visit.transports(), destination.id, &trial).await
    });
    let outcome = Some(result.await.map(|result| Outcome::of(&result)));
    let page = Test { visit, destination, outcome };
    visit.show_form(&page, page.outcome.as_ref().and_then(|outcome| outcome.as_ref().err()))
}

fn read(form: &Pairs) -> std::result::Result<Trial, Problem> {
    let data = form.given("data").map(|data| RawValue::from_string(data.to_owned())).transpose();
    let data = data.map_err(|error| Problem::invalid("data", format!("must be JSON: {error}")))?;
    Ok(Trial { data, ..form.without("csrf").without("nonce").without("data").read()? })
}

impl Outcome {
    fn of(result: &Value) -> Self {
        let success = result["success"] == true;
        let (status, error, took) = (&result["status"], &result["error"], &result["duration_ms"]);
        let verdict = match (success, status.is_null()) {
            (true, _) if took.is_null() => "Rendered. Nothing was sent.".into(),
            (true, _) => format!("Accepted with status {status} in {took} ms."),
            (false, false) => format!("Refused with status {status} in {took} ms."),
            (false, true) => format!("{}.", cause_label(&plain(error))),
        };
        let parts = result["rendered"].as_object().into_iter().flatten();
        let mut rendered: Vec<_> = parts
            .map(|(name, value)| match &**name {
                "body" | "headers" => (name.clone(), indented(&plain(value))),
                _ => (name.clone(), plain(value)),
            })
            .filter(|(_, text)| !matches!(&**text, "" | "{}"))
            .collect();
        rendered.sort_by_key(|(_, text)| text.lines().count());
        Self { success, verdict, response: plain(&result["response"]), rendered }
    }
}
