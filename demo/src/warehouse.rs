//! The sample receiver. It verifies signatures, drops repeats and ships what is paid for.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use actix_web::error::{ErrorBadGateway, ErrorBadRequest, ErrorUnauthorized};
use actix_web::web::{Bytes, Data, Json};
use actix_web::{HttpRequest, HttpResponse};
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderName};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::Demo;
use crate::client::Client;
use crate::recent::Recent;

pub const WEBHOOK_PATH: &str = "/demo/warehouse/webhooks";

#[derive(Default)]
pub struct Warehouse {
    down: AtomicBool,
    seen: Mutex<HashSet<Uuid>>,
    pub calls: Recent<Call>,
}

#[derive(Clone, Serialize)]
pub struct Call {
    #[serde(flatten)]
    event: Event,
    reaction: Reaction,
}

#[derive(Clone, Serialize, Deserialize)]
struct Event {
    id: Uuid,
    r#type: String,
    key: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Reaction {
    Accepted,
    Repeat,
    Down,
}

#[derive(Deserialize)]
pub struct Switch {
    down: bool,
}

impl Warehouse {
    pub fn is_down(&self) -> bool {
        self.down.load(Ordering::Relaxed)
    }

    async fn react(&self, event: &Event, backend: &Client) -> reqwest::Result<Reaction> {
        if self.is_down() {
            return Ok(Reaction::Down);
        }
        let mut seen = self.seen.lock().await;
        if seen.contains(&event.id) {
            return Ok(Reaction::Repeat);
        }
        if let ("order.confirmed", Some(order)) = (&*event.r#type, event.order()) {
            let path = format!("/v1/orders/{order}/fulfill");
            let answer = backend.send(Method::POST, &path, json!({})).await?;
            // A refusal is final: the order has been cancelled since, and there is nothing to ship.
            if answer.status().is_server_error() {
                answer.error_for_status()?;
            }
        }
        seen.insert(event.id);
        Ok(Reaction::Accepted)
    }
}

impl Event {
    fn order(&self) -> Option<Uuid> {
        self.key.as_ref()?.parse().ok()
    }
}

pub async fn receive(
    demo: Data<Demo>,
    request: HttpRequest,
    body: Bytes,
) -> actix_web::Result<HttpResponse> {
    let shop = demo.shop()?;
    shop.warehouse_secret.verify(&body, &headers_of(&request)).map_err(ErrorUnauthorized)?;
    let event = serde_json::from_slice(&body).map_err(ErrorBadRequest)?;
    let reaction = demo.warehouse.react(&event, &shop.backend).await.map_err(ErrorBadGateway)?;
    demo.warehouse.calls.add(Call { event, reaction });
    Ok(match reaction {
        Reaction::Down => HttpResponse::ServiceUnavailable().body("The warehouse is down."),
        Reaction::Accepted | Reaction::Repeat => HttpResponse::NoContent().finish(),
    })
}

pub async fn switch(demo: Data<Demo>, switch: Json<Switch>) -> HttpResponse {
    demo.warehouse.down.store(switch.down, Ordering::Relaxed);
    HttpResponse::NoContent().finish()
}

/// actix-web and standardwebhooks use different versions of the `http` crate.
fn headers_of(request: &HttpRequest) -> HeaderMap {
    let headers = request.headers().iter().filter_map(|(name, value)| {
        Some((name.as_str().parse::<HeaderName>().ok()?, value.as_bytes().try_into().ok()?))
    });
    headers.collect()
}
