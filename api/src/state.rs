//! What handlers work with. Each HTTP thread has its own, with a second thread that commits its batches.

use std::sync::Arc;

use actix_rt::Arbiter;
use outboxd_outbox::destinations::Kinds;
use outboxd_outbox::events::{NewEvent, Published, publish_requested};
use outboxd_shared::Db;
use outboxd_shared::db::Database;
use outboxd_shop::adjust::{Adjusted, Adjustment, adjust_stock};
use outboxd_shop::checkout::Checkout;
use outboxd_shop::order::{Order, PlacedOrder};
use outboxd_shop::place::place_orders;
use outboxd_shop::transition::{Transition, move_orders};

use crate::auth::KnownKeys;
use crate::batcher::Batcher;
use crate::body::BodyBudget;
use crate::patience::WaitingRoom;
use crate::rate_limit::RateLimit;
use crate::settings::ApiSettings;

/// Separate pools, so that slow lists and operators' work never keep an order waiting.
const BATCH_CONNECTIONS: usize = 6;
const KEY_CONNECTIONS: usize = 1;
const OTHER_CONNECTIONS: usize = 5;

/// What all threads share.
pub struct Process {
    pub settings: ApiSettings,
    pub database: Database,
    pub kinds: Kinds,
    pub rate_limit: RateLimit,
    pub body_budget: BodyBudget,
}

pub struct State {
    pub process: Arc<Process>,
    pub db: Db,
    pub known_keys: KnownKeys,
    pub waiting_room: WaitingRoom,
    pub checkouts: Batcher<Checkout, PlacedOrder>,
    pub transitions: Batcher<Transition, Order>,
    pub adjustments: Batcher<Adjustment, Adjusted>,
    pub events: Batcher<NewEvent, Published>,
}

impl State {
    pub fn new(process: Arc<Process>) -> Self {
        let thread = Arbiter::new();
        let batches = Db::new(&process.database, BATCH_CONNECTIONS);
        let keys = Db::new(&process.database, KEY_CONNECTIONS);
        let db = Db::new(&process.database, OTHER_CONNECTIONS);
        thread.spawn(batches.clone().open_first());
        actix_rt::spawn(keys.clone().open_first());
        actix_rt::spawn(db.clone().open_first());
        Self {
            db,
            checkouts: Batcher::start(&thread, &batches, place_orders),
            transitions: Batcher::start(&thread, &batches, move_orders),
            adjustments: Batcher::start(&thread, &batches, adjust_stock),
            events: Batcher::start(&thread, &batches, async |connection, requests, _| {
                publish_requested(connection, requests).await
            }),
            known_keys: KnownKeys::new(keys),
            waiting_room: WaitingRoom::default(),
            process,
        }
    }
}
