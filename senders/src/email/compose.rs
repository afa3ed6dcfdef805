//! An email destination's settings, and the message that they make of an event.

use lettre::message::{Mailbox, MultiPart, SinglePart};
use outboxd_shared::checked_text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::template::{Template, Templates};
use outboxd_outbox::Message;
use outboxd_outbox::destinations::Settings;
use outboxd_shared::Problem;

/// Well under the 998 bytes that a header line may have.
const MAX_HEADER_CHARACTERS: usize = 500;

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
    mail: Mail,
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
    pub fn checked(self) -> Result<Mail, Problem> {
        if self.text.is_none() && self.html.is_none() {
            return Err(Problem::invalid("text", "text or html is required"));
        }
        if !self.to.contains('{') {
            mailbox(&self.to).map_err(|complaint| Problem::invalid("to", complaint))?;
        }
        let mail = Mail {
            from: self.from.into(),
            to: self.to.into(),
            subject: self.subject.into(),
            text: self.text.map(String::from),
            html: self.html.map(String::from),
        };
        mail.templates()?;
        Ok(mail)
    }
}

impl Mail {
    fn templates(&self) -> Result<Templates, Problem> {
        Templates::compile([
            ("to", Some(&*self.to)),
            ("subject", Some(&*self.subject)),
            ("text", self.text.as_deref()),
            ("html", self.html.as_deref()),
        ])
    }
}

impl Composer {
    pub fn of(stored: &Settings) -> outboxd_shared::Result<Self> {
        let mail: Mail = stored.read()?;
        Ok(Self { templates: mail.templates()?, mail })
    }

    pub fn render(&self, message: &Message) -> Result<Rendered, String> {
        let context = Templates::context(message)?;
        let render = |field| self.templates.render(field, &context);
        let from = mailbox(&self.mail.from)?;
        let domain =
            if from.email.domain().is_ascii() { from.email.domain() } else { "outboxd.invalid" };
        Ok(Rendered {
            to: mailbox(&render("to")?).map_err(|complaint| format!("to {complaint}"))?,
            // Other installations have the same delivery ids, so the event's id is needed to make this unique.
            message_id: format!("<{}.{}@{domain}>", message.delivery_id, message.event_id),
            from,
            subject: one_line(&render("subject")?),
            text: self.mail.text.as_ref().map(|_| render("text")).transpose()?,
            html: self.mail.html.as_ref().map(|_| render("html")).transpose()?,
        })
    }
}

impl Rendered {
    pub fn into_email(self) -> Result<lettre::Message, String> {
        let email = lettre::Message::builder()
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

fn one_line(text: &str) -> String {
    let words = text
        .split(|character: char| character.is_control() || character == ' ')
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").chars().take(MAX_HEADER_CHARACTERS).collect()
}

/// The address is what stands in the last angle brackets. All before them is the name, whatever it holds,
/// so that a customer's name can never add a recipient.
fn mailbox(text: &str) -> Result<Mailbox, String> {
    let text = text.trim();
    let (name, address) =
        text.strip_suffix('>').and_then(|text| text.rsplit_once('<')).unwrap_or(("", text));
    let address =
        address.trim().parse().map_err(|_| "must be one email address, or Name <address>")?;
    let name = one_line(name);
    let name = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(&name);
    Ok(Mailbox::new((!name.is_empty()).then(|| name.to_owned()), address))
}
