//! Attempts over the time that the query's `range` names.

use outboxd_outbox::activity::{self, Bucket};
use uuid::Uuid;

use super::chart::Chart;
use crate::format::Number;
use crate::web::{Result, Visit};

/// A name, the minutes in a bucket, and the buckets.
const RANGES: [(&str, i32, i32); 4] =
    [("1h", 1, 60), ("6h", 6, 60), ("24h", 30, 48), ("48h", 60, 48)];

pub struct Activity {
    pub range: &'static str,
    pub minutes: i32,
    pub charts: [Chart; 3],
}

impl Activity {
    pub async fn load(visit: &Visit, destination: Option<Uuid>) -> Result<Self> {
        let wanted = RANGES.into_iter().find(|range| range.0 == visit.query.get("range"));
        let (range, minutes, count) = wanted.unwrap_or(RANGES[0]);
        let buckets = activity::series(&visit.db, destination, minutes, count).await?;
        Ok(Self { range, minutes, charts: charts(&buckets) })
    }

    pub fn covers(&self, range: &str) -> bool {
        self.range == range
    }

    pub fn ranges(&self) -> [&'static str; 4] {
        RANGES.map(|range| range.0)
    }
}

fn charts(buckets: &[Bucket]) -> [Chart; 3] {
    let counts = |title, tone, count: fn(&Bucket) -> i64| {
        let total = buckets.iter().map(count).sum::<i64>().grouped();
        Chart::new(title, tone, total, "", buckets.iter().map(|one| (one.start, count(one))))
    };
    let attempts = |bucket: &Bucket| (bucket.succeeded + bucket.failed) as f64;
    let latency = |bucket: &Bucket| bucket.latency_ms.unwrap_or(0.0);
    let spent: f64 = buckets.iter().map(|bucket| latency(bucket) * attempts(bucket)).sum();
    let mean = (spent / buckets.iter().map(attempts).sum::<f64>().max(1.0)).ceil() as i64;
    let latencies = buckets.iter().map(|bucket| (bucket.start, latency(bucket).ceil() as i64));
    [
        counts("Delivered", "good", |bucket| bucket.succeeded),
        counts("Failed attempts", "bad", |bucket| bucket.failed),
        Chart::new("Mean latency", "busy", format!("{} ms", mean.grouped()), " ms", latencies),
    ]
}
