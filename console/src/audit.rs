//! Who did what.

use askama::Template;
use outboxd_access::audit::{self, AuditEntry};
use outboxd_shared::page::Page;

use crate::destinations::Names;
use crate::format::{Number, Time, plain};
use crate::web::{Result, Visit};

#[derive(Template)]
#[template(path = "audit.html")]
struct Audit<'a> {
    visit: &'a Visit,
    entries: Page<AuditEntry>,
    names: Names,
}

pub async fn list(visit: &Visit) -> Result {
    let entries = audit::list(&visit.db, &visit.page()).await?;
    visit.show(&Audit { visit, entries, names: Names::load(visit).await? })
}

impl Audit<'_> {
    fn link(&self, entry: &AuditEntry) -> Option<String> {
        let id = entry.detail["id"].as_str();
        match entry.action.split_once('.')?.0 {
            "delivery" => Some(format!("/console/deliveries/{}", entry.target)),
            "destination" if self.names.find(id?).is_some() => {
                Some(format!("/console/destinations/{}", id?))
            }
            _ => None,
        }
    }

    /// The entry's detail, with that of its filter, as names and values.
    fn facts(&self, entry: &AuditEntry) -> Vec<(String, String)> {
        let members = [&entry.detail, &entry.detail["filter"]].map(|detail| detail.as_object());
        let members = members.into_iter().flatten().flatten();
        let facts = members.filter(|(name, _)| !matches!(name.as_str(), "id" | "filter"));
        facts
            .map(|(name, value)| {
                let text = value.as_i64().map_or_else(|| plain(value), Number::grouped);
                (name.clone(), self.names.label(name, &text))
            })
            .collect()
    }
}
