//! A request that has passed its route's checks.

use std::rc::Rc;
use std::str::FromStr;

use actix_web::HttpRequest;
use actix_web::http::header::HeaderName;
use outboxd_access::audit::Actor;
use outboxd_outbox::destinations::Kinds;
use outboxd_shared::idempotency::{self, Key, KeySpace, Keyed};
use outboxd_shared::input::{self, Document};
use outboxd_shared::page::PageRequest;
use outboxd_shared::{Code, Problem, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::PgTransaction;

use crate::auth::Caller;
use crate::body::Body;
use crate::respond::Json;
use crate::state::State;

pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// What a route does with an `Idempotency-Key`.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyUse {
    Ignored,
    Honoured,
    Required,
}

pub struct Call {
    pub state: Rc<State>,
    /// The route's, such as `/v1/orders/{id}`.
    pub pattern: &'static str,
    pub key_use: KeyUse,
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

    pub fn kinds(&self) -> &Kinds {
        &self.state.process.kinds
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
        match (self.key_use, headers.next(), headers.next()) {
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
                    &[self.pattern.as_bytes(), parameter.as_bytes(), body.canonical()],
                )
                .map(Some)
            }
        }
    }

    /// Runs `work` in a transaction that also stores its answer under the key, if there is one.
    pub async fn once<T: Serialize>(
        &self,
        key: Option<Key>,
        work: impl AsyncFn(&mut PgTransaction<'_>) -> Result<T>,
    ) -> Result<Json<T>> {
        let once = async || idempotency::once(&self.state.db, key, &work).await;
        Ok(self.state.waiting_room.until_free(once).await?.into())
    }

    /// As `once`, for work that is more than one transaction.
    pub async fn around<T: Serialize>(
        &self,
        key: Option<Key>,
        work: impl AsyncFn() -> Result<T>,
    ) -> Result<Json<T>> {
        let around = async || idempotency::around(&self.state.db, key, work()).await;
        Ok(self.state.waiting_room.until_free(around).await?.into())
    }
}
