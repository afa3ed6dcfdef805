//! What an admin has changed in the edit form, so that saving it does not undo another admin's change.
//!
//! The form carries a digest of each field as it was shown. A field that still has its digest is left out of
//! the patch. One that does not, and has been changed by someone else too, is a clash.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use outboxd_outbox::destinations::Profile;
use outboxd_outbox::destinations::form::{Field, Shape};
use outboxd_shared::{Code, Problem};
use ring::digest::{SHA256, digest};
use serde_json::{Map, Value};

use super::fields;
use crate::format::plain;
use crate::web::Pairs;

/// How the names of the hidden fields begin.
pub const SHOWN: &str = "shown.";
const SHOWN_VERSION: &str = "shown.updated_at";
const MASK: &str = "***";

pub struct Changes<'a> {
    kind: &'static Profile,
    typed: &'a Pairs,
    /// The destination as it is now, and its form.
    current: &'a Value,
    fresh: Pairs,
}

/// The edit form's values, with their digests.
pub fn form_of(kind: &'static Profile, destination: &Value) -> Pairs {
    let mut form = fields::to_form(kind, destination);
    for field in fields::all(kind) {
        form.0.push((format!("{SHOWN}{}", field.name), digest_of(field, &form)));
    }
    form.with(SHOWN_VERSION, plain(&destination["updated_at"]))
}

impl<'a> Changes<'a> {
    pub fn new(kind: &'static Profile, typed: &'a Pairs, current: &'a Value) -> Self {
        Self { kind, typed, current, fresh: form_of(kind, current) }
    }

    pub fn patch(&self) -> Result<Map<String, Value>, Problem> {
        match self.clash() {
            Some(clash) => Err(clash),
            None => fields::from_form(self.kind, self.edited(), self.typed, self.current),
        }
    }

    pub fn clash(&self) -> Option<Problem> {
        let clashes: Vec<_> = self.edited().filter(|field| self.clashes(field)).collect();
        let now = clashes
            .iter()
            .map(|field| format!("{} is now “{}”", field.label, self.fresh.get(field.name).trim()));
        let detail = format!(
            "Someone else changed this destination while you were editing it. {}. Save again to replace that with yours.",
            now.collect::<Vec<_>>().join("; ")
        );
        Some(Code::InvalidState.because(detail).at(clashes.first()?.name))
    }

    /// The form as it is now, with what was typed on top. Saving it again overrides the other change.
    pub fn on_current_form(&self) -> Pairs {
        let keep = |form: Pairs, field: &Field| form.with(field.name, self.typed.get(field.name));
        self.edited().fold(self.fresh.clone(), keep)
    }

    /// With no digests, that is all of them.
    fn edited(&self) -> impl Iterator<Item = &'static Field> {
        fields::all(self.kind).filter(|field| {
            field.shape != Shape::Fixed && self.shown(field) != Some(&digest_of(field, self.typed))
        })
    }

    fn clashes(&self, field: &Field) -> bool {
        let Some(shown) = self.shown(field) else { return false };
        let now = digest_of(field, &self.fresh);
        // A new secret is masked as the old one was, so any change to the destination may have been to that.
        let may_hide_a_change = self.fresh.get(field.name).contains(MASK)
            && self.typed.get(SHOWN_VERSION) != self.fresh.get(SHOWN_VERSION);
        (now != shown || may_hide_a_change) && now != digest_of(field, self.typed)
    }

    fn shown(&self, field: &Field) -> Option<&str> {
        self.typed.given(&format!("{SHOWN}{}", field.name))
    }
}

/// The same after a trip through a browser, which sends each line break of a text area as CR LF, and drops
/// those of a one-line field.
fn digest_of(field: &Field, form: &Pairs) -> String {
    let text = form.get(field.name).replace('\r', "");
    let text = match field.shape {
        Shape::Template => text,
        Shape::Headers => text.trim().to_owned(),
        _ => text.trim().replace('\n', ""),
    };
    BASE64.encode(digest(&SHA256, text.as_bytes()))
}
