//! Orders of 0.1.0, which had no `customer_metadata`, `confirmed_at` or `fulfilled_at`.

use outboxd_tests::{Client, Database, Process, Value, json};

use super::released_databases;

/// Of the release's dump. The backend placed the first two, with `{"gift": true}`.
const CONFIRMED: &str = "01a2e1fe-3f85-7830-ab1f-eb6af07b6c33";
const FULFILLED: &str = "01a2e1fe-3f90-7c35-ac94-fd2520dd5874";
const CANCELLED_UNPAID: &str = "01a2e1fe-3f97-729d-8f17-b079fcfaddca";
const FROM_THE_STOREFRONT: &str = "01a2e1fe-3fe6-7cbf-b869-69a84645b9c0";

/// Runs `sql` on the release's data first.
async fn upgraded(role: &str, sql: &str) -> (Database, Process, Client) {
    let (db, record) = released_databases(role).await.remove(0);
    db.execute(sql).await;
    db.outboxd(&["migrate"]).run().await.ok();
    let api = db.outboxd(&["api"]).start().await;
    let admin = Client::new(&api.url()).with_token(&record.admin_key);
    (db, api, admin)
}

async fn read(admin: &Client, id: &str) -> Value {
    admin.read(&json!({"id": id})).await.expect(200)
}

#[tokio::test]
async fn an_old_order_shows_when_it_was_confirmed_and_fulfilled() {
    let (db, _api, admin) = upgraded("dated_publisher", "").await;
    for id in [CONFIRMED, FULFILLED, CANCELLED_UNPAID] {
        let order = read(&admin, id).await;
        for step in ["confirmed", "fulfilled"] {
            let event = format!(
                "SELECT data -> 'updated_at' FROM outbox.events WHERE key = '{id}' AND type = 'order.{step}'"
            );
            let time = db.column::<Value>(&event).await.pop().unwrap_or_default();
            assert_eq!(order.get(format!("{step}_at")), Some(&time), "{order}");
        }
    }
    let paid = read(&admin, CONFIRMED).await;

    let cancelled = admin.step(&paid, "cancel", json!({})).await.expect(200);

    assert_eq!(cancelled["confirmed_at"], paid["updated_at"]);
    assert_eq!(cancelled["metadata"], json!({"gift": true}));
    assert_eq!(read(&admin, CONFIRMED).await, cancelled);
    db.outboxd(&["verify"]).run().await.ok();
}

#[tokio::test]
async fn an_old_order_whose_events_are_gone_shows_only_the_times_that_are_known() {
    let (_db, _api, admin) =
        upgraded("forgetful_publisher", "TRUNCATE outbox.events CASCADE").await;

    let (confirmed, fulfilled) = (read(&admin, CONFIRMED).await, read(&admin, FULFILLED).await);

    assert_eq!(confirmed["confirmed_at"], confirmed["updated_at"]);
    assert_eq!(fulfilled["fulfilled_at"], fulfilled["updated_at"]);
    assert_eq!(fulfilled["confirmed_at"], Value::Null);
}

#[tokio::test]
async fn what_a_customer_put_in_an_old_order_leaves_its_metadata_at_the_next_step() {
    let sent = json!({"odd": "\0 ~0 ~1 \\u /", "payment": "another's"});
    let with_it = |column: &str| {
        format!(
            r#"{column} = replace({column}::text, '"metadata":{{}}', $$"metadata":{sent}$$)::json"#
        )
    };
    let placed = format!(
        "UPDATE outbox_shop.orders SET {} WHERE id = '{FROM_THE_STOREFRONT}';
         UPDATE outbox.events SET {} WHERE key = '{FROM_THE_STOREFRONT}';",
        with_it("document"),
        with_it("data"),
    );
    // As the shop's `extend` left it, with a note of its own.
    let extended = format!(
        r#"{placed} UPDATE outbox_shop.orders
           SET document = replace(replace(document::text, '"version":1', '"version":2'), '"odd"', '"note":"late","odd"')::json
           WHERE id = '{FROM_THE_STOREFRONT}';
           SELECT outbox.publish('order.extended', document, id::text) FROM outbox_shop.orders WHERE id = '{FROM_THE_STOREFRONT}'"#
    );
    for (role, sql, shops_own) in [
        ("placing_publisher", placed, json!({})),
        ("extending_publisher", extended, json!({"note": "late"})),
    ] {
        let (db, _api, admin) = upgraded(role, &sql).await;
        let order = read(&admin, FROM_THE_STOREFRONT).await;
        assert_eq!((&order["metadata"]["odd"], &order["customer_metadata"]), (&sent["odd"], &sent));
        db.outboxd(&["verify"]).run().await.ok();

        admin.step(&order, "confirm", json!({})).await.expect(200);

        let order = read(&admin, FROM_THE_STOREFRONT).await;
        assert_eq!((&order["metadata"], &order["customer_metadata"]), (&shops_own, &sent));
        db.outboxd(&["verify"]).run().await.ok();
    }
}
