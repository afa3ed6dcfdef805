//! Deleting a destination, and asking again if it has more to discard than was shown.

use askama::Template;
use outboxd_outbox::destinations::{self, Discard, Unfinished};
use outboxd_outbox::stats::DestinationStats;
use outboxd_shared::{Code, Error, Problem};

use super::id_of;
use crate::format::Number;
use crate::web::{Pairs, Result, Visit};

#[derive(Template)]
#[template(path = "destinations/delete.html")]
struct AskAgain<'a> {
    visit: &'a Visit,
    stats: DestinationStats,
    unfinished: Unfinished,
}

pub async fn delete(visit: &Visit) -> Result {
    let (id, actor, discard) = (id_of(visit)?, visit.key.actor(), agreed(&visit.form)?);
    let deleted = visit
        .once(async |transaction| destinations::delete(transaction, &actor, id, discard).await);
    match deleted.await {
        Ok(()) => {
            visit.done("/console/destinations", "Deleted the destination. Its history stays.")
        }
        Err(Error::Refused(refusal)) if refusal.code == Code::UnfinishedDeliveries => {
            let (unfinished, stats) = Unfinished::of(&visit.db, visit.kinds(), id).await?;
            visit.show_form(&AskAgain { visit, stats, unfinished }, Some(&refusal))
        }
        Err(error) => Err(error),
    }
}

fn agreed(form: &Pairs) -> Result<Discard, Problem> {
    let number = |name: &str| {
        let parse = |text: &str| text.parse().ok().filter(|&number: &i64| number >= 0);
        let invalid = || Problem::invalid(name, "must be a whole number: load the page again");
        form.given(name).map(|text| parse(text).ok_or_else(invalid)).transpose()
    };
    Ok(match number("newest")? {
        _ if form.get("discard") != "true" => Discard::Nothing,
        Some(newest) if form.get("arrivals") != "true" => {
            Discard::Shown(Unfinished { newest, count: number("count")? })
        }
        _ => Discard::All,
    })
}
