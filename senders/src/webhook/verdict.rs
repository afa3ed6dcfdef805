//! What a response that is not a success means.

use std::time::Duration;

use chrono::{DateTime, Utc};
use outboxd_outbox::Verdict;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;

/// As a number of seconds this would be over 30 years, so from here on a number is a Unix time.
const FIRST_UNIX_TIME: f64 = 1e9;
/// The headers that say when to come back, in the order in which they are believed, and their units in seconds.
const RETRY_AFTER: [(&str, f64); 3] =
    [("retry-after-ms", 0.001), ("x-ms-retry-after-ms", 0.001), ("retry-after", 1.0)];
/// Many APIs send one of these with every answer, so they count only when a request is throttled.
const LIMIT_RESET: [&str; 4] =
    ["x-ratelimit-reset-after", "ratelimit-reset", "x-ratelimit-reset", "x-rate-limit-reset"];

/// The verdict, and how long the receiver asks us to wait.
pub(super) fn judge(
    status: StatusCode,
    headers: &HeaderMap,
    now: DateTime<Utc>,
) -> (Verdict, Option<Duration>) {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    // The receiver's times are by its own clock.
    let now = text("date").and_then(time).unwrap_or(now);
    let asked = RETRY_AFTER.iter().find_map(|(name, unit)| wait(text(name)?, *unit, now));
    let verdict = match status.as_u16() {
        429 => Verdict::Throttled,
        // Some APIs throttle with 403.
        403 if asked.is_some() || text("x-ratelimit-remaining") == Some("0") => Verdict::Throttled,
        410 => Verdict::Gone,
        // The URL, our login or our account is at fault, or else the server.
        300..=399 | 401..=405 | 407 | 408 | 421 | 500.. => Verdict::Unavailable,
        _ => Verdict::Refused,
    };
    let reset = || LIMIT_RESET.iter().find_map(|name| wait(text(name)?, 1.0, now));
    (verdict, if verdict == Verdict::Throttled { asked.or_else(reset) } else { asked })
}

/// A number, which may have a fraction; a Unix time in seconds or milliseconds; or a date.
fn wait(text: &str, unit: f64, now: DateTime<Utc>) -> Option<Duration> {
    if let Some(time) = time(text) {
        return (time - now).to_std().ok();
    }
    // A proxy joins a repeated header with commas.
    let number: f64 = text.split([',', ';']).next()?.trim().parse().ok()?;
    let seconds = match number * unit {
        time if time >= FIRST_UNIX_TIME * 1000.0 => time / 1000.0 - now.timestamp() as f64,
        time if time >= FIRST_UNIX_TIME => time - now.timestamp() as f64,
        seconds => seconds,
    };
    (seconds > 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn time(text: &str) -> Option<DateTime<Utc>> {
    let as_http_has_it = httpdate::parse_http_date(text).ok().map(DateTime::from);
    let as_mail_has_it =
        || Some(DateTime::parse_from_rfc2822(&text.replace("UTC", "GMT")).ok()?.to_utc());
    as_http_has_it.or_else(as_mail_has_it).or_else(|| text.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(status: u16, headers: &str) -> (Verdict, Option<f64>) {
        let headers = headers.lines().filter_map(|line| line.split_once(": "));
        let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let now = "2027-01-02T12:00:00Z".parse().unwrap();
        let (verdict, wait) = judge(StatusCode::from_u16(status).unwrap(), &headers.collect(), now);
        (verdict, wait.map(|wait| wait.as_secs_f64()))
    }

    #[test]
    fn every_spelling_of_ten_minutes_is_understood() {
        for headers in [
            "Retry-After: 600",
            "Retry-After: 600.0",
            "Retry-After: 600, 600",
            "Retry-After: Sat, 02 Jan 2027 12:10:00 GMT",
            "Retry-After: Sat, 2 Jan 2027 13:10:00 +0100",
            "Retry-After: Sat, 02 Jan 2027 12:10:00 UTC",
            "Retry-After: 2027-01-02T12:10:00Z",
            "Retry-After: Sat, 02 Jan 2027 09:10:00 GMT\nDate: Sat, 02 Jan 2027 09:00:00 GMT",
            "Retry-After: 1798891800",
            "Retry-After-Ms: 600000",
            "RateLimit-Reset: 600",
            "X-RateLimit-Reset: 1798891800",
            "X-RateLimit-Reset: 1798891800000",
            "Retry-After: 600\nX-RateLimit-Reset: 5",
        ] {
            assert_eq!(judged(429, headers), (Verdict::Throttled, Some(600.0)), "{headers}");
        }
    }

    #[test]
    fn the_reset_of_a_limit_counts_only_when_the_limit_was_reached() {
        let limit = |left| format!("X-RateLimit-Reset: 60\nX-RateLimit-Remaining: {left}");
        assert_eq!(judged(403, &limit(0)), (Verdict::Throttled, Some(60.0)));
        assert_eq!(judged(403, &limit(7)), (Verdict::Unavailable, None));
        assert_eq!(judged(400, &limit(7)), (Verdict::Refused, None));
    }
}
