use std::process::ExitCode;

use anyhow::{Context, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use outboxd_outbox::DeliveryId;
use outboxd_outbox::deliveries::{self, Action, Change, DeliveryFilter, Shown, Tally};
use outboxd_shared::{Code, Db, Error, Problem};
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
    let report = |tally: Tally, text: String| {
        tally.note().into_iter().for_each(terminal::note);
        args.format.print(&json!({ "count": tally.count }), |_| terminal::plain(&text))?;
        Ok(ExitCode::SUCCESS)
    };
    if !args.ids.is_empty() && args.dry_run {
        let count = count_named(db, action, &args.ids).await?;
        return report(
            Tally { count, left_out: 0 },
            format!("Would {action} {}.", counted(count, "")),
        );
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
    loop {
        let (tally, shown) = deliveries::count_to_ask(db, action, &filter).await?;
        let these = format!("{} of {place}", counted(tally.count, &format!("{state} ")));
        if args.dry_run || (tally.count == 0 && tally.left_out > 0) {
            let verb = if args.dry_run { format!("Would {action}") } else { past.into() };
            return report(tally, format!("{verb} {these}."));
        }
        if tally.count == 0 {
            return report(tally, "No delivery matches.".into());
        }
        let shown = (!args.yes).then_some(&shown);
        if shown.is_some() {
            let caution = if action == Action::Discard { " This cannot be undone." } else { "" };
            tally.note().into_iter().for_each(terminal::note);
            terminal::confirm(&format!("{verb} {these}?{caution}"))?;
        }
        match change_matching(db, action, &filter, shown, tally.count).await? {
            Ok(done) => {
                shown.and_then(|shown| shown.shortfall(done)).into_iter().for_each(terminal::note);
                return report(done, format!("{past} {}.", counted(done.count, "")));
            }
            Err(more) => terminal::note(format!("Nothing was changed. {more}")),
        }
    }
}

/// The inner error says that it would take more than was shown.
async fn change_matching(
    db: &Db,
    action: Action,
    filter: &DeliveryFilter,
    shown: Option<&Shown>,
    matching: i64,
) -> anyhow::Result<Result<Tally, Problem>> {
    let style = ProgressStyle::with_template("{bar:40} {human_pos} of {human_len}, {eta} left")?;
    let bar = ProgressBar::new(matching as u64).with_style(style);
    let advance = |count| bar.set_position(count as u64);
    let work = async {
        match deliveries::change_matching(db, &actor(), action, filter, shown, advance).await {
            Err(Error::Refused(more)) if more.code == Code::InvalidState => Ok(Err(more)),
            changed => Ok(Ok(changed?)),
        }
    };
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
    Ok(deliveries::count_named(db, action, ids).await?)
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
        let change = Change::plan(db, action, id).await.context(id)?;
        match db.transaction(async |transaction| change.make(transaction, &actor).await).await {
            Err(Error::Refused(problem)) => {
                terminal::note(format!("outboxd: {id}: {problem}"));
                exit = ExitCode::FAILURE;
            }
            changed => format.print(&changed.context(id)?, |delivery| {
                let now = format!("{id} is now {}", delivery.state);
                match change.followers {
                    0 => format!("{now}."),
                    later => format!(
                        "{now}. With the later events of its key, {} go again.",
                        counted(1 + later, "")
                    ),
                }
            })?,
        }
    }
    Ok(exit)
}
