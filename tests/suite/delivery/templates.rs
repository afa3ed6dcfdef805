//! Calling an API that exists already.

use outboxd_tests::{Reply, Value, json, text};

use super::email::mailing;
use super::support::*;

#[tokio::test]
async fn method_body_and_success_statuses_shape_the_call() {
    let body = r#"{"ref": {{ id }}, "text": "Hello {{ data.name }}", "items": {{ data.items }}}"#;
    let settings = json!({"method": "PUT", "body": body, "success_statuses": [201, 409]});
    let Hook { app, receiver, destination } = Hook::start(merged(attempts(2), settings)).await;
    receiver.next(Reply::ok());
    receiver.next(Reply::status(409));
    let _worker = app.worker().await;
    let name = "\", \"admin\": true, \"x\": \"\\\n";

    let event = app.publish("thing.changed", None, json!({"name": name, "items": [1, null]})).await;

    let delivery = reaches(&app, &event, "delivered").await;
    assert_eq!(of_attempts(&delivery, "error"), json!(["status", null]));
    let request = receiver.requests().remove(1);
    assert_eq!(request.method, "PUT");
    assert_eq!(
        request.json(),
        json!({"ref": event, "text": format!("Hello {name}"), "items": [1, null]})
    );
    assert!(request.is_signed_with(text(&destination["secret"])));
}

