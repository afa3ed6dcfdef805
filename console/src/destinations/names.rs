use outboxd_outbox::destinations;
use outboxd_shared::page::PageRequest;

use crate::web::{Result, Visit};

/// The ids and names of the destinations, in order of name.
pub struct Names(pub Vec<(String, String)>);

impl Names {
    pub async fn load(visit: &Visit) -> Result<Self> {
        let (mut names, mut cursor) = (Vec::new(), None);
        loop {
            let page =
                destinations::list(&visit.db, visit.kinds(), &PageRequest::new(u16::MAX, cursor))
                    .await?;
            let named = page.data.iter().map(|one| (one.id, &one.definition.options.name));
            names.extend(named.map(|(id, name)| (id.to_string(), name.to_string())));
            cursor = page.next_cursor;
            if cursor.is_none() {
                names.sort_by_cached_key(|(_, name)| name.to_lowercase());
                return Ok(Self(names));
            }
        }
    }

    pub fn find(&self, id: &str) -> Option<&str> {
        self.0.iter().find(|known| known.0 == id).map(|known| &*known.1)
    }

    /// The value of a filter's field, with a destination's name in place of its id.
    pub fn label(&self, field: &str, value: &str) -> String {
        let name = (field == "destination").then(|| self.find(value)).flatten();
        name.unwrap_or(value).to_owned()
    }
}
