//! Bar charts. Each bar is one unit wide and up to a hundred high, and the page stretches them.

use chrono::{DateTime, Utc};

use crate::format::Number;

/// So that a single failure shows beside thousands.
const LEAST_HEIGHT: i64 = 2;

pub struct Chart {
    pub title: &'static str,
    pub tone: &'static str,
    pub summary: String,
    /// The value at the top edge.
    pub top: String,
    pub bars: Vec<Bar>,
    /// The times at the left, the middle and the right.
    pub ticks: Vec<String>,
}

pub struct Bar {
    pub height: i64,
    pub caption: String,
}

impl Chart {
    pub fn new(
        title: &'static str,
        tone: &'static str,
        summary: String,
        unit: &str,
        points: impl Iterator<Item = (DateTime<Utc>, i64)>,
    ) -> Self {
        let points: Vec<_> = points.collect();
        let top = round_up(points.iter().map(|point| point.1).max().unwrap_or(0));
        let bars = points.iter().map(|&(start, value)| Bar {
            height: if value == 0 { 0 } else { (value * 100 / top).max(LEAST_HEIGHT) },
            caption: format!("{}: {}{unit}", start.format("%a %R UTC"), value.grouped()),
        });
        let ticks = [points.first(), points.get(points.len() / 2), points.last()];
        let days = points.first().is_some_and(|first| (Utc::now() - first.0).num_hours() > 12);
        let form = if days { "%a %R" } else { "%R" };
        let ticks = ticks.into_iter().flatten().map(|point| point.0.format(form).to_string());
        let top = format!("{}{unit}", top.grouped());
        Self { title, tone, summary, top, bars: bars.collect(), ticks: ticks.collect() }
    }
}

/// The least number with one significant digit that is at least `value`.
fn round_up(value: i64) -> i64 {
    let value = value.max(1);
    let step = 10_i64.pow(value.ilog10());
    (value + step - 1) / step * step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_fit_under_a_round_top_and_a_small_value_still_shows() {
        let points = [0, 1, 1500, 2400].map(|value| (DateTime::UNIX_EPOCH, value));
        let chart = Chart::new("", "", String::new(), " ms", points.into_iter());
        assert_eq!(chart.top, "3,000 ms");
        assert_eq!(chart.bars.iter().map(|bar| bar.height).collect::<Vec<_>>(), [0, 2, 50, 80]);
    }
}
