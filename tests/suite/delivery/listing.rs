//! Finding deliveries.

use outboxd_tests::{Receiver, Reply, json, pluck, text};

use super::support::*;

#[tokio::test]
async fn each_filter_narrows_the_list() {
    let hook = Hook::start(attempts(1)).await;
    let (app, other) = (&hook.app, Receiver::start().await);
    let other = app.webhook(&other, json!({"event_types": ["invoice.*"]})).await;
    app.operator.call("POST", &format!("{}/pause", path_of(&other))).await.expect(200);
    hook.refuse("failed");
    let _worker = app.worker().await;
    let mut made = vec![];
    for (key, state) in [("a", "delivered"), ("b", "failed"), ("b", "held")] {
        made.push(reaches(app, &hook.publish(key, state).await, state).await);
    }
    hook.receiver.always(Reply::hang());
    let invoice = app.publish("invoice.paid", None, json!({})).await;
    reaches(app, &invoice, "delivering").await;
    let time = text(&made[1]["published_at"]);

    for (filter, states) in [
        (String::new(), "pending delivering held failed delivered"),
        ("state=pending".into(), "pending"),
        ("state=discarded".into(), ""),
        (format!("destination={}", text(&other["id"])), "pending"),
        ("type=invoice.paid".into(), "pending delivering"),
        ("key=b".into(), "held failed"),
        ("key=b&state=held&type=thing.changed".into(), "held"),
        (format!("event={invoice}"), "pending delivering"),
        ("last_status=500".into(), "failed"),
        ("last_status=200".into(), "delivered"),
        ("last_error=status".into(), "failed"),
        (format!("since={time}"), "pending delivering held failed"),
        (format!("until={time}"), "delivered"),
    ] {
        let found = app.operator.list(&format!("/v1/deliveries?limit=1&{filter}")).await;
        let states: Vec<_> = states.split_whitespace().collect();
        assert_eq!(pluck(&found, "state"), json!(states), "{filter}");
    }
    assert_eq!(made[1]["payload"], "failed");
    assert_eq!(made[1]["destination_id"], hook.destination["id"]);
}

#[tokio::test]
async fn a_cursor_gives_each_delivery_once_while_they_finish_and_more_arrive() {
    let hook = Hook::start(json!({})).await;
    let app = &hook.app;
    app.webhook(&hook.receiver, json!({})).await;
    publish_series(app, "thing.changed", 20, "NULL").await;
    let all = app.operator.list("/v1/deliveries?limit=1000").await;
    let first = app.operator.get("/v1/deliveries?limit=7").await.expect(200);

    let _worker = app.worker().await;
    publish_series(app, "thing.changed", 5, "NULL").await;
    drained(app).await;

    let next = format!("/v1/deliveries?limit=1000&cursor={}", text(&first["next_cursor"]));
    let rest = app.operator.list(&next).await;
    assert_eq!((all.len(), pluck(&rest, "id")), (40, pluck(&all[7..], "id")));
}

#[tokio::test]
async fn a_bad_filter_is_refused_by_name_and_an_unknown_delivery_is_not_found() {
    let app = outboxd_tests::App::start().await;
    for query in
        ["state=lost", "destination=x", "since=soon", "limit=1001", "cursor=x", "colour=red"]
    {
        let field = query.split('=').next().unwrap();
        app.operator.get(&format!("/v1/deliveries?{query}")).await.invalid(field);
    }
    for id in ["dlv_1_1", "nonsense"] {
        app.operator.get(&format!("/v1/deliveries/{id}")).await.problem(404, "not_found");
        for action in ["replay", "discard"] {
            act(&app, action, &json!({"id": id})).await.problem(404, "not_found");
        }
    }
}
