//! What all pages share: the session, the checks on a form, and the ways to answer.

mod admission;
pub mod assets;
pub mod cookies;
mod once;
mod pairs;
mod visit;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{ContentType, LOCATION};
use actix_web::middleware::DefaultHeaders;
use askama::Template;

pub use admission::{action, page, refuse_other_sites};
pub use pairs::Pairs;
pub use visit::{PAGE_ROWS, Visit};

pub type Result<T = HttpResponse, E = outboxd_shared::Error> = std::result::Result<T, E>;

const HOME: &str = "/console";
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn security_headers() -> DefaultHeaders {
    DefaultHeaders::new()
        .add(("Content-Security-Policy", POLICY))
        .add(("X-Content-Type-Options", "nosniff"))
        .add(("Referrer-Policy", "same-origin"))
        .add(("Cache-Control", "no-store"))
}

pub fn html(status: u16, page: &impl Template) -> HttpResponse {
    HttpResponse::build(StatusCode::from_u16(status).expect("statuses come from `Code`"))
        .insert_header(ContentType::html())
        .body(page.render().expect("rendering to a string cannot fail"))
}

/// `to` may come from a form, so anything outside the console leads to the overview.
pub fn redirect(to: &str) -> HttpResponse {
    let inside = to.starts_with(HOME) && to.bytes().all(|byte| byte.is_ascii_graphic());
    HttpResponse::SeeOther().insert_header((LOCATION, if inside { to } else { HOME })).finish()
}
