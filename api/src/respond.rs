//! From a use case's result to an HTTP response.

use std::marker::PhantomData;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::http::header::{CACHE_CONTROL, HeaderName, RETRY_AFTER, WWW_AUTHENTICATE};
use metrics::counter;
use outboxd_shared::Error;
use outboxd_shared::idempotency::Answer;
use serde::Serialize;

pub const IDEMPOTENT_REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");

/// A `T`, as it is sent. A handler's `T` is also what the API description says that it answers.
pub struct Json<T> {
    bytes: Vec<u8>,
    /// In place of the route's usual one.
    status: Option<u16>,
    replayed: bool,
    of: PhantomData<T>,
}

impl<T: Serialize> From<T> for Json<T> {
    fn from(value: T) -> Self {
        let bytes = serde_json::to_vec(&value).expect("answers have string keys");
        Self { bytes, status: None, replayed: false, of: PhantomData }
    }
}

impl<T> From<Answer<T>> for Json<T> {
    fn from(answer: Answer<T>) -> Self {
        let (bytes, status, replayed) = match answer {
            Answer::Done { json, .. } => (json, None, false),
            Answer::Replayed { json, refusal } => (json, refusal, true),
        };
        Self { bytes, status, replayed, of: PhantomData }
    }
}

impl<T> Json<T> {
    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    pub fn respond(self, usual_status: u16) -> HttpResponse {
        let status = self.status.unwrap_or(usual_status);
        let mut response = HttpResponse::build(
            StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
        );
        response.insert_header((CACHE_CONTROL, "no-store"));
        if self.replayed {
            counter!("outboxd_idempotent_replays_total").increment(1);
            response.insert_header((IDEMPOTENT_REPLAYED, "true"));
        }
        if status == 401 {
            response.insert_header((WWW_AUTHENTICATE, "Bearer"));
        }
        match status {
            204 => response.finish(),
            ..400 => response.content_type("application/json").body(self.bytes),
            _ => response.content_type("application/problem+json").body(self.bytes),
        }
    }
}

pub fn refuse(error: impl Into<Error>) -> HttpResponse {
    let problem = error.into().report();
    let mut response = Json::from(&problem).respond(problem.status);
    if let Some(wait) = problem.retry_after {
        response.headers_mut().insert(RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).into());
    }
    response
}
