//! Schedules as a Unix crontab reads them. The `cron` crate wants a field for seconds, counts Sunday as 1,
//! and requires both day fields to match where a crontab takes either.

use std::str::FromStr;

use chrono::{DateTime, Utc};
use cron::Schedule;

const DAYS: [&str; 8] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

#[derive(Clone)]
pub struct Crontab(Schedule);

impl Crontab {
    pub fn next_after(&self, time: DateTime<Utc>) -> DateTime<Utc> {
        self.0.after(&time).next().unwrap_or(DateTime::<Utc>::MAX_UTC)
    }
}

impl FromStr for Crontab {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str =
            "expected five fields, as in a crontab: minute, hour, day of month, month, day of week";
        let text = text.trim().to_lowercase();
        let expression = match *text.split_whitespace().collect::<Vec<_>>() {
            [shorthand] if shorthand.starts_with('@') => shorthand.to_owned(),
            [_, _, day, _, weekday] if !day.starts_with('*') && !weekday.starts_with('*') => {
                return Err("restrict the day of the month or the day of the week, not both");
            }
            [minute, hour, day, month, weekday] if !text.contains('?') => {
                format!("0 {minute} {hour} {day} {month} {}", weekday_names(weekday).ok_or(FORM)?)
            }
            _ => return Err(FORM),
        };
        let schedule: Schedule = expression.parse().or(Err(FORM))?;
        if schedule.upcoming(Utc).next().is_none() {
            Err("this schedule never comes")
        } else {
            Ok(Self(schedule))
        }
    }
}

/// Spells a day-of-week field out in names, which both readings agree on.
fn weekday_names(field: &str) -> Option<String> {
    let number = |day: &str| {
        DAYS.iter()
            .position(|name| *name == day)
            .or(day.parse().ok())
            .filter(|day| *day < DAYS.len())
    };
    let mut names = Vec::new();
    for part in field.split(',') {
        let (range, step) = part.split_once('/').unwrap_or((part, "1"));
        let (first, last) = match range.split_once('-') {
            Some((first, "sun")) => (number(first)?, 7),
            Some((first, last)) => (number(first)?, number(last)?),
            None if range == "*" => (0, 7),
            None if range == part => (number(range)?, number(range)?),
            None => return None,
        };
        let step = step.parse().ok().filter(|step| *step > 0 && first <= last)?;
        names.extend((first..=last).step_by(step).map(|day| DAYS[day]));
    }
    Some(names.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The next runs after noon on a Saturday.
    fn runs(schedule: &str, count: usize) -> String {
        let crontab: Crontab = schedule.parse().unwrap();
        let times = std::iter::successors("2027-01-02T12:00:00Z".parse().ok(), |time| {
            Some(crontab.next_after(*time))
        });
        times
            .skip(1)
            .take(count)
            .map(|time| time.format("%a %R").to_string())
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[test]
    fn one_to_five_is_monday_to_friday() {
        assert_eq!(
            runs("0 9 * * 1-5", 6),
            "Mon 09:00, Tue 09:00, Wed 09:00, Thu 09:00, Fri 09:00, Mon 09:00"
        );
    }

    #[test]
    fn sunday_is_zero_seven_or_its_name() {
        for schedule in ["0 0 * * 0", "0 0 * * 7", " 0 0  * * SUN", "@weekly"] {
            assert_eq!(runs(schedule, 2), "Sun 00:00, Sun 00:00", "{schedule}");
        }
        assert_eq!(runs("0 0 * * 5-7", 3), "Sun 00:00, Fri 00:00, Sat 00:00");
    }

    #[test]
    fn steps_count_from_the_start_of_their_range() {
        assert_eq!(runs("*/10 * * * *", 2), "Sat 12:10, Sat 12:20");
        assert_eq!(runs("0 0 * * */3", 3), "Sun 00:00, Wed 00:00, Sat 00:00");
    }

    #[test]
    fn what_would_be_read_differently_is_refused() {
        for schedule in [
            "0 9 1 * 1",
            "0 */10 * * * *",
            "0 9 ? * 1",
            "0 9 * * 8",
            "0 9 * * 5-1",
            "0 0 30 2 *",
            "often",
        ] {
            assert!(schedule.parse::<Crontab>().is_err(), "{schedule}");
        }
    }
}
