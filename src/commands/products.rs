use anyhow::anyhow;
use outboxd_shared::idempotency::{Key, KeySpace, Keyed};
use outboxd_shared::{Db, Error, input, money};
use outboxd_shop::Locking;
use outboxd_shop::adjust::{Adjusted, Adjustment, adjust_stock};
use outboxd_shop::products::{self, Product, Sku};
use serde_json::json;

use crate::connection::Connection;
use crate::output::{Format, Listing};
use crate::terminal::{self, or_dash};

const HEADER: [&str; 6] = ["SKU", "NAME", "PRICE", "ON HAND", "RESERVED", "AVAILABLE"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the catalogue
    List(Listing),
    /// Show a product and its stock
    Show {
        sku: Sku,
        #[command(flatten)]
        format: Format,
    },
    /// Create or replace a product, leaving its stock alone
    Put {
        sku: Sku,
        /// What customers see
        #[arg(long)]
        name: String,
        /// In minor units: 1250 for 12.50
        #[arg(long, value_parser = minor_units)]
        price: i64,
        /// An ISO 4217 code, such as EUR
        #[arg(long)]
        currency: String,
        #[command(flatten)]
        format: Format,
    },
    /// Add or remove stock
    Adjust(Adjust),
    /// List a product's changes of stock, newest first
    Ledger {
        sku: Sku,
        #[command(flatten)]
        listing: Listing,
    },
}

#[derive(clap::Args)]
pub struct Adjust {
    sku: Sku,
    /// Units to add or, when negative, to remove
    #[arg(long, value_name = "UNITS", allow_negative_numbers = true)]
    delta: i64,
    /// Why the stock changed
    #[arg(long)]
    reason: String,
    /// Makes the command safe to repeat: under one key it takes effect once
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    #[command(flatten)]
    format: Format,
}

pub async fn run(connection: &Connection, command: Command) -> anyhow::Result<()> {
    let db = connection.db().await?;
    let alone = |product: &Product| terminal::table(HEADER, [row(product)]);
    match command {
        Command::List(listing) => {
            listing.print(&products::list(&db, &listing.page()).await?, HEADER, row)
        }
        Command::Show { sku, format } => format.print(&products::get(&db, &sku).await?, alone),
        Command::Put { sku, name, price, currency, format } => {
            let product = json!({ "name": name, "price": price, "currency": currency });
            let stored = products::put(&db, &sku, &input::from_value(product)?).await;
            format.print(&stored.map_err(in_words)?.0, alone)
        }
        Command::Adjust(args) => adjust(&db, args).await,
        Command::Ledger { sku, listing } => {
            let page = products::ledger(&db, &sku, &listing.page()).await?;
            listing.print(&page, ["TIME", "ON HAND", "RESERVED", "REASON", "ORDER"], |entry| {
                [
                    terminal::time(entry.created_at),
                    format!("{:+}", entry.delta),
                    format!("{:+}", entry.reserved_delta),
                    entry.reason.clone(),
                    or_dash(entry.order_id),
                ]
            })
        }
    }
}

async fn adjust(db: &Db, args: Adjust) -> anyhow::Result<()> {
    let change = json!({ "delta": args.delta, "reason": args.reason });
    let whole = json!(["products adjust", args.sku, change]).to_string();
    let key = args
        .idempotency_key
        .map(|key| Key::new(KeySpace::Trusted, key.as_bytes(), &[whole.as_bytes()]));
    let request = Adjustment::new(args.sku, input::from_value(change)?)?;
    let requests = [Keyed { key: key.transpose()?, request }];
    let answers = db.run(async |connection| {
        adjust_stock(connection, &requests, Locking::Wait).await?.commit().await
    });
    let answer = answers.await.and_then(|mut answers| answers.remove(0)).map_err(in_words)?;
    let is_replayed = answer.is_replayed();
    let adjusted = answer.into_value().map_err(in_words)?;
    if is_replayed {
        terminal::note("This key has taken effect before. The stock just after that was:");
    }
    args.format.print(&adjusted, |Adjusted { on_hand, reserved, available, .. }| {
        format!("{on_hand} on hand, {reserved} reserved, {available} available.")
    })
}

fn in_words(error: Error) -> anyhow::Error {
    match error {
        Error::Busy(_) => {
            anyhow!("another transaction holds the product, and nothing was changed: try again")
        }
        other => other.into(),
    }
}

fn row(product: &Product) -> [String; 6] {
    [
        product.sku.clone(),
        product.name.clone(),
        or_dash(money(product.price, &product.currency)),
        or_dash(product.on_hand),
        or_dash(product.reserved),
        product.available.to_string(),
    ]
}

fn minor_units(text: &str) -> Result<i64, &'static str> {
    text.trim().parse().or(Err("expected whole minor units, such as 1250 for 12.50"))
}
