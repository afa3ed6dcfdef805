//! Finding deliveries, and looking into one.

mod change;

use askama::Template;
use outboxd_outbox::deliveries::{self, Action, Delivery, DeliveryDetail, DeliveryState};
use outboxd_outbox::stats::{self, DestinationStats};
use outboxd_shared::page::Page;
use outboxd_shared::{Error, Problem};

pub use change::{ask, change, change_all};

use crate::destinations::Names;
use crate::format::{Number, Time};
use crate::web::{Result, Visit};

#[derive(Template)]
#[template(path = "deliveries/list.html")]
struct List<'a> {
    visit: &'a Visit,
    names: Names,
    state: Option<DeliveryState>,
    found: Result<Page<Delivery>, Problem>,
}

#[derive(Template)]
#[template(path = "deliveries/show.html")]
struct Show<'a> {
    visit: &'a Visit,
    detail: &'a DeliveryDetail,
    delivery: &'a Delivery,
    /// The earlier delivery of its key that it waits for.
    ahead: Option<Delivery>,
    /// Its destination, if that is sending nothing or next to nothing.
    stopped: Option<DestinationStats>,
    /// If it is delivered: how many deliveries a replay would send, or why it cannot be replayed.
    resent: Option<Result<i64, Problem>>,
}

fn allows(action: Action, state: Option<DeliveryState>) -> bool {
    state.is_some_and(|state| action.states().contains(&state))
}

impl List<'_> {
    fn bulk_actions(&self) -> Vec<Action> {
        Action::ALL.iter().copied().filter(|&action| allows(action, self.state)).collect()
    }

    fn bulk_link(&self, action: &Action) -> String {
        self.visit.filter().link(&format!("/console/deliveries/{action}"))
    }
}

impl Show<'_> {
    fn has_followers(count: &i64) -> bool {
        *count > 1
    }

    fn can_replay(&self) -> bool {
        allows(Action::Replay, Some(self.delivery.state))
    }

    fn can_discard(&self) -> bool {
        allows(Action::Discard, Some(self.delivery.state))
    }
}

pub async fn list(visit: &Visit) -> Result {
    let found = async { deliveries::list(&visit.db, &visit.filter().read()?, &visit.page()).await };
    let page = List {
        visit,
        names: Names::load(visit).await?,
        state: visit.query.get("state").parse().ok(),
        found: found.await.map_err(Error::report),
    };
    visit.show_form(&page, page.found.as_ref().err())
}

pub async fn show(visit: &Visit) -> Result {
    let detail = deliveries::get(&visit.db, visit.parameter("id", "delivery")?).await?;
    let delivery = &detail.delivery;
    let mut page =
        Show { visit, detail: &detail, delivery, ahead: None, stopped: None, resent: None };
    if delivery.state == DeliveryState::Delivered {
        let count = deliveries::count_named(&visit.db, Action::Replay, &[delivery.id]).await;
        page.resent = Some(count.map_err(Error::report));
    }
    if let Some(id) = detail.held_by {
        page.ahead = Some(deliveries::get(&visit.db, id).await?.delivery);
    }
    if delivery.finished_at.is_none() {
        let stats = stats::of(&visit.db, visit.kinds(), delivery.destination_id).await?;
        page.stopped = stats.filter(|stats| stats.reason.is_some());
    }
    visit.show(&page)
}
