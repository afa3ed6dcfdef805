use std::fmt;

use outboxd_shared::{Error, Problem};
use serde::Deserialize;

pub type Result<T = actix_web::HttpResponse> = std::result::Result<T, Refusal>;

/// A `Problem`, fresh or as it was stored when its form was first sent.
#[derive(Deserialize)]
pub struct Refusal {
    pub status: u16,
    pub title: String,
    pub detail: String,
    pub field: Option<String>,
}

impl From<Problem> for Refusal {
    fn from(Problem { status, title, detail, field, .. }: Problem) -> Self {
        Self { status, title: title.to_owned(), detail, field }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        error.report().into()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(field) = &self.field {
            write!(formatter, "{field}: ")?;
        }
        formatter.write_str(&self.detail)
    }
}

/// For a page that shows a refusal beside its form, and still answers with the refusal's status.
pub(super) fn status_of(refusal: Option<&Refusal>) -> u16 {
    refusal.map_or(200, |refusal| refusal.status)
}
