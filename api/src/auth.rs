//! Who is calling.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use actix_web::HttpRequest;
use actix_web::http::header::AUTHORIZATION;
use outboxd_shared::access::keys::{self, ApiKey, Role, TRUSTED_FOR};
use outboxd_shared::shop::{order, orders};
use outboxd_shared::{Code, Db, Result};
use tokio::time::Instant;
use uuid::Uuid;

#[derive(Clone)]
pub enum Caller {
    Key(Rc<ApiKey>),
    /// Whoever placed this order, by its token.
    Customer(Uuid),
}

impl Caller {
    pub fn is_public(&self) -> bool {
        !matches!(self, Self::Key(key) if key.role != Role::Storefront)
    }
}

/// Keys that were valid a moment ago. Only real keys get in, so it stays small.
pub struct KnownKeys {
    db: Db,
    known: RefCell<HashMap<String, (Rc<ApiKey>, Instant)>>,
}

impl KnownKeys {
    pub fn new(db: Db) -> Self {
        Self { db, known: RefCell::default() }
    }

    /// Strangers are looked up in `strangers`, where they cannot crowd out orders.
    pub async fn authenticate(&self, request: &HttpRequest, strangers: &Db) -> Result<Caller> {
        let header = request.headers().get(AUTHORIZATION).and_then(|header| header.to_str().ok());
        let token = header
            .and_then(|header| header.trim().split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let token = token
            .ok_or_else(|| {
                Code::Unauthorized.because("Send the header Authorization: Bearer KEY.")
            })?
            .1
            .trim();
        let caller = match order::named_by_token(token) {
            Some(id) => {
                orders::token_opens(strangers, id, token).await?.then_some(Caller::Customer(id))
            }
            None => self.key(token, strangers).await?.map(Caller::Key),
        };
        Ok(caller.ok_or_else(|| Code::Unauthorized.because("The key is unknown or revoked."))?)
    }

    async fn key(&self, token: &str, strangers: &Db) -> Result<Option<Rc<ApiKey>>> {
        let db = match self.known.borrow().get(token) {
            Some((key, checked_at)) if checked_at.elapsed() < TRUSTED_FOR => {
                return Ok(Some(key.clone()));
            }
            Some(_) => &self.db,
            None => strangers,
        };
        let checked_at = Instant::now();
        let key = keys::authenticate(db, token).await?.map(Rc::new);
        match &key {
            Some(key) => {
                self.known.borrow_mut().insert(token.to_owned(), (key.clone(), checked_at))
            }
            None => self.known.borrow_mut().remove(token),
        };
        Ok(key)
    }
}
