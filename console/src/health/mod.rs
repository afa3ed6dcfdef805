//! How things are going, and what is going wrong.

mod activity;
mod chart;
mod trouble;

use askama::Template;
use outboxd_access::Right;
use outboxd_outbox::stats::{self, DestinationStats, Stats};
use outboxd_outbox::workers::Worker;
use outboxd_shared::page::Page;

pub use activity::Activity;
pub use trouble::{Standing, Trouble, cause_label, worst_first};

use crate::format::{Number, Rate, Time};
use crate::web::{Result, Visit};

const TROUBLES_IN_OVERVIEW: usize = 3;
const DESTINATIONS_IN_OVERVIEW: usize = 12;
const TROUBLES_IN_A_PAGE: usize = 10;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    visit: &'a Visit,
    totals: Totals,
    troubles: Vec<Trouble<'a>>,
    troubled: usize,
    activity: Activity,
    worst: &'a [DestinationStats],
    destinations: usize,
    workers: Vec<Worker>,
}

#[derive(Template)]
#[template(path = "failures.html")]
struct Failures<'a> {
    visit: &'a Visit,
    troubles: Page<Trouble<'a>>,
    no_worker: bool,
}

pub struct Totals {
    pub backlog: i64,
    pub is_estimate: bool,
    pub oldest_waiting_seconds: Option<i64>,
    pub failed: i64,
    pub failed_is_estimate: bool,
    pub delivered_per_second: f64,
}

impl Totals {
    pub fn of(destinations: &[DestinationStats]) -> Self {
        let each = || destinations.iter();
        Self {
            backlog: each().map(|one| one.backlog).sum(),
            is_estimate: each().any(|one| one.backlog_is_estimate),
            oldest_waiting_seconds: each().filter_map(|one| one.oldest_waiting_seconds).max(),
            failed: each().map(|one| one.failed).sum(),
            failed_is_estimate: each().any(|one| one.errors_are_estimates),
            delivered_per_second: each().map(|one| one.delivered_per_second).sum(),
        }
    }
}

pub async fn overview(visit: &Visit) -> Result {
    let Stats { mut destinations, workers, .. } = stats::stats(&visit.db, visit.kinds()).await?;
    worst_first(&mut destinations);
    let troubled: Vec<_> = destinations.iter().filter(|one| one.is_troubled()).collect();
    let shown = &troubled[..troubled.len().min(TROUBLES_IN_OVERVIEW)];
    visit.show(&Overview {
        visit,
        totals: Totals::of(&destinations),
        troubles: Trouble::of_each(visit, shown, 1).await?,
        troubled: troubled.len(),
        activity: Activity::load(visit, None).await?,
        worst: &destinations[..destinations.len().min(DESTINATIONS_IN_OVERVIEW)],
        destinations: destinations.len(),
        workers,
    })
}

pub async fn failures(visit: &Visit) -> Result {
    let Stats { mut destinations, workers, .. } = stats::stats(&visit.db, visit.kinds()).await?;
    worst_first(&mut destinations);
    let troubled = destinations.iter().filter(|one| one.is_troubled()).collect();
    let Page { data, next_cursor } = visit.page_of(troubled, TROUBLES_IN_A_PAGE);
    let data = Trouble::of_each(visit, &data, usize::MAX).await?;
    let troubles = Page { data, next_cursor };
    visit.show(&Failures { visit, troubles, no_worker: workers.is_empty() })
}
