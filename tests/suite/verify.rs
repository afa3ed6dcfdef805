//! `outboxd verify` finds what was broken behind the product's back.

use outboxd_tests::{App, Receiver, json, text};

/// Damages a shop that has one confirmed order, whose second event waits behind its first.
async fn assert_named(damage: &str, guarantee: &str, row: Row) {
    let app = App::with_mugs(&[]).await;
    app.webhook(&Receiver::start().await, json!({})).await;
    let order = app.order(&[("mug", 2)]).await;
    app.backend.step(&order, "confirm", json!({})).await.expect(200);
    let deliveries = app.wait_for_deliveries("type=order.created", 1).await;
    app.verify().await;

    app.db.execute(damage).await;

    let output = app.db.outboxd(&["verify"]).run().await;
    let name = match row {
        Row::Product => "mug",
        Row::Order => text(&order["id"]),
        Row::Delivery => text(&deliveries[0]["id"]),
    };
    assert_eq!(output.code, Some(1), "{damage}: {output:#?}");
    let named = output.stdout.lines().any(|line| line.contains(guarantee) && line.contains(name));
    assert!(named, "{damage}: {output:#?}");
}

enum Row {
    Product,
    Order,
    Delivery,
}

#[tokio::test]
async fn stock_that_differs_from_its_ledger_is_named() {
    for damage in [
        "UPDATE outbox_shop.products SET on_hand = 11",
        "UPDATE outbox_shop.products SET reserved = 1",
        "DELETE FROM outbox_shop.ledger WHERE order_id IS NULL",
    ] {
        assert_named(damage, "G3", Row::Product).await;
    }
}

#[tokio::test]
async fn an_order_that_was_written_in_part_is_named() {
    for damage in [
        "DELETE FROM outbox_shop.orders",
        "DELETE FROM outbox.queue; DELETE FROM outbox.events",
        "DELETE FROM outbox.queue; DELETE FROM outbox.events WHERE type = 'order.confirmed'",
        "DELETE FROM outbox_shop.ledger WHERE order_id IS NOT NULL; UPDATE outbox_shop.products SET reserved = 0",
        "UPDATE outbox_shop.orders SET status = 'cancelled'",
    ] {
        assert_named(damage, "G1", Row::Order).await;
    }
}

#[tokio::test]
async fn a_delivery_that_is_lost_or_can_never_be_sent_is_named() {
    for damage in [
        "DELETE FROM outbox.queue",
        "DELETE FROM outbox.events",
        "UPDATE outbox.queue SET state = 'held'",
    ] {
        assert_named(damage, "G4", Row::Delivery).await;
    }
}
