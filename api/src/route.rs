//! One route: its handler, who may call it, and what the API description says of it. Routing, the check
//! of rights and the description all come from this one declaration.

use std::rc::Rc;

use actix_web::http::Method;
use actix_web::web::Payload;
use actix_web::{HttpRequest, HttpResponse};
use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use outboxd_access::{Right, Role};
use outboxd_shared::page::PageRequest;
use outboxd_shared::{Code, Problem, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::auth::Caller;
use crate::body::Body;
use crate::call::{Call, KeyUse};
use crate::respond::Json;
use crate::state::State;

const USUAL_BODY_LIMIT: usize = 256 * 1024;

/// A type's schema, or a reference to it.
pub type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

/// Takes the status of a success too.
type Handler = dyn Fn(Call, u16) -> LocalBoxFuture<'static, Result<HttpResponse>>;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub right: Right,
    /// Whether the token of the order in the path will do in place of the right.
    pub takes_order_token: bool,
    pub key_use: KeyUse,
    pub body_limit: usize,
    /// The first is the usual one.
    pub statuses: &'static [u16],
    pub queries: Vec<SchemaOf>,
    pub answer: SchemaOf,
    pub about: About,
    handler: Box<Handler>,
}

/// What only the description needs.
#[derive(Default)]
pub struct About {
    /// What generated clients call it.
    pub id: &'static str,
    pub summary: &'static str,
    pub details: &'static str,
    pub body: Option<SchemaOf>,
    /// Each with its title.
    pub body_examples: Vec<(&'static str, Value)>,
    /// Of an answer that has a body.
    pub answer_example: Option<Value>,
    /// Beside those that any route of its shape can give.
    pub refusals: &'static [Code],
}

impl Route {
    /// `line` is the method and the path.
    pub fn new<T, F>(
        line: &'static str,
        right: Right,
        handler: impl Fn(Call) -> F + 'static,
    ) -> Self
    where
        T: JsonSchema,
        F: Future<Output = Result<Json<T>>> + 'static,
    {
        let (method, path) = line.split_once(' ').expect("a route is a method and a path");
        Self {
            method: method.parse().expect("a route starts with a method"),
            path,
            right,
            takes_order_token: false,
            key_use: if method == "POST" { KeyUse::Honoured } else { KeyUse::Ignored },
            body_limit: USUAL_BODY_LIMIT,
            statuses: &[200],
            queries: Vec::new(),
            answer: SchemaGenerator::subschema_for::<T>,
            about: About::default(),
            handler: Box::new(move |call, status| {
                handler(call).map_ok(move |answer| answer.respond(status)).boxed_local()
            }),
        }
    }

    pub fn named(mut self, id: &'static str, summary: &'static str) -> Self {
        (self.about.id, self.about.summary) = (id, summary);
        self
    }

    pub fn details(mut self, details: &'static str) -> Self {
        self.about.details = details;
        self
    }

    pub fn or_order_token(self) -> Self {
        Self { takes_order_token: true, ..self }
    }

    pub fn key_required(self) -> Self {
        Self { key_use: KeyUse::Required, ..self }
    }

    pub fn takes<T: JsonSchema>(self, example: Value) -> Self {
        self.takes_any_of::<T>([("Example", example)])
    }

    pub fn takes_any_of<T: JsonSchema>(
        mut self,
        examples: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> Self {
        self.about.body = Some(SchemaGenerator::subschema_for::<T>);
        self.about.body_examples.extend(examples);
        self
    }

    pub fn up_to(self, body_limit: usize) -> Self {
        Self { body_limit, ..self }
    }

    pub fn query<Query: JsonSchema>(mut self) -> Self {
        self.queries.push(Query::json_schema);
        self
    }

    pub fn statuses(self, statuses: &'static [u16]) -> Self {
        Self { statuses, ..self }
    }

    pub fn gives(mut self, example: Value) -> Self {
        self.about.answer_example = Some(example);
        self
    }

    pub fn lists(self, example: Value) -> Self {
        self.query::<PageRequest>().gives(json!({ "data": [example], "next_cursor": null }))
    }

    pub fn refuses(mut self, refusals: &'static [Code]) -> Self {
        self.about.refusals = refusals;
        self
    }

    /// The right is checked before the body is read.
    pub async fn serve(
        self: Rc<Self>,
        state: Rc<State>,
        request: HttpRequest,
        payload: Payload,
    ) -> Result<HttpResponse> {
        let caller = state.known_keys.authenticate(&request, &state.db).await?;
        self.admit(&caller, &request)?;
        self.check_query(request.query_string())?;
        let body = match self.reads_body() {
            true => state.process.body_budget.read(&request, payload, self.body_limit).await?,
            false => Body::default(),
        };
        let call = Call { state, pattern: self.path, key_use: self.key_use, caller, request, body };
        (self.handler)(call, self.statuses[0]).await
    }

    /// Refuses a query where none is taken, and empty values. Ignoring `?dry_run=true` would do for real what
    /// was meant as a trial, and ignoring `?email=` would list everybody's orders.
    fn check_query(&self, query: &str) -> Result<(), Problem> {
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            if self.queries.is_empty() {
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
            Caller::Key(key) if key.role.may(self.right) => Ok(()),
            Caller::Key(key) => Err(Code::Forbidden.because(format!(
                "This needs the role {}, and the key's is {}.",
                Role::either(self.right.roles()),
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
}
