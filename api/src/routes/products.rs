use outboxd_shared::Code::{SkuConflict, StockOutOfRange};
use outboxd_shared::access::keys::Role::{Backend, Operator, Storefront};
use outboxd_shared::idempotency::{Answer, Keyed, Outcome};
use outboxd_shared::shop::adjust::{Adjusted, Adjustment, NewAdjustment};
use outboxd_shared::shop::products::{self, LedgerEntry, NewProduct, Product};
use outboxd_shared::{Problem, Result};

use super::Nothing;
use crate::call::Call;
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /v1/products", "List the catalogue", list)
            .roles(&[Storefront, Backend, Operator])
            .lists::<Product>(),
        Route::new("GET /v1/products/{sku}", "Get a product", get)
            .roles(&[Storefront, Backend, Operator])
            .gives::<Product>(&[200]),
        Route::new("PUT /v1/products/{sku}", "Create or replace a product", put)
            .roles(&[Backend])
            .takes::<NewProduct>()
            .gives::<Product>(&[200, 201])
            .refuses(&[SkuConflict]),
        Route::new("POST /v1/products/{sku}/adjustments", "Add or remove stock", adjust)
            .roles(&[Backend])
            .key_required()
            .takes::<NewAdjustment>()
            .gives::<Adjusted>(&[201])
            .refuses(&[StockOutOfRange]),
        Route::new(
            "GET /v1/products/{sku}/adjustments",
            "List a product's stock ledger, newest first",
            ledger,
        )
        .roles(&[Backend])
        .lists::<LedgerEntry>(),
    ]
}

fn shown_to(call: &Call, product: Product) -> Product {
    if call.caller.is_public() { product.public() } else { product }
}

async fn list(call: Call) -> Result<Answer> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(Answer::new(
        200,
        &products::list(&call.state.db, &page).await?.map(|product| shown_to(&call, product)),
    ))
}

async fn get(call: Call) -> Result<Answer> {
    Ok(Answer::new(
        200,
        &shown_to(&call, products::get(&call.state.db, &call.id("product")?).await?),
    ))
}

async fn put(call: Call) -> Result<Answer> {
    let sku =
        call.parameter().parse().map_err(|complaint: String| Problem::invalid("sku", complaint))?;
    let product = call.read()?.request;
    let put = async || {
        let (product, created) = products::put(&call.state.db, &sku, &product).await?;
        Ok(Outcome::Answered(Answer::new(if created { 201 } else { 200 }, &product)))
    };
    call.state.waiting_room.until_answered(put).await
}

async fn adjust(call: Call) -> Result<Answer> {
    let Keyed { key, request } = call.read()?;
    let request = Adjustment::new(call.id("product")?, request)?;
    call.state.adjustments.submit(&call.state.waiting_room, Keyed { key, request }).await
}

async fn ledger(call: Call) -> Result<Answer> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(Answer::new(200, &products::ledger(&call.state.db, &call.id("product")?, &page).await?))
}
