//! An id, a log line and metrics for each request.

use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::header::{HeaderName, HeaderValue};
use actix_web::middleware::Next;
use metrics::{counter, histogram};
use tracing::Instrument;
use uuid::Uuid;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Logs the route's pattern and never the URL, whose query may hold an email address.
pub async fn observe(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let began = Instant::now();
    let is_plain = |id: &&str| {
        (1..=64).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_plain);
    let request_id = given.map_or_else(|| Uuid::new_v4().to_string(), str::to_owned);

    let mut response =
        next.call(request).instrument(tracing::info_span!("request", request_id)).await?;

    let route = response.request().match_pattern().unwrap_or_else(|| "other".into());
    let (method, status, took) =
        (response.request().method().as_str(), response.status().as_u16(), began.elapsed());
    if status >= 400 || !matches!(&*route, "/healthz" | "/readyz") {
        tracing::info!(
            request_id,
            method,
            route,
            status,
            duration_us = took.as_micros() as u64,
            "request"
        );
    }
    counter!("outboxd_http_requests_total", "route" => route.clone(), "status" => status.to_string()).increment(1);
    histogram!("outboxd_http_request_duration_seconds", "route" => route).record(took);
    response.headers_mut().insert(REQUEST_ID, HeaderValue::try_from(request_id)?);
    Ok(response)
}
