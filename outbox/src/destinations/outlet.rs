use std::sync::Arc;

use outboxd_shared::{Db, Result};
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::definition::{Definition, Options};
use super::kind::{Kind, Kinds, Sender};
use super::secrets::{self, SigningSecret};
use super::settings::Settings;
use super::store;
use crate::{Message, Outcome};

/// One version of a destination, ready to be sent to. It connects when it is first used.
pub struct Outlet {
    pub version: i32,
    pub options: Options,
    pub kind: Arc<dyn Kind>,
    settings: Settings,
    secrets: Vec<SigningSecret>,
    sender: OnceCell<Box<dyn Sender>>,
}

impl Outlet {
    pub async fn load(db: &Db, kinds: &Kinds, number: i32) -> Result<Self> {
        // The version is read first, so that a change between the two reads causes another load.
        let (stored, secrets) = db
            .run(async |connection| {
                let stored = store::load_one(connection, number).await?;
                Ok((stored, secrets::in_use(connection, number).await?))
            })
            .await?;
        let Definition { options, settings } = stored.destination.definition;
        let (version, kind) = (stored.version, kinds.of(&options.kind)?.clone());
        Ok(Self { version, options, kind, settings, secrets, sender: OnceCell::new() })
    }

    /// Returns an outcome for each message, in their order.
    pub async fn send(&self, messages: &[Message]) -> Vec<Outcome> {
        let limit = self.options.timeout();
        let sender =
            self.sender.get_or_try_init(|| self.kind.connect(&self.settings, &self.secrets));
        let outcomes = match timeout(limit, sender).await {
            Ok(Ok(sender)) => sender.send(messages, limit).await,
            Ok(Err(failure)) => vec![failure; messages.len()],
            Err(_) => vec![Outcome::timed_out(limit); messages.len()],
        };
        assert_eq!(outcomes.len(), messages.len(), "a sender gives an outcome for each message");
        outcomes
    }

    pub(super) fn preview(&self, message: &Message) -> Result<Value, String> {
        self.kind.preview(&self.settings, message)
    }
}
