//! The sample keys, products and destinations.

use std::net::SocketAddr;

use anyhow::Context;
use outboxd_access::audit::Actor;
use outboxd_access::{Role, keys};
use outboxd_shared::Db;
use reqwest::Method;
use serde_json::{Value, json};
use standardwebhooks::Webhook;

use crate::client::Client;
use crate::warehouse::WEBHOOK_PATH;

/// SKU, name, price and stock.
const PRODUCTS: [(&str, &str, i64, i64); 3] = [
    ("mug", "Stoneware mug", 1800, 40),
    ("tea", "Sencha, 100 g", 950, 100),
    ("teapot", "Iron teapot", 6400, 3),
];

const RECEIPT: &str = "\
Thank you, {{ data.customer.name or 'dear customer' }}.

{% for line in data.lines %}{{ line.quantity }} × {{ line.name }}: {{ line.total | money(data.currency) }}
{% endfor %}Paid: {{ data.total | money(data.currency) }}";

pub struct Shop {
    pub storefront_key: String,
    pub operator_key: String,
    pub backend: Client,
    pub warehouse_secret: Webhook,
}

impl Shop {
    pub async fn set_up(db: &Db, api: SocketAddr) -> anyhow::Result<Self> {
        let backend = Client::new(api, create_key(db, Role::Backend).await?)?;
        for (sku, name, price, stock) in PRODUCTS {
            let path = format!("/v1/products/{sku}");
            let product = json!({ "name": name, "price": price, "currency": "EUR" });
            backend.require(Method::PUT, &path, product).await?;
            let adjustment = json!({ "delta": stock, "reason": "opening stock" });
            backend.require(Method::POST, &format!("{path}/adjustments"), adjustment).await?;
        }

        let admin = Client::new(api, create_key(db, Role::Admin).await?)?;
        admin.require(Method::POST, "/v1/destinations", receipts()).await?;
        let warehouse = admin.require(Method::POST, "/v1/destinations", warehouse(api)).await?;
        let secret = warehouse["secret"].as_str().context("a webhook has a secret")?;
        Ok(Self {
            storefront_key: create_key(db, Role::Storefront).await?,
            operator_key: create_key(db, Role::Operator).await?,
            backend,
            warehouse_secret: Webhook::new(secret)?,
        })
    }
}

/// It gives up within seconds, where the default takes days, so that there is a failure to replay.
fn warehouse(api: SocketAddr) -> Value {
    json!({
        "name": "warehouse",
        "kind": "webhook",
        "url": format!("http://{api}{WEBHOOK_PATH}"),
        "event_types": ["order.*"],
        "retry": { "max_attempts": 3, "first_delay_ms": 500 },
    })
}

fn receipts() -> Value {
    json!({
        "name": "receipts",
        "kind": "email",
        "event_types": ["order.confirmed"],
        "from": "Tea shop <shop@example.com>",
        "to": "{{ data.customer.email }}",
        "subject": "Receipt for order {{ data.id[-6:] }}",
        "text": RECEIPT,
    })
}

async fn create_key(db: &Db, role: Role) -> anyhow::Result<String> {
    let name = format!("demo {role}").parse().map_err(anyhow::Error::msg)?;
    let actor = Actor("the demo".into());
    Ok(db
        .transaction(async |transaction| keys::create(transaction, &actor, &name, role).await)
        .await?)
}
