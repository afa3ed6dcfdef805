use std::process::ExitCode;
use std::time::Duration;

use outboxd_outbox::stats::{self, DestinationStats, Stats};
use outboxd_shared::input::setting;

use crate::connection::Connection;
use crate::output::Listing;
use crate::terminal::{self, or_dash, span};

#[derive(clap::Args)]
#[command(mut_arg("limit", |limit| limit.default_value("1000")))]
pub struct Args {
    /// Exit 1 on failed deliveries, a backlog older than --max-age, or no live worker
    #[arg(long)]
    check: bool,
    /// How long a delivery may wait
    #[arg(long, value_name = "DURATION", default_value = "10m", requires = "check", value_parser = setting::duration)]
    max_age: Duration,
    #[command(flatten)]
    listing: Listing,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<ExitCode> {
    let (db, kinds) = (connection.db().await?, outboxd_senders::for_reading());
    let mut stats = stats::page(&db, &kinds, args.listing.page()).await?;
    args.listing.print_page(&stats, stats.next_cursor.as_deref(), |stats| {
        let sections = [destinations(stats), reasons(stats), causes(stats), workers(stats)];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    })?;
    // The check is of every destination, whichever page is shown.
    if args.check && (stats.next_cursor.is_some() || args.listing.page().cursor.is_some()) {
        stats = stats::stats(&db, &kinds).await?;
    }
    let complaints = if args.check { complaints(&stats, args.max_age) } else { Vec::new() };
    complaints.iter().for_each(|complaint| terminal::note(format!("outboxd: {complaint}")));
    Ok(if complaints.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn complaints(stats: &Stats, max_age: Duration) -> Vec<String> {
    let mut complaints = Vec::new();
    if stats.workers.is_empty() {
        complaints.push("no worker is running".into());
    }
    for DestinationStats { name, failed, oldest_waiting_seconds, .. } in &stats.destinations {
        if *failed > 0 {
            complaints
                .push(format!("{name} has {}", super::deliveries::counted(*failed, "failed ")));
        }
        if let Some(age) = oldest_waiting_seconds.filter(|age| *age > max_age.as_secs() as i64) {
            complaints.push(format!("{name} has a delivery that has waited {}", span(age)));
        }
    }
    complaints
}

fn count(count: i64, is_estimate: bool) -> String {
    if is_estimate { format!("about {count}") } else { count.to_string() }
}

fn destinations(stats: &Stats) -> Option<String> {
    if stats.destinations.is_empty() {
        return Some(
            "There are no destinations. Add one with `outboxd destinations create`.".into(),
        );
    }
    let rows = stats.destinations.iter().map(|destination| {
        [
            destination.name.clone(),
            destination.health.to_string(),
            count(destination.backlog, destination.backlog_is_estimate),
            or_dash(destination.oldest_waiting_seconds.map(span)),
            format!("{:.1}/s", destination.delivered_per_second),
            or_dash(destination.seconds_to_drain.map(span)),
            count(destination.failed, destination.errors_are_estimates),
        ]
    });
    let header = ["DESTINATION", "HEALTH", "BACKLOG", "OLDEST", "RATE", "DRAINS IN", "FAILED"];
    Some(terminal::table(header, rows))
}

fn reasons(stats: &Stats) -> Option<String> {
    let reason = |destination: &DestinationStats| {
        let slowed = destination
            .slowed_to_per_second
            .map(|rate| format!("slowed to {rate:.1}/s, as the receiver asks"));
        Some([destination.name.clone(), destination.reason.clone().or(slowed)?])
    };
    let rows: Vec<_> = stats.destinations.iter().filter_map(reason).collect();
    (!rows.is_empty()).then(|| terminal::table(["HELD UP", "REASON"], rows))
}

fn causes(stats: &Stats) -> Option<String> {
    let rows = stats.destinations.iter().flat_map(|destination| {
        destination.top_errors.iter().map(|cause| {
            [
                destination.name.clone(),
                cause.error.clone(),
                or_dash(cause.status),
                count(cause.retrying, destination.errors_are_estimates),
                count(cause.failed, destination.errors_are_estimates),
            ]
        })
    });
    let rows: Vec<_> = rows.collect();
    let header = ["ERRORS AT", "LAST ERROR", "LAST STATUS", "RETRYING", "FAILED"];
    (!rows.is_empty()).then(|| terminal::table(header, rows))
}

fn workers(stats: &Stats) -> Option<String> {
    if stats.workers.is_empty() {
        return Some("No worker is running. Start `outboxd worker` or `outboxd serve`.".into());
    }
    let rows = stats.workers.iter().map(|worker| {
        let started = terminal::time(worker.started_at);
        [worker.name.clone(), worker.version.clone(), worker.kinds.join(", "), started]
    });
    Some(terminal::table(["WORKER", "VERSION", "SENDS", "STARTED"], rows))
}
