use askama::Template;
use outboxd_access::Right;
use outboxd_shared::input;
use outboxd_shared::page::Page;
use outboxd_shop::products::{self, LedgerEntry, Product};

use crate::format::{Number, Time};
use crate::web::{Result, Visit};

#[derive(Template)]
#[template(path = "shop/products.html")]
struct List<'a> {
    visit: &'a Visit,
    products: Page<Product>,
}

#[derive(Template)]
#[template(path = "shop/ledger.html")]
struct Ledger<'a> {
    visit: &'a Visit,
    product: Product,
    entries: Page<LedgerEntry>,
}

pub async fn list(visit: &Visit) -> Result {
    visit.show(&List { visit, products: products::list(&visit.db, &visit.page()).await? })
}

/// The SKU is in the query, since it may be anything that a path cannot hold.
pub async fn ledger(visit: &Visit) -> Result {
    let sku = input::id(visit.query.get("sku"), "product")?;
    let product = products::get(&visit.db, &sku).await?;
    let entries = products::ledger(&visit.db, &sku, &visit.page()).await?;
    visit.show(&Ledger { visit, product, entries })
}
