use outboxd_outbox::destinations::Profile;
use outboxd_outbox::destinations::form::Section;
use outboxd_outbox::destinations::form::Shape::{Headers, Line, Numbers, OneOf, Template};
use schemars::JsonSchema;

use super::settings::{Method, NewWebhook, Webhook};

pub(super) static PROFILE: Profile = Profile {
    name: "webhook",
    protocol: "HTTP",
    needs: "webhooks",
    default_max_in_flight: 64,
    messages_per_send: 1,
    repeats_are_dropped: true,
    signs: true,
    address: "url",
    given_schema: NewWebhook::json_schema,
    stored_schema: Webhook::json_schema,
    examples: &[
        (
            "A signed webhook",
            r#"{"name": "warehouse", "kind": "webhook", "url": "https://warehouse.example.com/hooks",
                "event_types": ["order.*"], "headers": {"Authorization": "Bearer example"}}"#,
        ),
        (
            "A webhook that calls an existing API",
            r#"{"name": "chat", "kind": "webhook", "url": "https://chat.example.com/messages", "event_types": ["outboxd.*"],
                "body": "{\"text\": \"{{ data.summary }}\"}", "success_statuses": [200]}"#,
        ),
    ],
    form: FORM,
    advice,
};

#[rustfmt::skip]
const FORM: Section = Section { title: "Request", fields: &[
    Line.field("url", "URL", "Secret parts show as ***. To change such a URL, type all of it."),
    OneOf(Method::WORDS).field("method", "Method", ""),
    Headers.field("headers", "Headers", "One Name: value on each line. A value left as *** stays as it is."),
    Template.field("body", "Body template", "JSON to send in place of the standard envelope."),
    Numbers.field("success_statuses", "Success statuses", "Empty means any 2xx."),
]};

fn advice(error: &str, status: Option<i16>) -> &'static str {
    match (error, status) {
        ("forbidden_address", _) => "The address is not public. See OUTBOXD_ALLOW_NETWORKS.",
        ("dns" | "connect", _) => "Check the host and port of the URL.",
        (_, Some(300..=399)) => "Redirects are not followed. Use the final URL.",
        (_, Some(401 | 403)) => "Check the headers, and the secret that the receiver has.",
        (_, Some(404 | 405)) => "The URL is probably wrong.",
        (_, Some(410)) => "The receiver asked for nothing more.",
        (_, Some(429)) => {
            "The receiver wants a lower rate, so the destination slows down by itself."
        }
        (_, Some(500..)) => "The receiver has a fault of its own.",
        (_, Some(_)) => "The receiver did not accept the request.",
        (_, None) => "The receiver gave no answer.",
    }
}
