//! Finding the deliveries that match a filter, by whichever indexes suit it.
//!
//! The SQL is put together at run time, so it is not checked when building. What a user gave is always
//! bound as an argument: only fixed fragments and the page's size are written into the text.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use sqlx::{PgConnection, Postgres, QueryBuilder};

use super::DeliveryFilter;
use super::DeliveryState::{Delivered, Delivering, Discarded, Failed, Held, Pending};
use super::moment::Moment;
use crate::DeliveryId;
use crate::time_range::seqs_between;
use outboxd_shared::Result;

/// Up to this many events of a type, it is quicker to start from them than from the deliveries.
const FEW_EVENTS: i64 = 10_000;
/// Up to this many destinations, it is quicker to merge their newest rows than to start from the events.
const FEW_DESTINATIONS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    NewestFirst,
    OldestFirst,
}

#[derive(Clone)]
pub(super) struct Search<'a> {
    filter: &'a DeliveryFilter,
    pub destinations: Vec<i32>,
    seqs: RangeInclusive<i64>,
    /// Whether to find the events first and then their deliveries, or to read each destination's deliveries.
    from_events: bool,
    pub direction: Direction,
    pub after: Option<DeliveryId>,
    /// Leaves out deliveries that have been attempted since.
    pub untouched_since: Option<DateTime<Utc>>,
    /// Leaves out deliveries that have changed in any way since.
    pub unchanged_since: Option<&'a Moment>,
}

impl<'a> Search<'a> {
    pub async fn plan(connection: &mut PgConnection, filter: &'a DeliveryFilter) -> Result<Self> {
        let known = sqlx::query!(
            r#"SELECT ARRAY(SELECT number FROM outbox.destinations WHERE $1::uuid IS NULL OR id = $1 ORDER BY 1) AS "destinations!",
                      (SELECT count(*) FROM (SELECT FROM outbox.events WHERE lower(type) = lower($2) LIMIT $3) few) AS "of_type!""#,
            filter.destination,
            filter.event_type.as_deref(),
            FEW_EVENTS,
        )
        .fetch_one(&mut *connection)
        .await?;
        let few_events = filter.key.is_some()
            || filter.event.is_some()
            || (filter.event_type.is_some() && known.of_type < FEW_EVENTS);
        let any_delivery = filter.state.is_none()
            && filter.destination.is_none()
            && filter.last_status.is_none()
            && filter.last_error.is_none();
        Ok(Self {
            filter,
            from_events: few_events
                || (any_delivery
                    && (filter.event_type.is_some()
                        || known.destinations.len() > FEW_DESTINATIONS)),
            destinations: known.destinations,
            seqs: seqs_between(connection, filter.since, filter.until).await?,
            direction: Direction::NewestFirst,
            after: None,
            untouched_since: None,
            unchanged_since: None,
        })
    }

    /// Leaves out the events after this one.
    pub fn stop_after(&mut self, seq: i64) {
        self.seqs = *self.seqs.start()..=seq.min(*self.seqs.end());
    }

    pub async fn next(&self, connection: &mut PgConnection, limit: i64) -> Result<Vec<DeliveryId>> {
        let mut sql = QueryBuilder::new("");
        self.push_matches(&mut sql, Some(limit));
        let order = self.order();
        sql.push(format_args!(" ORDER BY 1 {order}, 2 {order} LIMIT {limit}"));
        let rows = sql.build_query_as().fetch_all(connection).await?;
        Ok(rows
            .into_iter()
            .map(|(event_seq, destination)| DeliveryId { event_seq, destination })
            .collect())
    }

    pub async fn count(&self, connection: &mut PgConnection) -> Result<i64> {
        let mut sql = QueryBuilder::new("SELECT count(*) FROM (");
        self.push_matches(&mut sql, None);
        Ok(sql.push(") matches").build_query_scalar().fetch_one(connection).await?)
    }

