//! Who is calling.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use actix_web::HttpRequest;
use actix_web::http::header::AUTHORIZATION;
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};
use outboxd_access::Role;
use outboxd_access::keys::{self, ApiKey, TRUSTED_FOR};
use outboxd_shared::{Code, Db, Result};
use outboxd_shop::{order, orders};
use tokio::task::spawn_local;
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

type Lookup = Shared<LocalBoxFuture<'static, Result<Option<Rc<ApiKey>>>>>;

/// Each key's latest lookup, and when it began. Requests share one that is still running, or a busy key
/// would cause thousands whenever its last one grows too old. Only real keys stay, so this remains small.
pub struct KnownKeys {
    db: Db,
    known: Rc<RefCell<HashMap<String, (Lookup, Instant)>>>,
}

impl KnownKeys {
    pub fn new(db: Db) -> Self {
        Self { db, known: Rc::default() }
    }

    /// A key that is not yet known, and an order's token, are looked up in the pool `strangers`. A flood of
    /// false ones then cannot delay the known keys, which have a connection of their own.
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
            None => self.lookup(token, strangers).await?.map(Caller::Key),
        };
        Ok(caller.ok_or_else(|| Code::Unauthorized.because("The key is unknown or revoked."))?)
    }

    fn lookup(&self, token: &str, strangers: &Db) -> Lookup {
        let db = match self.known.borrow().get(token) {
            Some((lookup, began)) if began.elapsed() < TRUSTED_FOR => return lookup.clone(),
            Some(_) => self.db.clone(),
            None => strangers.clone(),
        };
        let (known, wanted) = (self.known.clone(), token.to_owned());
        let lookup = async move {
            let key = keys::authenticate(&db, &wanted).await;
            if !matches!(key, Ok(Some(_))) {
                known.borrow_mut().remove(&wanted);
            }
            Ok(key?.map(Rc::new))
        };
        let lookup = lookup.boxed_local().shared();
        // It must end, and tidy up, even if every client that waits for it hangs up.
        spawn_local(lookup.clone());
        self.known.borrow_mut().insert(token.to_owned(), (lookup.clone(), Instant::now()));
        lookup
    }
}
