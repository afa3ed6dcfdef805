//! An order, as it is stored, shown and published.

use chrono::{DateTime, Utc};
use outboxd_shared::{bounded, checked_text, keywords};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::email::Email;
use crate::products::Sku;
use outboxd_access::token;
use outboxd_outbox::events::Draft;
use outboxd_shared::input::{JsonObject, label, prose};

const TOKEN_PREFIX: &str = "obx_order_";

keywords! {
    #[derive(sqlx::Type)]
    #[sqlx(type_name = "outbox_shop.order_status", rename_all = "lowercase")]
    OrderStatus { Reserved = "reserved", Confirmed = "confirmed", Fulfilled = "fulfilled", Cancelled = "cancelled" }
}

keywords! {
    CancelledBy { Shop = "shop", Customer = "customer", Expiry = "expiry" }
}

checked_text! {
    /// A person's name.
    CustomerName: 200, prose,
    /// What a charge is for.
    ChargeLabel: 200, label,
    /// Why, in a few words.
    Reason: 500, prose,
}

bounded! {
    /// Whole minor units, such as cents.
    Amount: -i64::MAX..=i64::MAX
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Customer {
    pub email: Email,
    pub name: Option<CustomerName>,
}

/// Shipping, tax or a discount.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Charge {
    pub label: ChargeLabel,
    /// A discount is negative.
    pub amount: Amount,
}

/// Name and price are the catalogue's at the time of the order.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub sku: Sku,
    pub name: String,
    pub quantity: i64,
    pub unit_price: i64,
    pub total: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Order {
    pub id: Uuid,
    pub status: OrderStatus,
    /// 1 when placed, and one more with each event after that.
    pub version: i32,
    pub customer: Customer,
    pub lines: Vec<Line>,
    pub charges: Vec<Charge>,
    /// Lines and charges together, in minor units.
    pub total: i64,
    pub currency: String,
    pub shipping_address: Option<JsonObject>,
    /// What the shop says of the order. Only a backend key writes it.
    pub metadata: JsonObject,
    /// What a storefront key or the order's token sent as `metadata`. Anyone can write anything here.
    #[serde(default)]
    pub customer_metadata: JsonObject,
    /// 0.1.0 kept both in `metadata`. Such an order is shown as it was stored, and its next step parts them.
    #[serde(skip)]
    pub(crate) metadata_is_mixed: bool,
    /// When the order is cancelled if it is still reserved.
    pub expires_at: Option<DateTime<Utc>>,
    /// When the shop confirmed it. It stays when the order is cancelled, and then says that there is a payment to refund.
    pub confirmed_at: Option<DateTime<Utc>>,
    pub fulfilled_at: Option<DateTime<Utc>>,
    pub cancelled_by: Option<CancelledBy>,
    pub cancel_reason: Option<Reason>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

impl Order {
    pub(crate) fn document(&self) -> String {
        serde_json::to_string(self).expect("an order has string keys")
    }

    pub(crate) fn event(&self, event_type: &'static str) -> Draft {
        Draft { event_type, key: self.id.to_string(), data: self.document() }
    }

    pub(crate) fn skus(&self) -> impl Iterator<Item = &Sku> {
        self.lines.iter().map(|line| &line.sku)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct PlacedOrder {
    #[serde(flatten)]
    pub order: Order,
    /// A bearer key that reads this order, and cancels it while it is reserved. It is shown only here.
    pub token: String,
}

impl PlacedOrder {
    pub(crate) fn with_new_token(order: Order) -> Self {
        Self { token: token::generate(&format!("{TOKEN_PREFIX}{}_", order.id.simple())), order }
    }
}

/// The order that a token claims to be for.
pub fn named_by_token(token: &str) -> Option<Uuid> {
    token.strip_prefix(TOKEN_PREFIX)?.split_once('_')?.0.parse().ok()
}
