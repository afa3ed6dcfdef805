use askama::Template;
use outboxd_outbox::deliveries::{self, Delivery};
use outboxd_outbox::events::{self, Event};
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Error, Problem};
use outboxd_shop::order::{Order, OrderStatus};
use outboxd_shop::orders;

use crate::format::{Number, Time, indented};
use crate::web::{Pairs, Result, Visit};

const TIMELINE_EVENTS: u16 = 100;
const TIMELINE_DELIVERIES: u16 = 200;

#[derive(Template)]
#[template(path = "shop/orders.html")]
struct List<'a> {
    visit: &'a Visit,
    found: Result<Page<Order>, Problem>,
}

#[derive(Template)]
#[template(path = "shop/order.html")]
struct Show<'a> {
    visit: &'a Visit,
    order: Order,
    events: Page<Event>,
    deliveries: Page<Delivery>,
}

impl Show<'_> {
    fn deliveries_of(&self, event: &Event) -> Vec<&Delivery> {
        self.deliveries.data.iter().rev().filter(|one| one.event_id == event.id).collect()
    }

    fn attachments(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("Shipping address", self.order.shipping_address.as_ref()),
            ("Metadata", Some(&self.order.metadata)),
            ("Metadata from the customer", Some(&self.order.customer_metadata)),
        ];
        all.into_iter()
            .filter_map(|(title, object)| Some((title, serde_json::to_string(object?).ok()?)))
            .filter(|(_, json)| json != "{}")
            .map(|(title, json)| (title, indented(&json)))
            .collect()
    }
}

pub async fn list(visit: &Visit) -> Result {
    let found = async { orders::list(&visit.db, &visit.filter().read()?, &visit.page()).await };
    let page = List { visit, found: found.await.map_err(Error::report) };
    visit.show_form(&page, page.found.as_ref().err())
}

pub async fn show(visit: &Visit) -> Result {
    let (db, first) = (&visit.db, |rows| PageRequest::new(rows, None));
    let order = orders::get(db, visit.parameter("id", "order")?).await?;
    let by_key = Pairs::default().with("key", order.id);
    let events = events::list(db, &by_key.read()?, &first(TIMELINE_EVENTS)).await?;
    let deliveries = deliveries::list(db, &by_key.read()?, &first(TIMELINE_DELIVERIES)).await?;
    visit.show(&Show { visit, order, events, deliveries })
}
