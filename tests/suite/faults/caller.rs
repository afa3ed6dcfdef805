//! A client that does as the manual says: it sends the same key again until the answer is final.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use outboxd_tests::{Call, Client, Response, Value};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::plan::APIS;
use super::timeline::Clock;

/// Seconds before it hangs up on the first try, the second, and all later ones.
const PATIENCE: [u64; 3] = [2, 4, 7];
const BETWEEN_TRIES: Duration = Duration::from_millis(200);
const GIVE_UP_AFTER: f64 = 60.0;

/// Where each API process listens, while it runs.
pub type Addresses = Arc<Mutex<[Option<String>; APIS]>>;

#[derive(Clone)]
pub struct Caller {
    client: Client,
    addresses: Addresses,
    pub clock: Clock,
}

/// All that a client learnt about one idempotency key.
pub struct Told {
    pub answers: Vec<Response>,
    /// From the first try to the first final answer.
    pub waited: Range<f64>,
    pub retried: bool,
}

impl Told {
    pub fn first(&self) -> &Response {
        &self.answers[0]
    }
}

impl Caller {
    pub fn new(client: &Client, addresses: &Addresses, clock: Clock) -> Self {
        Self { client: client.clone(), addresses: addresses.clone(), clock }
    }

    pub async fn get(&self, path: &str) -> Value {
        self.insist(0, |api| api.get(path)).await.first().expect(200)
    }

    /// One request in eight goes to both processes at once. One that had trouble is sent again afterwards.
    pub async fn post(&self, path: &str, body: Value) -> Told {
        let (key, body) = (Uuid::new_v4(), body.to_string());
        let dice = usize::from(key.as_bytes()[0]);
        let call = |api: &Client| api.call("POST", path).json_text(&*body).key(&key.to_string());
        let twin = async { if dice < 32 { Some(self.insist(dice + 1, call).await) } else { None } };
        let (mut told, twin) = tokio::join!(self.insist(dice, call), twin);
        told.answers.extend(twin.into_iter().flat_map(|twin| twin.answers));
        if told.retried {
            told.answers.extend(self.insist(dice, call).await.answers);
        }
        told
    }

    async fn insist(&self, first_api: usize, call: impl Fn(&Client) -> Call) -> Told {
        let (began, mut api) = (self.clock.now(), first_api);
        let mut last = None;
        while self.clock.now() - began < GIVE_UP_AFTER {
            let address = self.addresses.lock().unwrap()[api % APIS].clone();
            let patience = Duration::from_secs(PATIENCE[(api - first_api).min(2)]);
            if let Some(address) = address
                && let Ok(Ok(mut answer)) =
                    timeout(patience, call(&self.client.at(&address)).try_send()).await
            {
                // A process that was frozen while it read a request answers 408.
                if !matches!(answer.status, 408 | 500..)
                    && !answer.body.contains("\"request_in_flight\"")
                {
                    // Headers keep their connection's whole read buffer alive.
                    answer.headers = Default::default();
                    let waited = began..self.clock.now();
                    return Told { answers: vec![answer], waited, retried: api != first_api };
                }
                last = Some(answer);
            }
            api += 1;
            sleep(BETWEEN_TRIES).await;
        }
        panic!(
            "G2, G7: a request had no final answer for {GIVE_UP_AFTER} s. The last was {last:?}"
        );
    }
}
