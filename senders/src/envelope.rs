use chrono::SecondsFormat;
use outboxd_outbox::Message;
use uuid::Uuid;

/// The JSON that is sent when a destination has no template, and that templates see.
pub fn envelope(message: &Message) -> String {
    let mut id = Uuid::encode_buffer();
    let timestamp = message.timestamp.to_rfc3339_opts(SecondsFormat::Micros, true);
    let key = serde_json::to_string(&message.key).expect("text can be written as JSON");
    let id = message.event_id.hyphenated().encode_lower(&mut id);
    // An event's type holds nothing that JSON would escape.
    #[rustfmt::skip]
    let pieces = [
        r#"{"id":""#, id, r#"","type":""#, &message.event_type, r#"","timestamp":""#, &timestamp,
        r#"","key":"#, &key, r#","data":"#, &message.data, "}",
    ];
    pieces.concat()
}
