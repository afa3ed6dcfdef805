//! Events, those that reached no destination too.

use askama::Template;
use outboxd_outbox::deliveries::{self, Delivery, DeliveryFilter};
use outboxd_outbox::events::{self, Event, EventFilter};
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Error, Problem};

use crate::format::{Number, Time};
use crate::web::{Result, Visit};

#[derive(Template)]
#[template(path = "events/list.html")]
struct List<'a> {
    visit: &'a Visit,
    found: Result<Page<Event>, Problem>,
}

#[derive(Template)]
#[template(path = "events/show.html")]
struct Show<'a> {
    visit: &'a Visit,
    event: Event,
    deliveries: Page<Delivery>,
}

pub async fn list(visit: &Visit) -> Result {
    let found = async { events::list(&visit.db, &visit.filter().read()?, &visit.page()).await };
    let page = List { visit, found: found.await.map_err(Error::report) };
    visit.show_form(&page, page.found.as_ref().err())
}

pub async fn show(visit: &Visit) -> Result {
    let id = Some(visit.parameter("id", "event")?);
    let filter = EventFilter { id, ..Default::default() };
    let event = events::list(&visit.db, &filter, &PageRequest::default()).await?.data.pop();
    let event = event.ok_or_else(|| Problem::not_found("event"))?;
    let filter = DeliveryFilter { event: id, ..Default::default() };
    let deliveries = deliveries::list(&visit.db, &filter, &visit.page()).await?;
    visit.show(&Show { visit, event, deliveries })
}
