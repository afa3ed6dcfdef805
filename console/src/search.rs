//! One box for whatever id the operator has been handed.

use outboxd_outbox::DeliveryId;
use outboxd_outbox::events::{self, EventFilter};
use outboxd_shared::page::PageRequest;
use outboxd_shared::{Db, Error};
use outboxd_shop::email::Email;
use outboxd_shop::orders;
use uuid::Uuid;

use crate::web::{Pairs, Result, Visit, redirect};

pub async fn search(visit: &Visit) -> Result {
    Ok(redirect(&place_of(&visit.db, visit.query.get("q").trim()).await?))
}

async fn place_of(db: &Db, wanted: &str) -> Result<String> {
    if let Ok(id) = wanted.parse::<DeliveryId>() {
        return Ok(format!("/console/deliveries/{id}"));
    }
    if let Ok(id) = wanted.parse::<Uuid>() {
        match orders::get(db, id).await {
            Ok(_) => return Ok(format!("/console/orders/{id}")),
            Err(Error::Refused(_)) => {}
            Err(error) => return Err(error),
        }
        if any_event(db, EventFilter { id: Some(id), ..Default::default() }).await? {
            return Ok(format!("/console/events/{id}"));
        }
    }
    let by_key = EventFilter { key: wanted.parse().ok(), ..Default::default() };
    if wanted.parse::<Email>().is_ok() && !any_event(db, by_key).await? {
        return Ok(Pairs::default().with("email", wanted).link("/console/orders"));
    }
    Ok(Pairs::default().with("key", wanted).link("/console/deliveries"))
}

async fn any_event(db: &Db, filter: EventFilter) -> Result<bool> {
    Ok(!events::list(db, &filter, &PageRequest::new(1, None)).await?.data.is_empty())
}
