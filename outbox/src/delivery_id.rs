use std::fmt;
use std::str::FromStr;

use outboxd_shared::scalar_schema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A delivery is one event for one destination, and its id says which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeliveryId {
    pub event_seq: i64,
    pub(crate) destination: i32,
}

scalar_schema!(DeliveryId, "", { "type": "string" });

impl fmt::Display for DeliveryId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "dlv_{}_{}", self.event_seq, self.destination)
    }
}

impl FromStr for DeliveryId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let text = text.trim().to_ascii_lowercase();
            let (event_seq, destination) = text.strip_prefix("dlv_")?.split_once('_')?;
            Some(Self {
                event_seq: event_seq.parse().ok()?,
                destination: destination.parse().ok()?,
            })
        };
        parse().ok_or("must be a delivery's id, such as dlv_42_1")
    }
}

impl Serialize for DeliveryId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for DeliveryId {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source)?.parse().map_err(serde::de::Error::custom)
    }
}
