use outboxd_outbox::destinations::Profile;
use outboxd_outbox::destinations::form::Section;
use outboxd_outbox::destinations::form::Shape::{Line, Template};
use schemars::JsonSchema;

use super::compose::{Mail, NewMail};

pub(super) static PROFILE: Profile = Profile {
    name: "email",
    protocol: "SMTP",
    needs: "OUTBOXD_SMTP_URL",
    default_max_in_flight: 4,
    messages_per_send: 1,
    repeats_are_dropped: false,
    signs: false,
    address: "to",
    given_schema: NewMail::json_schema,
    stored_schema: Mail::json_schema,
    examples: &[(
        "An email",
        r#"{"name": "receipts", "kind": "email", "event_types": ["order.confirmed"], "from": "Shop <shop@example.com>",
            "to": "{{ data.customer.email }}", "subject": "Order {{ data.id }}",
            "text": "You paid {{ data.total | money(data.currency) }}."}"#,
    )],
    form: FORM,
    advice,
};

#[rustfmt::skip]
const FORM: Section = Section { title: "Message", fields: &[
    Line.field("from", "From", "Such as Shop <shop@example.com>."),
    Line.field("to", "To", "A template, such as {{ data.customer.email }}."),
    Line.field("subject", "Subject", "A template, such as Order {{ data.id }}."),
    Template.field("text", "Text", "Text, HTML or both are required."),
    Template.field("html", "HTML", ""),
]};

fn advice(_error: &str, status: Option<i16>) -> &'static str {
    match status {
        Some(530 | 535) => "The login in OUTBOXD_SMTP_URL was refused.",
        Some(500..) => {
            "The mail server refused the message, our sender or our account. Its reply says which."
        }
        Some(_) => "The mail server asked to try later.",
        None => "Check the mail server in OUTBOXD_SMTP_URL.",
    }
}
