//! Which faults strike whom, and when. The seed decides; the machine adds its own timing.

use std::fmt;
use std::time::Duration;

use outboxd_tests::Fault::{self, Cut, Stall};
use rand::prelude::*;

use self::Harm::*;

pub const APIS: usize = 2;
pub const WORKERS: usize = 3;
/// A run is stretched until it asks no more than this of a small machine.
const MOST_ORDERS_A_SECOND: f64 = 250.0;
const SHORTEST_ROUND: f64 = 23.0;
/// Seconds. Others take over the leases, and are still sending when their first holder comes back.
const PAST_THE_LEASE: f64 = 11.5;

/// Each round deals these hands, which run side by side. Each fault has its length in seconds.
const API_HAND: &[(Harm, f64)] = &[
    (Kill, 0.5),
    (Terminate, 0.5),
    (Freeze, 6.5),
    (Outage(Cut), 1.0),
    (Outage(Stall), 2.0),
    (LostReplies(Cut), 3.0),
    (LostReplies(Stall), 0.1),
];
const FIRST_WORKER_HAND: &[(Harm, f64)] =
    &[(Outage(Cut), PAST_THE_LEASE), (Kill, 0.5), (Freeze, 2.0), (LostReplies(Cut), 1.5)];
const SECOND_WORKER_HAND: &[(Harm, f64)] =
    &[(Freeze, PAST_THE_LEASE), (Terminate, 0.5), (Outage(Cut), 1.0), (Outage(Stall), 1.0)];
const FAULTS_IN_A_ROUND: usize =
    API_HAND.len() + FIRST_WORKER_HAND.len() + SECOND_WORKER_HAND.len() + 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    /// kill -9, or for the database an immediate shutdown. Then a new start.
    Kill,
    Terminate,
    Freeze,
    /// Of the link to the database, for open and new connections.
    Outage(Fault),
    /// The database commits, and the link breaks before its reply.
    LostReplies(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Api(usize),
    Worker(usize),
    Database,
}

#[derive(Clone, Copy)]
pub struct Strike {
    pub target: Target,
    pub harm: Harm,
    /// From the start of the round.
    pub at: Duration,
    pub lasts: Duration,
}

/// No two hands of a round have a target in common.
pub struct Round {
    pub processes: [Vec<Strike>; 3],
    pub database: Vec<Strike>,
}

pub struct Plan {
    pub seed: u64,
    pub orders: usize,
    pub rounds: Vec<Round>,
    pub round_length: Duration,
    faults: usize,
}

impl Plan {
    pub fn from_environment() -> Self {
        let setting = |name: &str, default: usize| match std::env::var(name) {
            Ok(text) => text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")),
            Err(_) => default,
        };
        let seed = setting("OUTBOXD_TEST_SEED", 1) as u64;
        let orders = setting("OUTBOXD_TEST_ORDERS", 1200);
        let faults = setting("OUTBOXD_TEST_FAULTS", FAULTS_IN_A_ROUND);
        assert!(orders >= 500 && faults >= FAULTS_IN_A_ROUND, "a smaller run proves too little");

        let count = faults.div_ceil(FAULTS_IN_A_ROUND);
        let length = SHORTEST_ROUND.max(orders as f64 / MOST_ORDERS_A_SECOND / count as f64);
        let mut dealer = Dealer { random: StdRng::seed_from_u64(seed), length, left: faults };
        let rounds = (0..count).map(|number| dealer.round(number)).collect();
        Self { seed, orders, rounds, round_length: Duration::from_secs_f64(length), faults }
    }

    pub fn length(&self) -> Duration {
        self.round_length * self.rounds.len() as u32
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, orders, faults, .. } = self;
        write!(
            formatter,
            "seed {seed}: {orders} orders and {faults} faults in {:.0?}",
            self.length()
        )
    }
}

struct Dealer {
    random: StdRng,
    length: f64,
    left: usize,
}

impl Dealer {
    fn round(&mut self, number: usize) -> Round {
        let mut workers: [_; WORKERS] = std::array::from_fn(Target::Worker);
        workers.shuffle(&mut self.random);
        let downtime = if number % 4 == 3 { PAST_THE_LEASE } else { 1.0 };
        Round {
            database: self.hand(&[(Kill, downtime)], &[Target::Database]),
            processes: [
                self.hand(FIRST_WORKER_HAND, &workers[1..]),
                self.hand(SECOND_WORKER_HAND, &workers[..1]),
                self.hand(API_HAND, &std::array::from_fn::<_, APIS, _>(Target::Api)),
            ],
        }
    }

    /// Shuffles the faults, and spreads the round's spare time between them.
    fn hand(&mut self, faults: &[(Harm, f64)], targets: &[Target]) -> Vec<Strike> {
        let mut faults = faults.to_vec();
        faults.shuffle(&mut self.random);
        faults.truncate(self.left);
        self.left -= faults.len();
        let spare = self.length - 2.0 - faults.iter().map(|(_, lasts)| lasts).sum::<f64>();
        let mut idle: Vec<f64> =
            faults.iter().map(|_| self.random.random_range(0.0..spare)).collect();
        idle.sort_by(f64::total_cmp);
        let mut busy = 0.0;
        let strike = |((harm, lasts), idle)| {
            let at = Duration::from_secs_f64(busy + idle);
            busy += lasts;
            let target = *targets.choose(&mut self.random).unwrap();
            Strike { target, harm, at, lasts: Duration::from_secs_f64(lasts) }
        };
        faults.into_iter().zip(idle).map(strike).collect()
    }
}
