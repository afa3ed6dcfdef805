//! The checker: what clients were told, what the database holds and what receivers saw must agree.

mod deliveries;
mod orders;
mod report;
mod waits;

use std::collections::HashMap;

use outboxd_tests::Database;

use self::report::{Breach, Report};
use super::operator::Replay;
use super::plan::Plan;
use super::receivers::{Destination, Receivers};
use super::shoppers::{Visit, opening_stock};
use super::timeline::Timeline;

pub struct Evidence {
    timeline: Timeline,
    visits: Vec<Visit>,
    replays: Vec<Replay>,
    opening_stock: Vec<(&'static str, i64)>,
    /// SKU, on hand and reserved.
    closing_stock: Vec<(String, i64, i64)>,
    /// Ids and documents, by email address.
    orders: HashMap<String, Vec<(String, String)>>,
    /// By key, oldest first.
    events: HashMap<String, Vec<Event>>,
    /// By destination name and event.
    deliveries: HashMap<(String, i64), Delivery>,
    /// The destination, the last error and the data of each delivery that was ever `failed`.
    failures: Vec<(String, String, String)>,
}

struct Event {
    seq: i64,
    id: String,
    event_type: String,
    data: String,
    published_at: f64,
}

struct Delivery {
    state: String,
    attempts: i32,
    timeouts: i64,
    losses: i64,
}

/// A request, as its receiver saw it.
struct Arrival {
    /// The position of its event among those of its key.
    position: usize,
    at: f64,
    started: u64,
    ended: u64,
    status: Option<u16>,
}

/// One order's events, and all requests that one destination got for them, in order of arrival.
struct Thread<'a> {
    destination: &'a Destination,
    key: &'a str,
    events: Vec<&'a Event>,
    arrivals: Vec<Arrival>,
}

impl Evidence {
    /// Notes each delivery that fails, since the operator soon replays it.
    pub async fn watch_for_failures(db: &Database) {
        db.execute(
            "CREATE TABLE public.failures (destination int, event_seq bigint, last_error text);
             CREATE FUNCTION public.note_failure() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 INSERT INTO public.failures VALUES (NEW.destination, NEW.event_seq, NEW.last_error); RETURN NULL;
             END $$;
             CREATE TRIGGER failures AFTER UPDATE OF state ON outbox.queue
             FOR EACH ROW WHEN (NEW.state = 'failed') EXECUTE FUNCTION public.note_failure()",
        )
        .await;
    }

    pub async fn gather(
        db: &Database,
        plan: &Plan,
        timeline: Timeline,
        visits: Vec<Visit>,
        replays: Vec<Replay>,
    ) -> Self {
        let mut orders: HashMap<_, Vec<_>> = HashMap::new();
        let sql = "SELECT folded_email, id::text, document::text FROM outbox_shop.orders";
        for (email, id, document) in db.rows::<(String, String, String)>(sql).await {
            orders.entry(email).or_default().push((id, document));
        }
        let mut events: HashMap<String, Vec<_>> = HashMap::new();
        let sql = "SELECT key, seq, id::text, type, data::text, date_part('epoch', published_at)
                   FROM outbox.events WHERE type LIKE 'order.%' OR key LIKE 'late-%' ORDER BY seq";
        for (key, seq, id, event_type, data, time) in db.rows::<(_, _, _, _, _, f64)>(sql).await {
            let published_at = time - timeline.clock.unix_time_of_start;
            events.entry(key).or_default().push(Event { seq, id, event_type, data, published_at });
        }
        let sql = "SELECT name, event_seq, state::text, attempt_count, coalesce(timeouts, 0), coalesce(losses, 0)
                   FROM outbox.deliveries JOIN outbox.destinations ON number = destination
                   LEFT JOIN (SELECT destination, event_seq, count(*) FILTER (WHERE error = 'timeout') AS timeouts,
                                     count(*) FILTER (WHERE error = 'lost') AS losses
                              FROM outbox.earlier_attempts GROUP BY 1, 2) t USING (destination, event_seq)";
        let deliveries =
            db.rows(sql).await.into_iter().map(|(name, seq, state, attempts, timeouts, losses)| {
                ((name, seq), Delivery { state, attempts, timeouts, losses })
            });
        let failures = "SELECT name, last_error, data::text FROM public.failures
                        JOIN outbox.destinations ON number = destination JOIN outbox.events ON seq = event_seq";
        Self {
            opening_stock: opening_stock(plan.orders),
            closing_stock: db.rows("SELECT sku, on_hand, reserved FROM outbox_shop.products").await,
            deliveries: deliveries.collect(),
            failures: db.rows(failures).await,
            timeline,
            visits,
            replays,
            orders,
            events,
        }
    }

    pub fn judge(self, receivers: &Receivers) -> Report {
        let mut report = Report::default();
        orders::check(&self, &mut report);
        for destination in receivers.all() {
            let threads = self.threads(destination, &mut report);
            threads.iter().for_each(|thread| deliveries::check(&self, thread, &mut report));
            if destination.id == receivers.steady.id {
                waits::check(&self, &threads, &mut report);
            }
        }
        for (destination, error, data) in &self.failures {
            if !receivers.may_fail(destination, data) {
                report.add(Breach::Failed, format!("{destination}, after {error}: {data}"));
            }
        }
        report.replays = self.replays.len();
        report.faults = self.timeline.faults;
        report
    }

    fn threads<'a>(&'a self, destination: &'a Destination, report: &mut Report) -> Vec<Thread<'a>> {
        let (mut threads, mut places) = (Vec::new(), HashMap::new());
        for (key, events) in &self.events {
            let wanted = |event: &&Event| destination.event_types.contains(&&*event.event_type);
            let events: Vec<_> = events.iter().filter(wanted).collect();
            places.extend(
                events
                    .iter()
                    .zip(0..)
                    .map(|(event, position)| (&*event.id, (threads.len(), position))),
            );
            threads.push(Thread { destination, key, events, arrivals: Vec::new() });
        }
        for request in destination.receiver.requests() {
            let place =
                places.get(request.id()).filter(|&&(thread, position): &&(usize, usize)| {
                    let data = &threads[thread].events[position].data;
                    request.body.strip_suffix('}').is_some_and(|body| body.ends_with(data))
                });
            let Some(&(thread, position)) = place else {
                let what = format!(
                    "{} got what no event of its holds: {}",
                    destination.name, request.body
                );
                report.add(Breach::Mismatch, what);
                continue;
            };
            threads[thread].arrivals.push(Arrival {
                position,
                at: self.timeline.clock.at(request.at),
                started: request.started,
                ended: request.ended.unwrap_or(u64::MAX),
                status: request.status,
            });
        }
        threads
    }
}

impl Thread<'_> {
    /// For a failure's message: `#0 at 5.12 s: 500, #0 at 5.31 s: 200, #1 at 5.33 s: 200`.
    fn story(&self) -> String {
        let arrivals = self.arrivals.iter().map(|Arrival { position, at, status, .. }| {
            format!(
                "#{position} at {at:.2} s: {}",
                status.map_or("no answer".into(), |status| status.to_string())
            )
        });
        format!(
            "{} saw of order {}: {}",
            self.destination.name,
            self.key,
            arrivals.collect::<Vec<_>>().join(", ")
        )
    }
}
