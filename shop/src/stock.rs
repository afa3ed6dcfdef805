//! Locked products, changed in memory and written back with their ledger rows.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use outboxd_shared::add_write;
use sqlx::PgTransaction;
use uuid::Uuid;

use crate::locking::Locking;
use crate::order::Order;
use crate::products::{LedgerEntry, Sku};
use outboxd_shared::db::Writes;
use outboxd_shared::{Busy, Error, Result};

pub(crate) struct LockedProduct {
    pub id: i32,
    pub sku: Sku,
    pub name: String,
    pub price: i64,
    pub currency: String,
    pub on_hand: i64,
    pub reserved: i64,
    changed: bool,
}

impl LockedProduct {
    pub fn available(&self) -> i64 {
        self.on_hand - self.reserved
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Movement {
    Reserve,
    Release,
    Ship,
}

/// The ledger rows to write, by column.
#[derive(Default)]
struct Changes {
    products: Vec<i32>,
    orders: Vec<Option<Uuid>>,
    on_hand: Vec<i64>,
    reserved: Vec<i64>,
    reasons: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Stock {
    products: HashMap<String, LockedProduct>,
    skipped: HashSet<String>,
    changes: Changes,
    now: DateTime<Utc>,
}

impl Stock {
    /// Locks in order of SKU, so that two batches cannot deadlock.
    pub async fn lock(
        transaction: &mut PgTransaction<'_>,
        skus: impl Iterator<Item = &Sku>,
        locking: Locking,
    ) -> Result<Self> {
        let mut stock = Self::default();
        let mut skus: Vec<_> = skus.map(Sku::folded).collect();
        if skus.is_empty() {
            return Ok(stock);
        }
        if locking == Locking::Skip {
            let busy = sqlx::query_scalar!(
                r#"WITH free AS MATERIALIZED (
                       SELECT folded_sku FROM outbox_shop.products WHERE folded_sku = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED)
                   SELECT folded_sku AS "sku!" FROM outbox_shop.products WHERE folded_sku = ANY ($1) EXCEPT TABLE free"#,
                &skus
            );
            stock.skipped = busy.fetch_all(&mut **transaction).await?.into_iter().collect();
            skus.retain(|sku| !stock.skipped.contains(sku));
        }
        let rows = sqlx::query!(
            r#"SELECT id, sku, folded_sku, name, price, currency, on_hand, reserved, now() AS "now!"
               FROM outbox_shop.products WHERE folded_sku = ANY ($1) ORDER BY folded_sku FOR NO KEY UPDATE"#,
            &skus
        );
        for row in rows.fetch_all(&mut **transaction).await? {
            let (id, name, price, currency) = (row.id, row.name, row.price, row.currency);
            let sku = row.sku.parse().map_err(Error::Inconsistent)?;
            let product = LockedProduct {
                id,
                sku,
                name,
                price,
                currency,
                on_hand: row.on_hand,
                reserved: row.reserved,
                changed: false,
            };
            stock.products.insert(row.folded_sku, product);
            stock.now = row.now;
        }
        Ok(stock)
    }

    /// The database's time, known once any product has been locked.
    pub fn now(&self) -> DateTime<Utc> {
        self.now
    }

    /// `Busy` if one of these was skipped, because another transaction holds it.
    pub fn require_locked<'a>(&self, skus: impl IntoIterator<Item = &'a Sku>) -> Result<(), Busy> {
        let is_skipped = |sku: &Sku| self.skipped.contains(&sku.folded());
        if !self.skipped.is_empty() && skus.into_iter().any(is_skipped) {
            Err(Busy::Row)
        } else {
            Ok(())
        }
    }

    pub fn product(&self, sku: &Sku) -> Option<&LockedProduct> {
        self.products.get(&sku.folded())
    }

    pub fn move_for(&mut self, order: &Order, movement: Movement) -> Result<()> {
        let (on_hand, reserved, reason) = match movement {
            Movement::Reserve => (0, 1, "reserved"),
            Movement::Release => (0, -1, "released"),
            Movement::Ship => (-1, -1, "fulfilled"),
        };
        for line in &order.lines {
            self.change(
                &line.sku,
                Some(order.id),
                on_hand * line.quantity,
                reserved * line.quantity,
                reason,
            )?;
        }
        Ok(())
    }

    pub fn adjust(&mut self, sku: &Sku, delta: i64, reason: &str) -> Result<LedgerEntry> {
        self.change(sku, None, delta, 0, reason)?;
        Ok(LedgerEntry {
            delta,
            reserved_delta: 0,
            reason: reason.to_owned(),
            order_id: None,
            created_at: self.now,
        })
    }

    fn change(
        &mut self,
        sku: &Sku,
        order: Option<Uuid>,
        on_hand: i64,
        reserved: i64,
        reason: &str,
    ) -> Result<()> {
        let product = self.products.get_mut(&sku.folded());
        let product =
            product.ok_or_else(|| Error::Inconsistent(format!("product {sku} has vanished")))?;
        product.on_hand += on_hand;
        product.reserved += reserved;
        product.changed = true;
        self.changes.products.push(product.id);
        self.changes.orders.push(order);
        self.changes.on_hand.push(on_hand);
        self.changes.reserved.push(reserved);
        self.changes.reasons.push(reason.to_owned());
        Ok(())
    }

    pub fn save(&self, writes: &mut Writes) {
        let changed: Vec<_> = self.products.values().filter(|product| product.changed).collect();
        add_write!(
            writes,
            "products",
            changed.len(),
            "UPDATE outbox_shop.products p SET on_hand = new.on_hand, reserved = new.reserved
             FROM (SELECT unnest($1::int[]), unnest($2::bigint[]), unnest($3::bigint[])) new(id, on_hand, reserved)
             WHERE p.id = ANY (ARRAY[new.id]) RETURNING 1",
            &changed.iter().map(|product| product.id).collect::<Vec<_>>(),
            &changed.iter().map(|product| product.on_hand).collect::<Vec<_>>(),
            &changed.iter().map(|product| product.reserved).collect::<Vec<_>>(),
        );
        let ledger = &self.changes;
        add_write!(
            writes,
            "ledger",
            ledger.products.len(),
            "INSERT INTO outbox_shop.ledger (product, order_id, on_hand_delta, reserved_delta, reason)
             SELECT unnest($1::int[]), unnest($2::uuid[]), unnest($3::bigint[]), unnest($4::bigint[]), unnest($5::text[])
             RETURNING 1",
            &ledger.products,
            &ledger.orders as &[Option<Uuid>],
            &ledger.on_hand,
            &ledger.reserved,
            &ledger.reasons,
        );
    }
}
