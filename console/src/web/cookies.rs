//! The console's two cookies.

use actix_web::cookie::{Cookie, SameSite};
use actix_web::http::header::ORIGIN;
use actix_web::{HttpRequest, HttpResponse};

pub const SESSION: &str = "outboxd_session";
/// What the last action did, until the next page has said so. In a URL, any link could forge it.
pub const NOTICE: &str = "outboxd_notice";

pub fn get(request: &HttpRequest, name: &str) -> Option<String> {
    Some(request.cookie(name)?.value().to_owned())
}

/// `None` removes the cookie.
pub fn set(request: &HttpRequest, response: &mut HttpResponse, name: &str, value: Option<&str>) {
    // A false claim of HTTPS only locks out whoever makes it, so any proxy is believed.
    let origin = request.headers().get(ORIGIN);
    let https = request.connection_info().scheme() == "https"
        || origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let mut cookie = Cookie::build(name, value.unwrap_or_default())
        .path(super::HOME)
        .http_only(true)
        // Not Strict, so that a link in an alert opens its page. No GET changes anything.
        .same_site(SameSite::Lax)
        .secure(https)
        .finish();
    if value.is_none() {
        cookie.make_removal();
    }
    response.add_cookie(&cookie).expect("values are base64");
}
