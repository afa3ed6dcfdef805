//! The catalogue.

use chrono::{DateTime, Utc};
use outboxd_shared::{bounded, checked_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::locking::begin;
use outboxd_shared::input::label;
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Code, Db, Problem, Result};

checked_text! {
    /// A product's code. Letter case does not matter.
    Sku: 128, label,
    /// What customers see.
    ProductName: 300, label,
    /// An ISO 4217 code, such as EUR.
    Currency: 3 { "pattern": "^[A-Za-z]{3}$" }, |text| match iso_currency::Currency::from_code(&text.trim().to_ascii_uppercase()) {
        Some(currency) => Ok(currency.code().to_owned()),
        None => Err("must be an ISO 4217 code, such as EUR".into()),
    },
}

bounded! {
    /// Whole minor units, such as cents.
    Price: 0..=i64::MAX
}

impl Sku {
    pub(crate) fn folded(&self) -> String {
        self.to_lowercase()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewProduct {
    name: ProductName,
    price: Price,
    currency: Currency,
}

#[derive(Serialize, JsonSchema)]
pub struct Product {
    pub sku: String,
    pub name: String,
    pub price: i64,
    pub currency: String,
    pub available: i64,
    /// Not shown to the storefront role.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "i64")]
    pub on_hand: Option<i64>,
    /// Not shown to the storefront role.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "i64")]
    pub reserved: Option<i64>,
}

impl Product {
    pub fn public(self) -> Self {
        Self { on_hand: None, reserved: None, ..self }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LedgerEntry {
    /// The change of `on_hand`.
    pub delta: i64,
    pub reserved_delta: i64,
    /// An adjustment's own, or `reserved`, `released` or `fulfilled` for an order.
    pub reason: String,
    pub order_id: Option<Uuid>,
    pub created_at: DateTime<Utc>,
}

/// Creates or replaces a product, leaving its stock alone. Says whether it is new.
pub async fn put(db: &Db, sku: &Sku, product: &NewProduct) -> Result<(Product, bool)> {
    db.run(async |connection| {
        let mut transaction = begin(connection).await?;
        // Reading ignores letter case, but this does not: `mug` may be meant as a second product, and must not
        // overwrite `MUG`.
        let created = sqlx::query_scalar!(
            r#"INSERT INTO outbox_shop.products AS p (sku, folded_sku, name, price, currency) VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (folded_sku) DO UPDATE SET name = $3, price = $4, currency = $5 WHERE p.sku = $1
               RETURNING xmax = 0 AS "created!""#,
            &**sku,
            sku.folded(),
            &*product.name,
            product.price.get(),
            &*product.currency,
        )
        .fetch_optional(&mut *transaction)
        .await?;
        let stored = load(&mut transaction, sku).await?;
        transaction.commit().await?;
        let conflict = || Code::SkuConflict.because(format!("This product exists as {}. Use that spelling.", stored.sku)).at("sku");
        let created = created.ok_or_else(conflict)?;
        Ok((stored, created))
    })
    .await
}

pub async fn get(db: &Db, sku: &Sku) -> Result<Product> {
    db.run(async |connection| load(connection, sku).await).await
}

/// In order of SKU.
pub async fn list(db: &Db, page: &PageRequest) -> Result<Page<Product>> {
    // The page starts just after the cursor. A space is the lowest character that a SKU can hold.
    let from = page.after::<String>()?.map(|cursor| cursor + " ").unwrap_or_default();
    let products = db
        .run(async |connection| starting_at(connection, &from, page.rows_to_fetch()).await)
        .await?;
    Ok(page.page(products, |product| product.sku.to_lowercase()))
}

async fn load(connection: &mut PgConnection, sku: &Sku) -> Result<Product> {
    let product = starting_at(connection, &sku.folded(), 1).await?.pop();
    Ok(product
        .filter(|product| product.sku.to_lowercase() == sku.folded())
        .ok_or_else(|| Problem::not_found("product"))?)
}

async fn starting_at(
    connection: &mut PgConnection,
    folded_sku: &str,
    limit: i64,
) -> Result<Vec<Product>> {
    let products = sqlx::query_as!(
        Product,
        r#"SELECT sku, name, price, currency, on_hand - reserved AS "available!", on_hand AS "on_hand?", reserved AS "reserved?"
           FROM outbox_shop.products WHERE folded_sku >= $1 ORDER BY folded_sku LIMIT $2"#,
        folded_sku,
        limit,
    );
    Ok(products.fetch_all(connection).await?)
}

/// Newest first.
pub async fn ledger(db: &Db, sku: &Sku, page: &PageRequest) -> Result<Page<LedgerEntry>> {
    let rows = sqlx::query!(
        "SELECT id, on_hand_delta, reserved_delta, reason, order_id, created_at FROM outbox_shop.ledger
         WHERE product = (SELECT id FROM outbox_shop.products WHERE folded_sku = $1) AND id < $2
         ORDER BY id DESC LIMIT $3",
        sku.folded(),
        page.after()?.unwrap_or(i64::MAX),
        page.rows_to_fetch(),
    );
    let rows = db
        .run(async |connection| {
            load(connection, sku).await?;
            Ok(rows.fetch_all(connection).await?)
        })
        .await?;
    Ok(page.page(rows, |row| row.id.to_string()).map(|row| LedgerEntry {
        delta: row.on_hand_delta,
        reserved_delta: row.reserved_delta,
        reason: row.reason,
        order_id: row.order_id,
        created_at: row.created_at,
    }))
}
