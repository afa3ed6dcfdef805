//! Lists, a page at a time.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Problem;

const DEFAULT_LIMIT: i64 = 100;

crate::bounded! {
    /// Rows in a page; 100 when left out.
    Limit: 1..=1000
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct PageRequest {
    pub limit: Option<Limit>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

impl PageRequest {
    pub fn new(limit: u16, cursor: Option<String>) -> Self {
        Self { limit: Some(Limit(limit.clamp(1, 1000).into())), cursor }
    }

    /// One more than the limit: the extra row shows that another page follows.
    pub fn rows_to_fetch(&self) -> i64 {
        self.limit.map_or(DEFAULT_LIMIT, Limit::get) + 1
    }

    /// The cursor, as the value that the list is sorted by.
    pub fn after<T: FromStr>(&self) -> Result<Option<T>, Problem> {
        let invalid = || {
            Problem::invalid("cursor", "must be the next_cursor of an earlier page of this list")
        };
        let parse = |cursor: &str| {
            cursor.parse().ok().filter(|_| !cursor.contains('\0')).ok_or_else(invalid)
        };
        self.cursor.as_deref().map(parse).transpose()
    }

    /// Makes a page of up to `rows_to_fetch` rows.
    pub fn page<T>(&self, mut rows: Vec<T>, cursor_of: impl Fn(&T) -> String) -> Page<T> {
        let next_cursor = (rows.len() as i64 == self.rows_to_fetch()).then(|| {
            rows.pop();
            rows.last().map(cursor_of)
        });
        Page { data: rows, next_cursor: next_cursor.flatten() }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { data: self.data.into_iter().map(convert).collect(), next_cursor: self.next_cursor }
    }
}
