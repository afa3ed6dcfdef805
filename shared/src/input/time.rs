use std::str::FromStr;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use crate::scalar_schema;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Moment(pub DateTime<Utc>);

scalar_schema!(Moment, "A time with its zone, such as `2027-01-02T15:04:05Z`.", {
    "type": "string", "format": "date-time"
});

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PastMoment(pub DateTime<Utc>);

scalar_schema!(PastMoment, "A time with its zone, a date (midnight UTC) or an age such as `2h`.", {
    "type": "string"
});

fn with_zone(text: &str) -> Option<DateTime<Utc>> {
    let without_seconds = || {
        ["%Y-%m-%dT%H:%M%#z", "%Y-%m-%d %H:%M%#z"]
            .iter()
            .find_map(|form| DateTime::parse_from_str(text, form).ok())
    };
    // PostgreSQL keeps microseconds.
    text.parse().ok().or_else(without_seconds).map(|time| time.to_utc().trunc_subsecs(6))
}

fn storable(time: &DateTime<Utc>) -> bool {
    (1..=9999).contains(&time.year())
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        with_zone(text.trim())
            .filter(storable)
            .map(Self)
            .ok_or("must be a time with its zone, such as 2027-01-02T15:04:05Z")
    }
}

impl FromStr for PastMoment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        // A query string turns the + of an offset into a space.
        let plus_restored = || {
            text.rsplit_once(' ').and_then(|(time, offset)| with_zone(&format!("{time}+{offset}")))
        };
        let date = || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN).and_utc());
        let age = || {
            let age =
                humantime::parse_duration(text.to_lowercase().trim_end_matches(" ago")).ok()?;
            Utc::now().checked_sub_signed(chrono::Duration::from_std(age).ok()?)
        };
        let time = with_zone(text).or_else(plus_restored).or_else(date).or_else(age);
        time.filter(storable).map(Self).ok_or("must be a time with its zone (2027-01-02T15:04:05Z), a date (2027-01-02) or an age (2h)")
    }
}

impl TryFrom<String> for Moment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl TryFrom<String> for PastMoment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_agree() {
        let spellings = [
            "2027-01-02",
            " 2027-01-02t00:00:00z ",
            "2027-01-02 01:00:00+01:00",
            "2027-01-02T01:00:00 01:00",
            "2027-01-02T00:00Z",
        ];
        for text in spellings {
            assert_eq!(
                text.parse::<PastMoment>().expect(text).0.to_rfc3339(),
                "2027-01-02T00:00:00+00:00"
            );
        }
    }

    #[test]
    fn ambiguous_times_are_refused() {
        for text in ["01/02/2027", "2027-01-02 15:00", "2027-01-02T15:00:00", "1798900000"] {
            assert!(text.parse::<PastMoment>().is_err(), "{text}");
        }
    }
}
