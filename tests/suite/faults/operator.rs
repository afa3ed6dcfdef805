//! An operator who keeps replaying, pausing and resuming the flaky destination.

use std::time::Duration;

use outboxd_tests::{App, json, text};
use rand::prelude::*;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::caller::Caller;
use super::fleet::Fleet;

pub struct Operator {
    caller: Caller,
    destination: String,
}

/// Of a delivered event. It and the later events of its key go again.
pub struct Replay {
    pub destination: String,
    pub event: String,
    pub asked_at: f64,
}

impl Operator {
    pub fn new(app: &App, fleet: &Fleet<'_>, destination: &str) -> Self {
        Self { caller: fleet.apis(&app.operator), destination: destination.to_owned() }
    }

    pub async fn work_during(&self, storm: impl Future<Output = ()>, seed: u64) -> Vec<Replay> {
        let (over, mut random) = (CancellationToken::new(), StdRng::seed_from_u64(seed));
        let mut replays = Vec::new();
        let work = async {
            while !over.is_cancelled() {
                self.replay_failed().await;
                replays.extend(self.replay_a_delivered_one(&mut random).await);
                self.control("pause").await;
                sleep(Duration::from_millis(random.random_range(0..600))).await;
                self.control("resume").await;
                over.run_until_cancelled(sleep(Duration::from_millis(
                    random.random_range(500..2500),
                )))
                .await;
            }
        };
        tokio::join!(work, async {
            storm.await;
            over.cancel();
        });
        replays
    }

    pub async fn replay_failed(&self) {
        let failed = json!({"filter": {"state": "failed"}});
        self.caller.post("/v1/deliveries/replay", failed).await.first().expect(200);
    }

    async fn replay_a_delivered_one(&self, random: &mut StdRng) -> Option<Replay> {
        let destination = self.destination.clone();
        let recent = format!("/v1/deliveries?state=delivered&limit=20&destination={destination}");
        let recent = self.caller.get(&recent).await;
        let delivery = recent["data"].as_array()?.choose(random)?;
        let path = format!("/v1/deliveries/{}/replay", text(&delivery["id"]));
        let told = self.caller.post(&path, json!({})).await;
        told.first().expect(200);
        Some(Replay {
            destination,
            event: text(&delivery["event_id"]).to_owned(),
            asked_at: told.waited.start,
        })
    }

    async fn control(&self, verb: &str) {
        let path = format!("/v1/destinations/{}/{verb}", self.destination);
        self.caller.post(&path, json!({})).await.first().expect(200);
    }
}
