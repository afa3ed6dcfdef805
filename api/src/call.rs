//! A request that has passed its route's checks, and the response that its answer becomes.

use std::rc::Rc;
use std::str::FromStr;

use actix_web::http::StatusCode;
use actix_web::http::header::{CACHE_CONTROL, HeaderName, RETRY_AFTER, WWW_AUTHENTICATE};
use actix_web::{HttpRequest, HttpResponse};
use metrics::counter;
use outboxd_shared::access::audit::Actor;
use outboxd_shared::idempotency::{self, Answer, Key, KeySpace, Keyed};
use outboxd_shared::input::{self, Document};
use outboxd_shared::page::PageRequest;
use outboxd_shared::{Code, Problem, Result};
use serde::de::DeserializeOwned;
use sqlx::PgTransaction;

use crate::auth::Caller;
use crate::body::Body;
use crate::route::{KeyUse, Route};
use crate::state::State;

pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
pub const IDEMPOTENT_REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");

pub struct Call {
    pub state: Rc<State>,
    pub route: Rc<Route>,
    pub caller: Caller,
    pub request: HttpRequest,
    pub body: Body,
}

impl Call {
    pub fn actor(&self) -> Actor {
        match &self.caller {
            Caller::Key(key) => key.actor(),
            Caller::Customer(order) => Actor(format!("the customer of order {order}")),
        }
    }

    /// The path's one parameter, decoded.
    pub fn parameter(&self) -> String {
        self.request.match_info().load().unwrap_or_default()
    }

    pub fn id<T: FromStr>(&self, what: &str) -> Result<T, Problem> {
        input::id(&self.parameter(), what)
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        input::from_pairs(&self.query_pairs().collect::<Vec<_>>())
    }

    pub fn list_query<Filter: DeserializeOwned>(&self) -> Result<(Filter, PageRequest), Problem> {
        let (page, filter): (Vec<_>, Vec<_>) =
            self.query_pairs().partition(|(name, _)| name == "limit" || name == "cursor");
        Ok((input::from_pairs(&filter)?, input::from_pairs(&page)?))
    }

    fn query_pairs(&self) -> impl Iterator<Item = (String, String)> {
        url::form_urlencoded::parse(self.request.query_string().as_bytes()).into_owned()
    }

    /// The body, and the `Idempotency-Key` that goes with it.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Keyed<T>, Problem> {
        let document = Document::parse(&self.body.bytes)?;
        Ok(Keyed { key: self.key(&document)?, request: document.read()? })
    }

    fn key(&self, body: &Document) -> Result<Option<Key>, Problem> {
        let mut headers = self.request.headers().get_all(IDEMPOTENCY_KEY);
        match (self.route.key_use, headers.next(), headers.next()) {
            (KeyUse::Ignored, ..) | (KeyUse::Honoured, None, _) => Ok(None),
            (KeyUse::Required, None, _) => Err(Code::IdempotencyKeyMissing.because(
                "Send a new random key with each new request, and the same one with its retries.",
            )),
            (_, Some(_), Some(_)) => {
                Err(Code::IdempotencyKeyMalformed.because("Send the header once."))
            }
            (_, Some(header), None) => {
                let space =
                    if self.caller.is_public() { KeySpace::Storefront } else { KeySpace::Trusted };
                let parameter = self.parameter().to_lowercase();
                Key::new(
                    space,
                    header.as_bytes(),
                    &[self.route.path.as_bytes(), parameter.as_bytes(), body.canonical()],
                )
                .map(Some)
            }
        }
    }

    /// Runs `work` in a transaction that also stores its answer under the key, if there is one.
    pub async fn once(
        &self,
        key: Option<Key>,
        work: impl AsyncFn(&mut PgTransaction<'_>) -> Result<Answer>,
    ) -> Result<Answer> {
        self.state
            .waiting_room
            .until_answered(async || idempotency::once(&self.state.db, key, &work).await)
            .await
    }

    /// As `once`, for work that is more than one transaction.
    pub async fn around(
        &self,
        key: Option<Key>,
        work: impl AsyncFn() -> Result<Answer>,
    ) -> Result<Answer> {
        self.state
            .waiting_room
            .until_answered(async || idempotency::around(&self.state.db, key, work()).await)
            .await
    }
}

pub fn respond(result: Result<Answer>) -> HttpResponse {
    let answer = result.unwrap_or_else(|error| error.report().into());
    let mut response = HttpResponse::build(
        StatusCode::from_u16(answer.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
    );
    response.insert_header((CACHE_CONTROL, "no-store"));
    if answer.replayed {
        counter!("outboxd_idempotent_replays_total").increment(1);
        response.insert_header((IDEMPOTENT_REPLAYED, "true"));
    }
    if let Some(wait) = answer.retry_after {
        response.insert_header((RETRY_AFTER, wait.as_secs_f64().ceil() as u64));
    }
    match answer.status {
        204 => return response.finish(),
        401 => response.insert_header((WWW_AUTHENTICATE, "Bearer")),
        _ => &mut response,
    };
    response
        .content_type(if answer.status < 400 {
            "application/json"
        } else {
            "application/problem+json"
        })
        .body(answer.body)
}
