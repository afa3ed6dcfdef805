//! One route: its handler, who may call it, and what the API description says of it. Routing, the check
//! of roles and the description all come from this one declaration.

use std::rc::Rc;

use actix_web::HttpRequest;
use actix_web::http::Method;
use actix_web::web::Payload;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use outboxd_shared::access::keys::Role;
use outboxd_shared::idempotency::Answer;
use outboxd_shared::{Code, Problem, Result};
use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};

use crate::auth::Caller;
use crate::body::Body;
use crate::call::Call;
use crate::state::State;

const USUAL_BODY_LIMIT: usize = 256 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum KeyUse {
    Ignored,
    Honoured,
    Required,
}

/// Adds a type and those that it uses to a list of schemas, and returns its name.
pub type Describe = fn(&mut Vec<(String, RefOr<Schema>)>) -> String;

pub fn describe<T: ToSchema>(schemas: &mut Vec<(String, RefOr<Schema>)>) -> String {
    T::schemas(schemas);
    schemas.push((T::name().into(), T::schema()));
    T::name().into()
}

type Handler = dyn Fn(Call) -> LocalBoxFuture<'static, Result<Answer>>;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    /// Beside admin, which may do everything.
    pub roles: &'static [Role],
    /// Whether the token of the order in the path is enough.
    pub takes_order_token: bool,
    pub key_use: KeyUse,
    pub body_limit: usize,
    pub body: Option<Describe>,
    pub query: Option<Describe>,
    pub statuses: &'static [u16],
    pub answer: Option<Describe>,
    pub is_list: bool,
    /// Beside those that any route of its shape can give.
    pub refusals: &'static [Code],
    handler: Box<Handler>,
}

impl Route {
    /// `line` is the method and the path.
    pub fn new<F>(
        line: &'static str,
        summary: &'static str,
        handler: impl Fn(Call) -> F + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Answer>> + 'static,
    {
        let (method, path) = line.split_once(' ').expect("a route is a method and a path");
        Self {
            method: method.parse().expect("a route starts with a method"),
            path,
            summary,
            roles: &[],
            takes_order_token: false,
            key_use: if method == "POST" { KeyUse::Honoured } else { KeyUse::Ignored },
            body_limit: USUAL_BODY_LIMIT,
            body: None,
            query: None,
            statuses: &[204],
            answer: None,
            is_list: false,
            refusals: &[],
            handler: Box::new(move |call| handler(call).boxed_local()),
        }
    }

    pub fn roles(self, roles: &'static [Role]) -> Self {
        Self { roles, ..self }
    }

    pub fn or_order_token(self) -> Self {
        Self { takes_order_token: true, ..self }
    }

    pub fn key_required(self) -> Self {
        Self { key_use: KeyUse::Required, ..self }
    }

    pub fn takes<T: ToSchema>(self) -> Self {
        Self { body: Some(describe::<T>), ..self }
    }

    pub fn up_to(self, body_limit: usize) -> Self {
        Self { body_limit, ..self }
    }

    pub fn query<Query: ToSchema>(self) -> Self {
        Self { query: Some(describe::<Query>), ..self }
    }

    pub fn gives<T: ToSchema>(self, statuses: &'static [u16]) -> Self {
        Self { statuses, answer: Some(describe::<T>), ..self }
    }

    pub fn lists<T: ToSchema>(self) -> Self {
        Self { is_list: true, ..self.gives::<T>(&[200]) }
    }

    pub fn refuses(self, refusals: &'static [Code]) -> Self {
        Self { refusals, ..self }
    }

    /// The role is checked before the body is read.
    pub async fn serve(
        self: Rc<Self>,
        state: Rc<State>,
        request: HttpRequest,
        payload: Payload,
    ) -> Result<Answer> {
        let caller = state.known_keys.authenticate(&request, &state.db).await?;
        self.admit(&caller, &request)?;
        self.check_query(request.query_string())?;
        let body = match self.reads_body() {
            true => state.process.body_budget.read(&request, payload, self.body_limit).await?,
            false => Body::default(),
        };
        (self.handler)(Call { state, route: self.clone(), caller, request, body }).await
    }

    /// Passing over `?dry_run=true` would do for real what was meant as a trial, and passing over `?email=`
    /// would list everybody's orders.
    fn check_query(&self, query: &str) -> Result<(), Problem> {
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            if self.query.is_none() && !self.is_list {
                return Err(Problem::invalid(name, "is not known: this route takes no query"));
            }
            if value.trim().is_empty() && name != "cursor" {
                return Err(Problem::invalid(name, "must not be empty"));
            }
        }
        Ok(())
    }

    pub fn reads_body(&self) -> bool {
        !matches!(self.method, Method::GET | Method::DELETE)
    }

    fn admit(&self, caller: &Caller, request: &HttpRequest) -> Result<(), Problem> {
        match caller {
            Caller::Key(key) if key.role == Role::Admin || self.roles.contains(&key.role) => Ok(()),
            Caller::Key(key) => Err(Code::Forbidden.because(format!(
                "This needs the role {}, and the key's is {}.",
                self.role_names(),
                key.role
            ))),
            Caller::Customer(order)
                if self.takes_order_token
                    && request.match_info().query("id").parse() == Ok(*order) =>
            {
                Ok(())
            }
            Caller::Customer(_) => {
                Err(Code::Forbidden.because("An order's token only reads and cancels that order."))
            }
        }
    }

    pub fn role_names(&self) -> String {
        self.roles
            .iter()
            .chain(&[Role::Admin])
            .map(|role| role.as_str())
            .collect::<Vec<_>>()
            .join(" or ")
    }
}
