//! One request of someone who has logged in.

use std::str::FromStr;

use actix_web::HttpRequest;
use actix_web::web::Data;
use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use outboxd_access::Right;
use outboxd_access::keys::ApiKey;
use outboxd_outbox::destinations::Kinds;
use outboxd_shared::page::{Page, PageRequest};
use outboxd_shared::{Db, Problem, input};
use ring::hmac;
use uuid::Uuid;

use super::{Pairs, Result, cookies, html, redirect};

pub const PAGE_ROWS: u16 = 50;

pub struct Visit {
    pub request: HttpRequest,
    pub db: Db,
    pub key: ApiKey,
    pub session: String,
    pub query: Pairs,
    pub form: Pairs,
    /// Goes into this page's forms, so that one that is sent twice is known.
    pub nonce: Uuid,
}

impl Visit {
    pub(super) fn new(request: HttpRequest, db: Db, key: ApiKey, session: String) -> Self {
        let query = Pairs::parse(request.query_string().as_bytes());
        Self { request, db, key, session, query, form: Pairs::default(), nonce: Uuid::new_v4() }
    }

    pub fn may(&self, right: Right) -> bool {
        self.key.role.may(right)
    }

    pub fn kinds(&self) -> &Kinds {
        self.request.app_data::<Data<Kinds>>().expect("the application has kinds")
    }

    /// A parameter of the route. One that does not parse gets 404: there is no such `what`.
    pub fn parameter<T: FromStr>(&self, name: &str, what: &str) -> Result<T> {
        Ok(input::id(self.request.match_info().query(name), what)?)
    }

    /// The query, less the place in the list.
    pub fn filter(&self) -> Pairs {
        self.query.without("cursor")
    }

    pub fn page(&self) -> PageRequest {
        PageRequest::new(PAGE_ROWS, self.query.given("cursor").map(str::to_owned))
    }

    /// The wanted page of a list that is in memory.
    pub fn page_of<T>(&self, all: Vec<T>, rows: usize) -> Page<T> {
        let start: usize = self.query.get("cursor").parse().unwrap_or(0);
        let end = start.saturating_add(rows);
        let next_cursor = (end < all.len()).then(|| end.to_string());
        Page { data: all.into_iter().skip(start).take(rows).collect(), next_cursor }
    }

    pub fn here(&self) -> String {
        self.query.link(self.request.path())
    }

    /// This list with one parameter changed, from its start.
    pub fn here_with(&self, name: &str, value: impl ToString) -> String {
        self.filter().with(name, value).link(self.request.path())
    }

    /// The part of the console that this page is in: `deliveries`, or nothing for the overview.
    pub fn section(&self) -> &str {
        self.request.path().split('/').nth(2).unwrap_or_default()
    }

    pub fn csrf_token(&self) -> String {
        BASE64.encode(hmac::sign(&self.csrf_key(), b"csrf"))
    }

    pub(super) fn form_has_csrf_token(&self) -> bool {
        let token = BASE64.decode(self.form.get("csrf")).unwrap_or_default();
        hmac::verify(&self.csrf_key(), b"csrf", &token).is_ok()
    }

    fn csrf_key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, self.session.as_bytes())
    }

    pub fn notice(&self) -> Option<String> {
        String::from_utf8(BASE64.decode(cookies::get(&self.request, cookies::NOTICE)?).ok()?).ok()
    }

    pub fn show(&self, page: &impl Template) -> Result {
        self.show_form(page, None)
    }

    /// For a page that shows a refusal beside its form, and still answers with the refusal's status.
    pub fn show_form(&self, page: &impl Template, refusal: Option<&Problem>) -> Result {
        let mut response = html(refusal.map_or(200, |refusal| refusal.status), page);
        if self.notice().is_some() {
            cookies::set(&self.request, &mut response, cookies::NOTICE, None);
        }
        Ok(response)
    }

    /// Ends an action: goes to a page, which says what was done.
    pub fn done(&self, to: &str, notice: &str) -> Result {
        let mut response = redirect(to);
        cookies::set(&self.request, &mut response, cookies::NOTICE, Some(&BASE64.encode(notice)));
        Ok(response)
    }
}
