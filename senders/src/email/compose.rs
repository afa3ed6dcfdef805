//! An email destination's settings, and the message that they make of an event.

use lettre::address::Envelope;
use lettre::message::{Mailbox, MultiPart, SinglePart};
use outboxd_outbox::Message;
use outboxd_outbox::destinations::Settings;
use outboxd_shared::{Problem, checked_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mailbox::{mailbox, one_line, refuse_list};
use crate::template::{self, Template, Templates, Texts};

checked_text! {
    /// An address, or a name and an address: `Shop <shop@example.com>`.
    FromAddress: 500, |text| mailbox(text).map(|_| text.trim().to_owned())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewMail {
    from: FromAddress,
    /// Renders to one address, or to a name and an address.
    to: Template,
    subject: Template,
    /// `text`, `html` or both are required.
    text: Option<Template>,
    html: Option<Template>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Mail {
    from: String,
    to: String,
    subject: String,
    text: Option<String>,
    html: Option<String>,
}

pub(super) struct Composer {
    from: String,
    pub templates: Templates,
}

#[derive(Serialize)]
pub(super) struct Rendered {
    #[serde(serialize_with = "as_text")]
    to: Mailbox,
    #[serde(serialize_with = "as_text")]
    from: Mailbox,
    message_id: String,
    subject: String,
    text: Option<String>,
    html: Option<String>,
}

fn as_text<S: serde::Serializer>(mailbox: &Mailbox, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(mailbox)
}

impl NewMail {
    /// What is unchanged from `current` passes, so that a fault that an older version let in blocks no other change.
    pub fn checked(self, current: Option<&Mail>) -> outboxd_shared::Result<Mail> {
        if self.text.is_none() && self.html.is_none() {
            return Err(Problem::invalid("text", "text or html is required").into());
        }
        let mail = Mail {
            from: self.from.into(),
            to: self.to.into(),
            subject: self.subject.into(),
            text: self.text.map(String::from),
            html: self.html.map(String::from),
        };
        if current.is_none_or(|current| current.from != mail.from) {
            refuse_list(&[&mail.from]).map_err(|complaint| Problem::invalid("from", complaint))?;
        }
        for (field, source) in mail.templates() {
            let is_new =
                current.is_none_or(|current| !current.templates().contains(&(field, source)));
            let Some(source) = source.filter(|_| is_new) else { continue };
            let outlines = template::check(field, source)?;
            if field == "to" {
                check_recipient(source, &outlines).map_err(|why| Problem::invalid("to", why))?;
            }
        }
        Ok(mail)
    }
}

fn check_recipient(source: &str, outlines: &[String]) -> Result<(), String> {
    refuse_list(outlines)?;
    if source.contains('{') { Ok(()) } else { mailbox(source).map(drop) }
}

impl Mail {
    fn templates(&self) -> [(&'static str, Option<&str>); 4] {
        [
            ("to", Some(&*self.to)),
            ("subject", Some(&*self.subject)),
            ("text", self.text.as_deref()),
            ("html", self.html.as_deref()),
        ]
    }
}

impl Composer {
    pub fn of(stored: &Settings) -> outboxd_shared::Result<Self> {
        let mail: Mail = stored.read()?;
        Ok(Self { templates: Templates::new(mail.templates()), from: mail.from })
    }

    /// `texts` is what the templates made of the message.
    pub fn compose(&self, message: &Message, mut texts: Texts) -> Result<Rendered, String> {
        // Mail may hold no NUL, and some servers refuse a message for one.
        let mut text = |field| texts.remove(field).map(|text| text.replace('\0', "\u{fffd}"));
        let from = mailbox(&self.from)?;
        let domain = from.email.domain();
        Ok(Rendered {
            to: mailbox(&text("to").unwrap_or_default())
                .map_err(|complaint| format!("to {complaint}"))?,
            // Other installations have the same delivery ids, so the event's id is needed to make this unique.
            message_id: format!("<{}.{}@{domain}>", message.delivery_id, message.event_id),
            from,
            subject: one_line(&text("subject").unwrap_or_default()),
            text: text("text"),
            html: text("html"),
        })
    }
}

impl Rendered {
    pub fn into_email(self) -> Result<lettre::Message, String> {
        // Left to itself, lettre reads the addresses back from the headers, and is stricter about them.
        let envelope = Envelope::new(Some(self.from.email.clone()), vec![self.to.email.clone()]);
        let email = lettre::Message::builder()
            .envelope(envelope.map_err(|error| error.to_string())?)
            .message_id(Some(self.message_id))
            .from(self.from)
            .to(self.to)
            .subject(self.subject);
        match (self.text, self.html) {
            (Some(text), Some(html)) => {
                email.multipart(MultiPart::alternative_plain_html(text, html))
            }
            (None, Some(html)) => email.singlepart(SinglePart::html(html)),
            (text, None) => email.singlepart(SinglePart::plain(text.unwrap_or_default())),
        }
        .map_err(|error| error.to_string())
    }
}
