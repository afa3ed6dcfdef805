use std::process::ExitCode;

use anyhow::{Context, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use outboxd_outbox::DeliveryId;
use outboxd_outbox::deliveries::{self, Action, DeliveryFilter};
use outboxd_shared::{Db, Error};
use serde_json::json;

use super::counted;
use super::filter::Filter;
use crate::commands::actor;
use crate::output::Format;
use crate::{process, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Deliveries to change, in place of a filter
    #[arg(value_name = "ID", conflicts_with = "Filter")]
    ids: Vec<DeliveryId>,
    /// Only count
    #[arg(long)]
    dry_run: bool,
    /// Change all that match without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    filter: Filter,
}

pub async fn run(db: &Db, action: Action, args: Args) -> anyhow::Result<ExitCode> {
    let (verb, past) = match action {
        Action::Replay => ("Replay", "Replayed"),
        Action::Discard => ("Discard", "Discarded"),
    };
    let report = |count: i64, text: String| {
        args.format.print(&json!({ "count": count }), |_| terminal::plain(&text))?;
        Ok(ExitCode::SUCCESS)
    };
    if !args.ids.is_empty() && args.dry_run {
        let count = count_named(db, action, &args.ids).await?;
        return report(count, format!("Would {action} {}.", counted(count, "")));
    }
    if !args.ids.is_empty() {
        return change_named(db, action, &args.ids, &args.format).await;
    }

    let Some(state) = args.filter.state.filter(|state| action.states().contains(state)) else {
        let states: Vec<_> = action.states().iter().map(|state| state.as_str()).collect();
        bail!("{action} takes delivery ids, or a filter with --state {}", states.join(" or "));
    };
    let place = args.filter.destination.clone().unwrap_or("all destinations".into());
    let filter = args.filter.resolve(db).await?;
    let matching = deliveries::count_matching(db, action, &filter).await?;
    let these = format!("{} of {place}", counted(matching, &format!("{state} ")));
    if args.dry_run {
        return report(matching, format!("Would {action} {these}."));
    }
    if matching == 0 {
        return report(0, "No delivery matches.".into());
    }
    if !args.yes {
        let caution = if action == Action::Discard { " This cannot be undone." } else { "" };
        terminal::confirm(&format!("{verb} {these}?{caution}"))?;
    }
    let count = change_matching(db, action, &filter, matching).await?;
    report(count, format!("{past} {}.", counted(count, "")))
}

async fn change_matching(
    db: &Db,
    action: Action,
    filter: &DeliveryFilter,
    matching: i64,
) -> anyhow::Result<i64> {
    let style = ProgressStyle::with_template("{bar:40} {human_pos} of {human_len}, {eta} left")?;
    let bar = ProgressBar::new(matching as u64).with_style(style);
    let advance = |count| bar.set_position(count as u64);
    let work =
        async { Ok(deliveries::change_matching(db, &actor(), action, filter, advance).await?) };
    let changed = process::unless_interrupted(work).await;
    let done = counted(bar.position() as i64, "");
    bar.finish_and_clear();
    changed.map_err(|error| {
        anyhow!("{error:#} (after {done}): run the same command again for the rest")
    })
}

async fn count_named(db: &Db, action: Action, ids: &[DeliveryId]) -> anyhow::Result<i64> {
    for &id in ids {
        let state = deliveries::get(db, id).await.context(id)?.delivery.state;
        ensure!(action.states().contains(&state), "cannot {action} {id}: it is {state}");
    }
    Ok(ids.len() as i64)
}

/// As `rm` does, it goes on after a refusal and fails at the end.
async fn change_named(
    db: &Db,
    action: Action,
    ids: &[DeliveryId],
    format: &Format,
) -> anyhow::Result<ExitCode> {
    let (actor, mut exit) = (actor(), ExitCode::SUCCESS);
    for &id in ids {
        let change = db.transaction(async |transaction| {
            deliveries::change(transaction, &actor, action, id).await
        });
        match change.await {
            Err(Error::Refused(problem)) => {
                terminal::note(format!("outboxd: {id}: {problem}"));
                exit = ExitCode::FAILURE;
            }
            changed => format.print(&changed.context(id)?, |delivery| {
                format!("{id} is now {}.", delivery.state)
            })?,
        }
    }
    Ok(exit)
}
