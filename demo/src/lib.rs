//! The sample shop behind `serve --demo`: a page, and stand-ins for what surrounds a real shop.
//!
//! All of them reach outboxd as outsiders do, over HTTP and SMTP.

mod client;
mod inbox;
mod page;
mod payments;
mod recent;
mod shop;
mod warehouse;

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};

use actix_web::error::ErrorServiceUnavailable;
use actix_web::web::{self, Data, Json, ServiceConfig};
use outboxd_senders::SendingFlags;
use outboxd_shared::Db;
use serde_json::{Value, json};

use crate::inbox::Inbox;
use crate::shop::Shop;
use crate::warehouse::Warehouse;

#[derive(Clone)]
pub struct Demo {
    inbox: Inbox,
    warehouse: Arc<Warehouse>,
    shop: Arc<OnceLock<Shop>>,
}

impl Demo {
    pub async fn start() -> anyhow::Result<Self> {
        Ok(Self { inbox: Inbox::start().await?, warehouse: Arc::default(), shop: Arc::default() })
    }

    /// Sends all mail to the inbox, and lets webhooks reach the warehouse, which is at the API's address.
    pub fn redirect(&self, flags: &mut SendingFlags, api: IpAddr) {
        flags.email.smtp_url = Some(self.inbox.url().into());
        flags.webhook.allow_networks.push(api.into());
    }

    /// Sets the shop up through the API, which must be serving. Returns the page's URL.
    pub async fn open(&self, db: &Db, api: SocketAddr) -> anyhow::Result<String> {
        let shop = Shop::set_up(db, api).await?;
        self.shop.get_or_init(|| shop);
        Ok(format!("http://{api}{}", page::PATH))
    }

    pub fn pages(&self, config: &mut ServiceConfig) {
        config
            .app_data(Data::new(self.clone()))
            .route("/demo/state", web::get().to(state))
            .route("/demo/payments", web::post().to(payments::pay))
            .route(warehouse::WEBHOOK_PATH, web::post().to(warehouse::receive))
            .route("/demo/warehouse", web::put().to(warehouse::switch))
            .configure(page::files);
    }

    fn shop(&self) -> actix_web::Result<&Shop> {
        self.shop.get().ok_or_else(|| ErrorServiceUnavailable("The shop is being set up."))
    }
}

/// A real page gets a storefront key alone. This one also plays the operator of a throwaway database.
async fn state(demo: Data<Demo>) -> actix_web::Result<Json<Value>> {
    let shop = demo.shop()?;
    Ok(Json(json!({
        "storefront_key": shop.storefront_key,
        "operator_key": shop.operator_key,
        "warehouse_down": demo.warehouse.is_down(),
        "webhooks": demo.warehouse.calls.newest_first(),
        "mails": demo.inbox.mails.newest_first(),
    })))
}
