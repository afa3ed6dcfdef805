//! Stands in for a payment provider, and for the shop's handler of its callback.

use actix_web::HttpResponse;
use actix_web::error::ErrorBadGateway;
use actix_web::http::StatusCode;
use actix_web::web::{Data, Json};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use crate::Demo;

#[derive(Deserialize)]
pub struct Payment {
    order: Uuid,
    amount: i64,
}

/// Passes the API's answer on. A real handler would refund after a 409.
pub async fn pay(demo: Data<Demo>, payment: Json<Payment>) -> actix_web::Result<HttpResponse> {
    let path = format!("/v1/orders/{}/confirm", payment.order);
    let reference = format!("pay_{}", Uuid::new_v4().simple());
    let paid = json!({ "expected_total": payment.amount, "metadata": { "payment": reference } });
    let answer = demo.shop()?.backend.send(Method::POST, &path, paid).await;
    let answer = answer.map_err(ErrorBadGateway)?;
    let status = StatusCode::from_u16(answer.status().as_u16()).map_err(ErrorBadGateway)?;
    let kind = if status.is_success() { "application/json" } else { "application/problem+json" };
    let body = answer.bytes().await.map_err(ErrorBadGateway)?;
    Ok(HttpResponse::build(status).content_type(kind).body(body))
}
