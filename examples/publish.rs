//! Records a payment and publishes `invoice.paid` in one transaction: both happen, or neither.
//!
//! It needs, in DATABASE_URL, the role that publish.sql creates: `cargo run --example publish 43 9900`.

use std::env;

use anyhow::Context;
use serde_json::json;
use sqlx::{Connection, PgConnection};

pub async fn record_payment(
    connection: &mut PgConnection,
    invoice: i64,
    amount: i64,
) -> sqlx::Result<()> {
    let mut transaction = connection.begin().await?;
    sqlx::query("INSERT INTO billing.payments (invoice, amount) VALUES ($1, $2)")
        .bind(invoice)
        .bind(amount)
        .execute(&mut *transaction)
        .await?;
    let (data, key) =
        (json!({ "invoice": invoice, "amount": amount }), format!("invoice-{invoice}"));
    outboxd_outbox::publish(&mut transaction, "invoice.paid", &data, Some(&key)).await?;
    transaction.commit().await
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let number = |position| env::args().nth(position)?.parse().ok();
    let (invoice, amount) =
        number(1).zip(number(2)).context("give an invoice's number and an amount")?;
    let url = env::var("DATABASE_URL").context("set DATABASE_URL")?;
    Ok(record_payment(&mut PgConnection::connect(&url).await?, invoice, amount).await?)
}
