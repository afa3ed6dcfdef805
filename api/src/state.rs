//! What handlers work with. Each HTTP thread has its own, so a request crosses no threads and takes no locks.

use std::sync::Arc;

use outboxd_shared::Db;
use outboxd_shared::db::Database;
use outboxd_shared::destinations::Transports;
use outboxd_shared::outbox::events::{NewEvent, publish_requested};
use outboxd_shared::shop::adjust::{Adjustment, adjust_stock};
use outboxd_shared::shop::checkout::Checkout;
use outboxd_shared::shop::place::place_orders;
use outboxd_shared::shop::transition::{Transition, move_orders};

use crate::ApiSettings;
use crate::auth::KnownKeys;
use crate::batcher::Batcher;
use crate::body::BodyBudget;
use crate::patience::WaitingRoom;
use crate::rate_limit::RateLimit;

/// Two pools, so that slow lists and operators' work never keep an order waiting.
const BATCH_CONNECTIONS: usize = 6;
const OTHER_CONNECTIONS: usize = 6;

/// What all threads share.
pub struct Process {
    pub settings: ApiSettings,
    pub database: Database,
    pub transports: Transports,
    pub rate_limit: RateLimit,
    pub body_budget: BodyBudget,
}

pub struct State {
    pub process: Arc<Process>,
    pub db: Db,
    pub known_keys: KnownKeys,
    pub waiting_room: WaitingRoom,
    pub checkouts: Batcher<Checkout>,
    pub transitions: Batcher<Transition>,
    pub adjustments: Batcher<Adjustment>,
    pub events: Batcher<NewEvent>,
}

impl State {
    pub fn new(process: Arc<Process>) -> Self {
        let batches = Db::new(&process.database, BATCH_CONNECTIONS);
        Self {
            db: Db::new(&process.database, OTHER_CONNECTIONS),
            checkouts: Batcher::start(&batches, place_orders),
            transitions: Batcher::start(&batches, move_orders),
            adjustments: Batcher::start(&batches, adjust_stock),
            events: Batcher::start(&batches, async |connection, requests, _| {
                publish_requested(connection, requests).await
            }),
            known_keys: KnownKeys::new(batches),
            waiting_room: WaitingRoom::default(),
            process,
        }
    }
}
