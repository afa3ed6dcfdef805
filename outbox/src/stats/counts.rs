//! Counting unfinished deliveries in bounded time. A sample of the queue comes first. What is large in it is
//! estimated from it, and the rest is small enough to count.

use std::collections::HashMap;

use outboxd_shared::Result;
use sqlx::PgConnection;

use super::Cause;

const SAMPLED_BYTES: f64 = 32e6;
/// With this many rows in the sample, an estimate is good enough.
const LARGE: i64 = 100;
/// Errors are counted one by one as long as there are no more than about this many in all.
const COUNTED_ERRORS: f64 = 300_000.0;

#[derive(Default)]
pub(super) struct Counts {
    pub backlog: i64,
    pub backlog_is_estimate: bool,
    pub failed: i64,
    /// The commonest first.
    pub causes: Vec<Cause>,
    pub errors_are_estimates: bool,
}

/// The rows of one destination that last ended in the same way.
struct Group {
    destination: i32,
    status: Option<i16>,
    error: Option<String>,
    failed: i64,
    waiting: i64,
}

pub(super) async fn of(
    connection: &mut PgConnection,
    destinations: &[i32],
) -> Result<HashMap<i32, Counts>> {
    let size = sqlx::query_scalar!(r#"SELECT pg_relation_size('outbox.queue') AS "size!""#);
    let share = (SAMPLED_BYTES / size.fetch_one(&mut *connection).await? as f64).min(1.0);
    let sample = sqlx::query_as!(
        Group,
        r#"SELECT destination, last_status AS status, last_error AS error,
                  count(*) FILTER (WHERE state = 'failed') AS "failed!", count(*) FILTER (WHERE state <> 'failed') AS "waiting!"
           FROM outbox.queue TABLESAMPLE SYSTEM ($1::float8 * 100) WHERE destination = ANY ($2) GROUP BY 1, 2, 3"#,
        share,
        destinations,
    );
    let mut all: HashMap<_, _> =
        destinations.iter().map(|&number| (number, Counts::default())).collect();
    for group in sample.fetch_all(&mut *connection).await? {
        let counts = all.entry(group.destination).or_default();
        counts.backlog += group.waiting;
        counts.failed += group.failed;
        counts.causes.extend(group.cause());
    }
    if share < 1.0 {
        scale_up(&mut all, share);
        count_backlogs(connection, &mut all).await?;
        count_errors(connection, &mut all).await?;
    }
    for counts in all.values_mut() {
        counts.causes.sort_by(|a, b| {
            (b.failed, b.retrying, &a.error, a.status)
                .cmp(&(a.failed, a.retrying, &b.error, b.status))
        });
    }
    Ok(all)
}

impl Group {
    fn cause(self) -> Option<Cause> {
        Some(Cause {
            error: self.error?,
            status: self.status,
            failed: self.failed,
            retrying: self.waiting,
        })
    }
}

fn scale_up(all: &mut HashMap<i32, Counts>, share: f64) {
    let errors = |counts: &Counts| {
        counts.causes.iter().map(|cause| cause.failed + cause.retrying).sum::<i64>()
    };
    let has_many_errors = all.values().map(errors).sum::<i64>() as f64 / share > COUNTED_ERRORS;
    let scale = |count: &mut i64| *count = (*count as f64 / share) as i64;
    for counts in all.values_mut() {
        counts.backlog_is_estimate = counts.backlog >= LARGE;
        counts.errors_are_estimates = has_many_errors && errors(counts) >= LARGE;
        let of_causes =
            counts.causes.iter_mut().flat_map(|cause| [&mut cause.failed, &mut cause.retrying]);
        of_causes.chain([&mut counts.backlog, &mut counts.failed]).for_each(scale);
    }
}

fn numbers(all: &HashMap<i32, Counts>, is_wanted: impl Fn(&Counts) -> bool) -> Vec<i32> {
    all.iter().filter(|(_, counts)| is_wanted(counts)).map(|(number, _)| *number).collect()
}

async fn count_backlogs(
    connection: &mut PgConnection,
    all: &mut HashMap<i32, Counts>,
) -> Result<()> {
    let rows = sqlx::query!(
        r#"SELECT number AS "number!", (SELECT count(*) FROM outbox.waiting(number, NULL)) AS "backlog!" FROM unnest($1::int[]) number"#,
        &numbers(all, |counts| !counts.backlog_is_estimate),
    );
    for row in rows.fetch_all(connection).await? {
        all.entry(row.number).or_default().backlog = row.backlog;
    }
    Ok(())
}

async fn count_errors(connection: &mut PgConnection, all: &mut HashMap<i32, Counts>) -> Result<()> {
    let groups = sqlx::query_as!(
        Group,
        r#"SELECT destination, last_status AS status, last_error AS error,
                  count(*) FILTER (WHERE state = 'failed') AS "failed!", count(*) FILTER (WHERE state <> 'failed') AS "waiting!"
           FROM outbox.queue WHERE destination = ANY ($1) AND attempt_count > 0 GROUP BY 1, 2, 3"#,
        &numbers(all, |counts| !counts.errors_are_estimates),
    );
    let groups = groups.fetch_all(&mut *connection).await?;
    for counts in all.values_mut().filter(|counts| !counts.errors_are_estimates) {
        (counts.failed, counts.causes) = (0, Vec::new());
    }
    for group in groups {
        let counts = all.entry(group.destination).or_default();
        counts.failed += group.failed;
        counts.causes.extend(group.cause());
    }

    // A few failed deliveries among millions of retries need an operator, and a sample would miss them.
    let few = sqlx::query!(
        r#"SELECT number AS "number!", count AS "failed!" FROM unnest($1::int[]) number,
           LATERAL (SELECT count(*) FROM (SELECT FROM outbox.queue WHERE destination = number AND state = 'failed' LIMIT $2) few) counted"#,
        &numbers(all, |counts| counts.errors_are_estimates),
        LARGE,
    );
    for row in few.fetch_all(connection).await? {
        let counts = all.entry(row.number).or_default();
        counts.failed = if row.failed < LARGE { row.failed } else { counts.failed.max(LARGE) };
    }
    Ok(())
}