    fn order(&self) -> &'static str {
        if self.direction == Direction::NewestFirst { "DESC" } else { "ASC" }
    }

    /// `OFFSET 0` keeps the planner from merging a subquery into the outer one, and so fixes the join order.
    fn push_matches(&self, sql: &mut QueryBuilder<Postgres>, limit: Option<i64>) {
        let order = self.order();
        if self.from_events {
            sql.push("SELECT e.seq, x.destination FROM (SELECT seq, destinations FROM outbox.events e WHERE true");
            self.push_range(sql, "seq");
            self.push_event_conditions(sql);
            sql.push(format_args!(" ORDER BY seq {order} OFFSET 0) e, LATERAL ("));
        } else {
            sql.push("SELECT x.event_seq, x.destination FROM unnest(")
                .push_bind(&self.destinations)
                .push(") d, LATERAL (");
        }
        for (index, source) in self.sources().iter().enumerate() {
            sql.push(if index == 0 { "(" } else { " UNION ALL (" });
            sql.push("SELECT destination, event_seq FROM outbox.").push(source);
            if self.from_events {
                // The `+ 0` keeps the planner from looking up each destination of the filter for each event.
                sql.push(" AND event_seq = e.seq AND destination = ANY (e.destinations) AND destination + 0 = ANY (");
                sql.push_bind(&self.destinations).push(")");
            } else {
                sql.push(" AND destination = d");
                self.push_range(sql, "event_seq");
                if self.filter.event_type.is_some() {
                    sql.push(" AND (SELECT true FROM outbox.events e WHERE seq = event_seq");
                    self.push_event_conditions(sql);
                    sql.push(")");
                }
            }
            self.push_delivery_conditions(sql);
            self.push_lease_condition(sql);
            match limit {
                Some(limit) if !self.from_events => {
                    sql.push(format_args!(" ORDER BY event_seq {order} LIMIT {limit})"))
                }
                _ => sql.push(" OFFSET 0)"),
            };
        }
        sql.push(") x");
    }

    /// The tables that can hold the wanted state, each with a condition that its partial indexes recognise.
    fn sources(&self) -> &'static [&'static str] {
        match self.filter.state {
            // Only a discarded delivery ends on an error.
            None if self.filter.last_error.is_some() => {
                &["queue q WHERE true", "history WHERE state = 'discarded'"]
            }
            None => &["queue q WHERE true", "history WHERE true"],
            Some(Pending) => &["queue q WHERE state = 'pending'"],
            Some(Delivering) => &["queue q WHERE state <> 'failed'"],
            Some(Held) => &["queue q WHERE state = 'held'"],
            Some(Failed) => &["queue q WHERE state = 'failed'"],
            Some(Delivered) if self.filter.last_error.is_some() => &["history WHERE false"],
            Some(Delivered) => &["history WHERE state = 'delivered'"],
            Some(Discarded) => &["history WHERE state = 'discarded'"],
        }
    }

    /// A leased row counts as delivering, whatever state it has.
    fn push_lease_condition(&self, sql: &mut QueryBuilder<Postgres>) {
        let Some(state @ (Pending | Held | Delivering)) = self.filter.state else { return };
        let of = if self.from_events { "q.destination" } else { "d" };
        sql.push(if state == Delivering {
            " AND event_seq = ANY (ARRAY("
        } else {
            " AND (event_seq NOT IN ("
        });
        sql.push(format_args!(
            "SELECT unnest(event_seqs) FROM outbox.leases l WHERE l.destination = {of} AND until > "
        ));
        // A lease that runs out makes a delivery pending with no write.
        match self.unchanged_since {
            Some(moment) => sql.push_bind(moment.at),
            None => sql.push("now()"),
        };
        sql.push("))");
    }

    fn push_range(&self, sql: &mut QueryBuilder<Postgres>, column: &'static str) {
        let (mut low, mut high) = self.seqs.clone().into_inner();
        match (self.after, self.direction) {
            (Some(after), Direction::NewestFirst) => high = high.min(after.event_seq),
            (Some(after), Direction::OldestFirst) => low = low.max(after.event_seq),
            (None, _) => {}
        }
        sql.push(format_args!(" AND {column} BETWEEN "))
            .push_bind(low)
            .push(" AND ")
            .push_bind(high);
    }

    fn push_event_conditions(&self, sql: &mut QueryBuilder<Postgres>) {
        if let Some(event_type) = self.filter.event_type.as_deref() {
            sql.push(" AND lower(e.type) = ").push_bind(event_type.to_ascii_lowercase());
        }
        if let Some(key) = self.filter.key.as_deref() {
            sql.push(" AND e.key = ").push_bind(key);
        }
        if let Some(event) = self.filter.event {
            sql.push(" AND e.id = ").push_bind(event);
        }
    }

    fn push_delivery_conditions(&self, sql: &mut QueryBuilder<Postgres>) {
        if let Some(status) = self.filter.last_status {
            sql.push(" AND attempt_count > 0 AND last_status = ").push_bind(status.get() as i16);
        }
        if let Some(error) = self.filter.last_error.as_deref() {
            sql.push(" AND attempt_count > 0 AND last_error = ").push_bind(error);
        }
        if let Some(since) = self.filter.since {
            sql.push(" AND published_at >= ").push_bind(since.0);
        }
        if let Some(until) = self.filter.until {
            sql.push(" AND published_at < ").push_bind(until.0);
        }
        if let Some(since) = self.untouched_since {
            sql.push(" AND (last_attempt_at IS NULL OR last_attempt_at < ")
                .push_bind(since)
                .push(")");
        }
        if let Some(moment) = self.unchanged_since {
            moment.push_unchanged(sql);
        }
        if let Some(after) = self.after {
            sql.push(if self.direction == Direction::NewestFirst {
                " AND (event_seq, destination) < ("
            } else {
                " AND (event_seq, destination) > ("
            });
            sql.push_bind(after.event_seq).push(", ").push_bind(after.destination).push(")");
        }
    }
}
