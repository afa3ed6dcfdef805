//! What the examples of several topics share. The tests compare each example with a real answer.

use serde_json::Value;

pub const TIME: &str = "2027-01-02T15:04:05.123456Z";
pub const LATER: &str = "2027-01-02T15:06:40.654321Z";
pub const EVENT_ID: &str = "01a33f6e-2c41-7e09-8a17-c6d2b05f93e4";
pub const DESTINATION_ID: &str = "7c0e5a52-9b1d-4f6e-b3a8-52d9e1c47f60";

/// `example`, with the members of `changes` added or replaced.
pub fn with(example: Value, changes: Value) -> Value {
    let both = [example, changes];
    both.iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(name, value)| (name, value.clone()))
        .collect()
}
