//! What a person was shown before they agreed to a bulk change.

use std::fmt;
use std::str::FromStr;

use chrono::DateTime;

use super::count::Tally;
use super::moment::Moment;

/// As text, it can travel in a form.
#[derive(Clone)]
pub struct Shown {
    pub count: i64,
    pub(super) moment: Moment,
}

impl Shown {
    /// A sentence on those that were shown and then not taken, if there are any.
    pub fn shortfall(&self, done: Tally) -> Option<String> {
        let missed = self.count - done.count;
        (missed > 0).then(|| format!("Left alone: {missed} that changed after the count."))
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Moment { at, horizon, running } = &self.moment;
        write!(formatter, "{}.{}.{horizon}", self.count, at.timestamp_micros())?;
        running.iter().try_for_each(|id| write!(formatter, ".{id}"))
    }
}

impl FromStr for Shown {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let numbers = text.split('.').map(|part| part.parse().ok().filter(|&it: &i64| it >= 0));
            let numbers: Vec<_> = numbers.collect::<Option<_>>()?;
            let (&[count, micros, horizon], running) = numbers.split_first_chunk()?;
            let at = DateTime::from_timestamp_micros(micros)?;
            Some(Self { count, moment: Moment { at, horizon, running: running.into() } })
        };
        parse().ok_or(())
    }
}
