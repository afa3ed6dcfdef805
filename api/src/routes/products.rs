use outboxd_access::Right::{ManageProducts, ReadCatalogue};
use outboxd_shared::Code::{SkuConflict, StockOutOfRange};
use outboxd_shared::idempotency::Keyed;
use outboxd_shared::page::Page;
use outboxd_shared::{Problem, Result};
use outboxd_shop::adjust::{Adjusted, Adjustment, NewAdjustment};
use outboxd_shop::products::{self, LedgerEntry, NewProduct, Product};
use schemars::json_schema;
use serde_json::json;

use super::Nothing;
use super::examples::{TIME, with};
use crate::call::Call;
use crate::respond::Json;
use crate::route::Route;
use crate::topic::{Parameter, Topic};

pub fn topic() -> Topic {
    let new_product = json!({ "name": "Enamel mug", "price": 1250, "currency": "EUR" });
    let product = with(
        new_product.clone(),
        json!({ "sku": "mug", "available": 8, "on_hand": 10, "reserved": 2 }),
    );
    let adjustment = json!({ "delta": 10, "reason": "Delivery 2027-014" });
    let entry = with(
        adjustment.clone(),
        json!({ "reserved_delta": 0, "order_id": null, "created_at": TIME }),
    );
    let routes = vec![
        Route::new("GET /v1/products", ReadCatalogue, list)
            .named("listProducts", "List the catalogue")
            .details("In order of SKU.")
            .lists(product.clone()),
        Route::new("GET /v1/products/{sku}", ReadCatalogue, get)
            .named("getProduct", "Get a product")
            .gives(product.clone()),
        Route::new("PUT /v1/products/{sku}", ManageProducts, put)
            .named("putProduct", "Create or replace a product")
            .details("Leaves its stock alone. A new product has none.")
            .takes::<NewProduct>(new_product)
            .statuses(&[200, 201])
            .gives(product)
            .refuses(&[SkuConflict]),
        Route::new("POST /v1/products/{sku}/adjustments", ManageProducts, adjust)
            .named("adjustStock", "Add or remove stock")
            .key_required()
            .takes::<NewAdjustment>(adjustment)
            .statuses(&[201])
            .gives(with(entry.clone(), json!({ "on_hand": 10, "reserved": 0, "available": 10 })))
            .refuses(&[StockOutOfRange]),
        Route::new("GET /v1/products/{sku}/adjustments", ManageProducts, ledger)
            .named("listLedger", "List a product's stock ledger, newest first")
            .lists(entry),
    ];
    let schema = json_schema!({ "type": "string", "minLength": 1, "maxLength": 128 });
    let parameter =
        Some(Parameter { about: "The product's code, percent-encoded.", schema, example: "mug" });
    Topic {
        name: "products",
        about: "The catalogue and its stock.",
        parameter,
        routes,
        events: vec![],
    }
}

fn shown_to(call: &Call, product: Product) -> Product {
    if call.caller.is_public() { product.public() } else { product }
}

async fn list(call: Call) -> Result<Json<Page<Product>>> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(products::list(&call.state.db, &page).await?.map(|product| shown_to(&call, product)).into())
}

async fn get(call: Call) -> Result<Json<Product>> {
    Ok(shown_to(&call, products::get(&call.state.db, &call.id("product")?).await?).into())
}

async fn put(call: Call) -> Result<Json<Product>> {
    let sku =
        call.parameter().parse().map_err(|complaint: String| Problem::invalid("sku", complaint))?;
    let product = call.read()?.request;
    let put = async || products::put(&call.state.db, &sku, &product).await;
    let (product, created) = call.state.waiting_room.until_free(put).await?;
    Ok(Json::from(product).with_status(if created { 201 } else { 200 }))
}

async fn adjust(call: Call) -> Result<Json<Adjusted>> {
    let Keyed { key, request } = call.read()?;
    let request = Adjustment::new(call.id("product")?, request)?;
    Ok(call
        .state
        .adjustments
        .submit(&call.state.waiting_room, Keyed { key, request })
        .await?
        .into())
}

async fn ledger(call: Call) -> Result<Json<Page<LedgerEntry>>> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(products::ledger(&call.state.db, &call.id("product")?, &page).await?.into())
}
