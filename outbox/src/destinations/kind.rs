//! The interface that a kind of destination implements. The API, its description, the console, the command
//! line and the worker know the kinds only through this.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use outboxd_shared::{Error, Problem, Result};
use schemars::{Schema, SchemaGenerator};
use serde_json::Value;

use super::definition::KindName;
use super::form::Section;
use super::secrets::SigningSecret;
use super::settings::Settings;
use crate::{Message, Outcome};

/// A kind of destination, with what this process has for sending to it, such as a client or a server's address.
pub trait Kind: Send + Sync {
    fn profile(&self) -> &'static Profile;

    /// Whether this process can send. One that cannot may still define and show destinations.
    fn is_set_up(&self) -> bool;

    /// Checks a user's settings, and returns them as they are to be stored, with every field present.
    /// Where they repeat a masked value of `current`, the real one stays.
    fn admit(&self, given: Settings, current: Option<&Settings>) -> Result<Settings>;

    /// Stored settings, as they may be shown.
    fn masked(&self, stored: &Settings) -> Result<Settings> {
        Ok(stored.clone())
    }

    /// What would be sent, as an object with secrets masked, or why it cannot be rendered.
    fn preview(&self, stored: &Settings, message: &Message) -> Result<Value, String>;

    /// Makes the sender of one destination, within that destination's timeout. A failure is the outcome of
    /// the attempts that were waiting for it, and the next attempt calls this again.
    fn connect<'a>(
        &'a self,
        stored: &'a Settings,
        secrets: &'a [SigningSecret],
    ) -> LocalBoxFuture<'a, Result<Box<dyn Sender>, Outcome>>;
}

/// Sends to one destination, until its settings change or it has long been idle. Calls overlap, up to the
/// destination's `max_in_flight` messages. A connection that breaks is the sender's to replace.
pub trait Sender {
    /// Returns an outcome for each message, in their order, after at most `timeout`. There are up to
    /// `Profile::messages_per_send` of them.
    fn send<'a>(
        &'a self,
        messages: &'a [Message],
        timeout: Duration,
    ) -> LocalBoxFuture<'a, Vec<Outcome>>;
}

/// What is the same about a kind in every process.
pub struct Profile {
    /// The value of `kind`, in lower case.
    pub name: &'static str,
    /// Whose statuses its attempts have, such as `HTTP`.
    pub protocol: &'static str,
    /// What a worker lacks if it cannot send to this kind, such as a variable's name.
    pub needs: &'static str,
    pub default_max_in_flight: i64,
    pub messages_per_send: usize,
    /// Whether receivers can drop a repeat by its id. A key's events are then recorded a few at a time, which is
    /// much quicker, and a crash may repeat those few.
    pub repeats_are_dropped: bool,
    /// Whether its destinations have a signing secret.
    pub signs: bool,
    /// The setting that says where messages go, for lists and headings.
    pub address: &'static str,
    /// The settings that `admit` takes, and those that it returns.
    pub given_schema: fn(&mut SchemaGenerator) -> Schema,
    pub stored_schema: fn(&mut SchemaGenerator) -> Schema,
    /// Whole destinations for the API description, each a title and JSON.
    pub examples: &'static [(&'static str, &'static str)],
    pub form: Section,
    /// What an operator should do about a class of error, or a status.
    pub advice: fn(&str, Option<i16>) -> &'static str,
}

/// All the kinds that there are. The first is the default.
#[derive(Clone)]
pub struct Kinds(Arc<[Arc<dyn Kind>]>);

impl Kinds {
    pub fn new(kinds: impl IntoIterator<Item = Arc<dyn Kind>>) -> Self {
        Self(kinds.into_iter().collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn Kind>> {
        self.0.iter()
    }

    /// The kind that a user has named, in any letter case, or else the default.
    pub fn chosen(&self, name: Option<&str>) -> Result<&Arc<dyn Kind>, Problem> {
        let is_named = |kind: &&Arc<dyn Kind>| {
            name.is_none_or(|name| kind.profile().name.eq_ignore_ascii_case(name.trim()))
        };
        self.iter().find(is_named).ok_or_else(|| {
            let names: Vec<_> = self.iter().map(|kind| kind.profile().name).collect();
            Problem::invalid("kind", format!("must be one of {}", names.join(", ")))
        })
    }

    /// The kind of a stored destination.
    pub fn of(&self, name: &KindName) -> Result<&Arc<dyn Kind>> {
        self.chosen(Some(&name.0)).map_err(|_| {
            Error::Inconsistent(format!("this build has no kind of destination {name}"))
        })
    }
}
