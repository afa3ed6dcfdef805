//! Publishing over HTTP and in SQL, and listing what was published.

use outboxd_tests::{App, Database, Receiver, json, merged, pluck, text};
use sqlx::{AssertSqlSafe, Executor};
use uuid::{Uuid, Variant};

/// What a trip through `jsonb`, or through a float, would change.
const DELICATE: &str = r#"{"z": 1.10,  "a": 123456789012345678901234567890, "a": "\u00e9\u0000"}"#;

#[tokio::test]
async fn data_is_delivered_and_listed_byte_for_byte_from_http_and_from_sql() {
    let app = App::start().await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    let _worker = app.worker().await;

    let event = format!(r#"{{"type": "invoice.paid", "key": "42", "data": {DELICATE}}}"#);
    let over_http =
        app.backend.call("POST", "/v1/events").json_text(event).fresh_key().await.expect(201);
    let publish = format!("SELECT outbox.publish('invoice.paid', '{DELICATE}', '42')::text");
    let in_sql: String = app.db.value(&publish).await;

    for (webhook, id) in receiver.wait_for(2).await.iter().zip([text(&over_http["id"]), &in_sql]) {
        assert_eq!((webhook.id(), &*webhook.event_type()), (id, "invoice.paid"));
        assert!(webhook.body.contains(DELICATE), "{}", webhook.body);
    }
    assert_eq!(app.operator.get("/v1/events").await.body.matches(DELICATE).count(), 2);
}

#[tokio::test]
async fn a_bad_event_names_its_field_and_writes_nothing() {
    let app = App::start().await;
    let before = app.db.contents().await;
    let publish = |event| app.backend.post("/v1/events", event).fresh_key();

    for (field, value) in [
        ("type", json!("")),
        ("type", json!("order.*")),
        ("type", json!("a..b")),
        ("type", json!("x".repeat(256))),
        ("type", json!("outboxd.destination.down")),
        ("type", json!("OUTBOXD.x")),
        ("key", json!("")),
        ("key", json!("a\0b")),
        ("key", json!("x".repeat(256))),
        ("key", json!(42)),
        ("data", json!("x".repeat(1024 * 1024))),
        ("payload", json!({})),
    ] {
        publish(merged(json!({"type": "a.b", "data": {}}), json!({field: value})))
            .await
            .invalid(field);
    }
    publish(json!({"type": "a.b"})).await.invalid("data");

    assert_eq!(app.db.contents().await, before);
}

#[tokio::test]
async fn sql_callers_are_held_to_the_same_limits() {
    let db = Database::migrated().await;
    let mut connection = db.connect().await;
    for (arguments, complaint) in [
        ("NULL, '{}'", "type must"),
        ("'order.*', '{}'", "type must"),
        ("repeat('x', 256), '{}'", "type must"),
        ("'OutboxD.x', '{}'", "reserved"),
        ("'a.b', NULL", "data must"),
        ("'a.b', to_json(repeat('x', 1048576))", "data must"),
        ("'a.b', '{}', ''", "key must"),
        ("'a.b', '{}', repeat('x', 256)", "key must"),
    ] {
        let publish = AssertSqlSafe(format!("SELECT outbox.publish({arguments})"));
        let error = connection.execute(publish).await.unwrap_err().to_string();
        assert!(error.contains(complaint), "{arguments}: {error}");
    }
    assert_eq!(db.count("outbox.events").await, 0);
}

#[tokio::test]
async fn an_event_commits_and_rolls_back_with_its_callers_transaction() {
    let app = App::start().await;
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    let _worker = app.worker().await;

    let mut undone = app.db.hold("SELECT outbox.publish('undone', '{}', 'k')").await;
    let mut done = app.db.hold("SELECT outbox.publish('done', '{}', 'k')").await;
    assert_eq!(app.db.count("outbox.events").await, 0);
    undone.execute("ROLLBACK").await.unwrap();
    done.execute("COMMIT").await.unwrap();

    assert_eq!(app.wait_for_deliveries("state=delivered", 1).await[0]["type"], "done");
    assert_eq!((receiver.count(), app.db.count("outbox.events").await), (1, 1));
}

#[tokio::test]
async fn the_right_to_publish_is_granted_and_opens_nothing_else() {
    let app = App::start().await;
    app.webhook(&Receiver::start().await, json!({})).await;
    app.db.execute("CREATE ROLE invoicing; GRANT USAGE ON SCHEMA outbox TO invoicing").await;
    let mut invoicing = app.db.connect().await;
    invoicing.execute("SET SESSION AUTHORIZATION invoicing").await.unwrap();
    const PUBLISH: &str = "SELECT outbox.publish('invoice.paid', '{}')";
    assert!(
        invoicing.execute(PUBLISH).await.unwrap_err().to_string().contains("permission denied")
    );

    app.db.execute("GRANT EXECUTE ON FUNCTION outbox.publish TO invoicing").await;
    invoicing.execute(PUBLISH).await.unwrap();

    app.wait_for_deliveries("type=invoice.paid", 1).await;
    let within_reach = app.db.column::<String>(
        "SELECT relname::text FROM pg_class WHERE relnamespace::regnamespace::text LIKE 'outbox%'
           AND relkind IN ('r', 'v', 'S') AND has_table_privilege('invoicing', oid, 'SELECT, INSERT, UPDATE, DELETE')
         UNION ALL
         SELECT proname::text FROM pg_proc WHERE pronamespace::regnamespace::text LIKE 'outbox%'
           AND has_function_privilege('invoicing', oid, 'EXECUTE')",
    );
    assert_eq!(within_reach.await, ["publish"]);
}

#[tokio::test]
async fn rust_publishes_its_data_as_written_and_gets_the_id_or_the_complaint() {
    #[derive(serde::Serialize)]
    struct Paid {
        zebra: u128,
        apple: &'static str,
    }
    let db = Database::migrated().await;
    let mut connection = db.connect().await;
    let paid = Paid { zebra: 10_u128.pow(30) + 1, apple: "\0é" };

    let mut transaction = sqlx::Connection::begin(&mut connection).await.unwrap();
    let not_json = std::collections::HashMap::from([((1, 2), 3)]);
    let unsent = outboxd_outbox::publish(&mut transaction, "a.b", &not_json, None).await;
    let id = outboxd_outbox::publish(&mut transaction, "a.b", &paid, None).await.unwrap();
    transaction.commit().await.unwrap();
    let mut transaction = sqlx::Connection::begin(&mut connection).await.unwrap();
    let refused = outboxd_outbox::publish(&mut transaction, "a b", &paid, None).await.unwrap_err();

    assert!(matches!(unsent, Err(sqlx::Error::Encode(_))));
    assert_eq!(refused.as_database_error().unwrap().code().unwrap(), "22023");
    let written = r#"{"zebra":1000000000000000000000000000001,"apple":"\u0000é"}"#;
    assert_eq!(
        db.rows::<(uuid::Uuid, String)>("SELECT id, data::text FROM outbox.events").await,
        [(id, written.into())]
    );
}

#[tokio::test]
async fn events_are_listed_newest_first_and_filtered_even_if_they_reached_nobody() {
    let app = App::start().await;
    app.webhook(&Receiver::start().await, json!({"event_types": ["invoice.*"]})).await;
    for (number, (event_type, key)) in
        [("invoice.paid", Some("a")), ("user.left", None), ("invoice.sent", Some("a"))]
            .into_iter()
            .enumerate()
    {
        app.publish(event_type, key, json!(number)).await;
    }
    let all = app.operator.list("/v1/events").await;
    assert_eq!(pluck(&all, "deliveries"), json!([1, 0, 1]));
    let (id, time) = (text(&all[1]["id"]), text(&all[1]["timestamp"]));

    for (filter, expected) in [
        ("", json!([2, 1, 0])),
        ("type=invoice.paid", json!([0])),
        ("key=a", json!([2, 0])),
        ("key=a&type=user.left", json!([])),
        (&format!("id={id}"), json!([1])),
        (&format!("since={time}"), json!([2, 1])),
        (&format!("until={time}"), json!([0])),
    ] {
        let found = app.operator.list(&format!("/v1/events?limit=1&{filter}")).await;
        assert_eq!(pluck(&found, "data"), expected, "{filter}");
    }
}

#[tokio::test]
async fn a_page_of_large_events_ends_early_and_the_next_goes_on_from_there() {
    let app = App::start().await;
    let publish = "SELECT outbox.publish('big', to_json(repeat('x', 1048574)), n::text) FROM generate_series(1, 10) n";
    app.db.execute(publish).await;

    let first = app.operator.get("/v1/events").await.expect(200);

    assert!(first["data"].as_array().unwrap().len() < 10);
    let keys: Vec<_> = (1..=10).rev().map(|key| key.to_string()).collect();
    assert_eq!(pluck(&app.operator.list("/v1/events").await, "key"), json!(keys));
}

#[tokio::test]
async fn events_published_together_have_distinct_uuids_of_version_7_that_tell_their_time() {
    let db = Database::migrated().await;
    let together = "SELECT outbox.append(array_fill('a.b'::text, '{300}'), array_fill(NULL::text, '{300}'), array_fill('1'::json, '{300}'))";

    let returned: Vec<Uuid> = db.value(together).await;

    let stored = "SELECT id, floor(extract(epoch FROM published_at))::bigint FROM outbox.events ORDER BY seq";
    let (ids, seconds): (Vec<Uuid>, Vec<i64>) =
        db.rows::<(Uuid, i64)>(stored).await.into_iter().unzip();
    assert_eq!((ids.len(), &ids), (300, &returned));
    for (id, second) in ids.iter().zip(seconds) {
        assert_eq!((id.get_version_num(), id.get_variant()), (7, Variant::RFC4122));
        assert_eq!(id.get_timestamp().unwrap().to_unix().0, second as u64);
    }
}
