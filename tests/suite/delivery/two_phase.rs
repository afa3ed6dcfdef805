//! Publishing in a transaction that is prepared for two-phase commit.

use outboxd_tests::{App, Database, Postgres, PostgresOptions, Receiver, eventually, json};

#[tokio::test]
async fn a_transaction_that_publishes_can_always_be_prepared() {
    let options =
        PostgresOptions { tcp: false, settings: vec!["max_prepared_transactions=2".into()] };
    let server = Postgres::throwaway_with(options).await.unwrap();
    let (app, receiver) =
        (App::on(Database::migrated_on(&server).await, &[]).await, Receiver::start().await);
    app.webhook(&receiver, json!({})).await;
    let _worker = app.worker().await;

    for count in 1..=3 {
        let would_ring = async || app.db.count("outbox.doorbell WHERE last_value = 0").await == 1;
        eventually("the worker waits for the doorbell", would_ring).await;
        app.db
            .execute(
                "BEGIN; SELECT outbox.publish('invoice.paid', '{}'); PREPARE TRANSACTION 'paid'",
            )
            .await;
        assert_eq!(app.db.count("outbox.events").await, count - 1);
        app.db.execute("COMMIT PREPARED 'paid'").await;
        receiver.wait_for(count as usize).await;
    }
}