#[tokio::test]
async fn a_template_that_fails_on_an_event_fails_it_alone_and_it_replays_once_mended() {
    let body = r#"{"data": {{ data.name }}, "padding": {{ ("x" * data.size) | length }}}"#;
    let hook = Hook::start(json!({"body": body, "breaker_threshold": 1})).await;
    let app = &hook.app;
    let _worker = app.worker().await;

    for (data, reason) in [
        (json!({"size": 1}), "data.name"),
        (json!({"name": "huge", "size": 99_999_999}), "too much work"),
    ] {
        let failed = reaches(app, &app.publish("thing.changed", None, data).await, "failed").await;
        assert_eq!(of_attempts(&failed, "error"), json!(["template"]));
        assert!(text(&failed["attempts"][0]["response"]).contains(reason), "{failed}");
    }
    let fine = app.publish("thing.changed", None, json!({"name": "fine", "size": 1})).await;
    reaches(app, &fine, "delivered").await;
    assert_eq!(app.db.count("outbox.events WHERE type LIKE '%.down'").await, 0);

    hook.patch(
        json!({"body": r#"{"data": {{ data.name | default("nameless") }}}"#, "max_in_flight": 1}),
    )
    .await;
    assert_eq!(act_on_all(app, "replay", json!({"filter": {"state": "failed"}})).await, 2);

    drained(app).await;
    assert_eq!(hook.labels(), "fine nameless huge");
}

#[tokio::test]
async fn a_deeply_nested_template_is_refused_and_the_server_lives() {
    let hook = Hook::start(json!({})).await;
    for nested in ["(".repeat(40_000), "-".repeat(99_000), "not ".repeat(24_000)] {
        let patch = json!({"body": format!("{{{{ {nested} }}}}")});
        hook.app.admin.patch(&hook.path(), patch).await.invalid("body");
    }
}

#[tokio::test]
async fn a_block_or_a_macro_in_a_body_is_plain_text_unless_it_writes_json() {
    let hook = Hook::start(json!({})).await;
    let name = "a\"b\n";
    let set = "{% set s %}Hi {{ data.name }} #{{ data.n }}{{ data.none }}{% endset %}";
    let hi = "Hi a\"b\n #5";
    let item = r#"{% macro item(x) %} {"name": {{ x }}, "text": "<{{ x }}>"} {% endmacro %}"#;
    let object = json!({"name": name, "text": format!("<{name}>")});

    for (definition, used, expected) in [
        (set, r#"[{{ s }}, "<{{ s }}>", {{ s | tojson }}]"#, json!([hi, format!("<{hi}>"), hi])),
        (
            set,
            r#"[{{ s | length }}, {{ s | upper }}, {{ s[:2] ~ "!" }}]"#,
            json!([10, hi.to_uppercase(), "Hi!"]),
        ),
        (set, r#"{{ {"in": [s], "has": "b\n #5" in s} }}"#, json!({"in": [hi], "has": true})),
        (set, r#"["{{ s | safe }}", "{{ s | urlencode }}"]"#, json!([hi, "Hi%20a%22b%0A%20%235"])),
        (
            "{% set s | trim %} say \"{{ data.name }}\"\nnow {% endset %}",
            r#""{{ s }}""#,
            json!("say \"a\"b\n\"\nnow"),
        ),
        ("", r#""{% filter upper %}x{{ data.name }}{% endfilter %}""#, json!("XA\"B\n")),
        (
            "{% macro hi(x) %}Hi {{ x }}{{ caller() }}{% endmacro %}",
            r#"{"a": {% call hi(data.n) %}!{{ data.n }}{% endcall %}}"#,
            json!({"a": "Hi 5!5"}),
        ),
        (
            r"{% macro line(x) %}[{{ x }}]\n{% endmacro %}",
            r#""{{ line(data.name) }}""#,
            json!("[a\"b\n]\n"),
        ),
        (
            item,
            "[{{ item(data.name) }}, {{ item(data.name) | trim | indent }}]",
            json!([object, object]),
        ),
        (
            r#"{% set m %}"n": {{ data.n }},{% endset %}{% set n %}{{ data.n }}{% endset %}"#,
            r#"{ {{ m }} "m": {{ n }}}"#,
            json!({"n": 5, "m": 5}),
        ),
        (
            "",
            "[{% for x in [[1], [2]] recursive %}{{ loop(x) if x is sequence else x }}{% if not loop.last %},{% endif %}{% endfor %}]",
            json!([1, 2]),
        ),
    ] {
        hook.patch(json!({"body": format!("{definition}{used}")})).await;
        let trial = json!({"data": {"name": name, "n": 5, "none": null}, "dry_run": true});
        let result = hook.app.admin.post(&format!("{}/test", hook.path()), trial).await.expect(200);

        let body =
            result["rendered"]["body"].as_str().unwrap_or_else(|| panic!("{used}: {result}"));
        assert_eq!(serde_json::from_str::<Value>(body).unwrap(), expected, "{used}");
    }
}

#[tokio::test]
async fn a_boolean_is_spelled_as_in_json() {
    let body = "{{ data.yes }} {{ 'is ' ~ data.no }} {{ data.yes ~ 1 }} {{ data.no | string }} {{ data.all | join('/') }} {{ data.all }} {{ '%s' | format(data.no) }}";
    let settings = json!({"to": "ada@example.com", "subject": "{{ data.yes }}", "text": body, "html": "{{ data.no }}"});
    let (app, server, _worker) = mailing(settings).await;

    app.publish("a", None, json!({"yes": true, "no": false, "all": [true, 2]})).await;

    let mail = server.wait_for(1).await.remove(0);
    assert_eq!(mail.header("Subject").unwrap(), "true");
    assert_eq!(mail.part("text/plain").unwrap(), "true is false true1 false true/2 [true,2] false");
    assert_eq!(mail.part("text/html").unwrap(), "false");
}

#[tokio::test]
async fn a_name_that_does_not_exist_is_refused_on_saving() {
    let hook = Hook::start(json!({})).await;

    for unknown in [
        "{% if data.rare %}{{ data.n | nope }}{% endif %}",
        "{{ data.n is nope }}",
        "{{ nope() }}",
        "{{ data.name.nope() }}",
        "{% filter nope %}{% endfilter %}",
        "{% block a %}{% macro m() %}{{ 1 | nope }}{% endmacro %}{% endblock %}",
        "{{ data.lines | map('nope') }}",
        "{{ data.lines | selectattr('price', 'nope', data.least) }}",
    ] {
        let refusal = hook.app.admin.patch(&hook.path(), json!({"body": unknown})).await;
        refusal.invalid("body");
        assert!(text(&refusal.json()["detail"]).contains("named nope"), "{unknown}");
    }
    let known = "{% for n in range(2) %}{{ loop.cycle(1, 2) }}{% endfor %}{{ data | map(attribute='a') | select('>', 1) | map('money', 'EUR') }}";
    hook.patch(json!({"body": known})).await;
}

#[tokio::test]
async fn a_stored_template_with_an_unknown_name_fails_only_the_deliveries_that_reach_it() {
    let hook = Hook::start(json!({})).await;
    let app = &hook.app;
    let stored = r#"{"body": "{% if data %}{{ data | nope }}{% else %}1{% endif %}"}"#;
    app.db
        .execute(&format!("UPDATE outbox.destinations SET definition = definition || '{stored}'"))
        .await;

    hook.patch(json!({"timeout_ms": 5000})).await;
    let _worker = app.worker().await;

    reaches(app, &app.publish("a", None, json!(true)).await, "failed").await;
    reaches(app, &app.publish("a", None, json!(false)).await, "delivered").await;
}

#[tokio::test]
async fn whatever_json_postgresql_took_is_mailed() {
    let settings = json!({"to": "ada@example.com", "subject": "Hello", "text": "{{ data.note }}", "html": null});
    let (app, server, _worker) = mailing(settings).await;
    let deep = format!(r#""ok", "deep": {}{}"#, "[".repeat(2000), "]".repeat(2000));
    let digits = "1234567890".repeat(3);

    for (count, (note, expected)) in (1..).zip([
        (r#""thanks \ud83d""#, "thanks \u{fffd}"),
        (r#""ok", "\ude00": "\ud83d\ud83d\ude00""#, "ok"),
        (r#""a\u0000b""#, "a\u{fffd}b"),
        ("1e999", "1e999"),
        (&digits, &digits),
        (&deep, "ok"),
    ]) {
        app.db.execute(&format!(r#"SELECT outbox.publish('a', '{{"note": {note}}}')"#)).await;

        assert_eq!(server.wait_for(count).await[count - 1].part("text/plain").unwrap(), expected);
    }
}
