//! Templates and events that would take any amount of time, memory or stack.

use std::process::Command;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use outboxd_tests::{App, Receiver, eventually, json, optional_program, text};

use super::support::*;

const SLOW: &str = "{% for _ in range(9999) %}{% if data.long is lower %}{% endif %}{% endfor %}1";

#[tokio::test]
async fn whatever_a_template_spends_only_its_delivery_fails() {
    let hook = Hook::start(json!({})).await;
    let (app, worker) = (&hook.app, hook.app.worker().await);
    let doubled = "{% set n = namespace(v=[1]) %}{% for _ in range(60) %}{% set n.v = [n.v, n.v] %}{% endfor %}";
    let cases = [
        "{{ data.list | tojson(data.huge) }}".to_owned(),
        "{{ 'x' | indent(99999999999, true) | length }}".into(),
        SLOW.into(),
        "{{ data.long | trim('b' * 400000 ~ 'a') }}".into(),
        "{{ ([data.long] * 9999) | sort | length }}".into(),
        "{{ ([data.long] * 99999) | string | length }}".into(),
        format!("{doubled}{{{{ n.v }}}}"),
        format!("{doubled}{{{{ [n.v] < [n.v, 1] and n.v | pprint }}}}"),
        "{% set n = namespace() %}{% set n.v = n %}{{ n | pprint }}".into(),
    ];
    let branch = |(case, source)| format!("{{% if data.case == {case} %}}{source}{{% endif %}}");
    let body: String = cases.iter().enumerate().map(branch).collect();
    hook.patch(json!({"body": body + "{% if data.case < 0 %}1{% endif %}"})).await;

    for (case, source) in cases.iter().enumerate() {
        let data =
            json!({"case": case, "list": [1], "huge": 1_000_000_000, "long": "a".repeat(940_000)});
        let failed = reaches(app, &app.publish("a", None, data).await, "failed").await;

        assert_eq!(of_attempts(&failed, "error"), json!(["template"]), "{source}");
        assert!(text(&failed["attempts"][0]["response"]).contains("too much work"), "{failed}");
    }

    reaches(app, &app.publish("a", None, json!({"case": -1})).await, "delivered").await;
    assert!(worker.is_running());
}

#[tokio::test]
async fn the_events_around_one_that_takes_too_much_are_delivered() {
    let body = "{{ [data] | tojson(1000000000 if data == 20 else 1) }}";
    let Hook { app, receiver, .. } = Hook::start(json!({"body": body})).await;
    publish_series(&app, "a", 40, "NULL").await;

    let _worker = app.worker().await;

    app.wait_for_deliveries("state=delivered", 39).await;
    assert_eq!(shown(&app, "state=failed").await["attempt_count"], 1);
    assert!(receiver.requests().iter().all(|request| request.json() != json!([20])));
}

#[tokio::test]
async fn another_destination_waits_under_a_second_for_slow_templates() {
    let (app, receiver) = (App::start().await, Receiver::start().await);
    app.webhook(&receiver, json!({"event_types": ["slow"], "body": SLOW})).await;
    app.webhook(&receiver, json!({"event_types": ["quick"], "body": "{{ data }}"})).await;
    let slow = "SELECT outbox.publish('slow', json_build_object('long', repeat('a', 940000))) FROM generate_series(1, 20)";
    app.db.execute(slow).await;
    let _worker = app.worker().await;
    let has_failed = async || !app.operator.list("/v1/deliveries?state=failed").await.is_empty();
    eventually("a slow delivery fails", has_failed).await;

    let published = Instant::now();
    app.publish("quick", None, json!(1)).await;

    assert!(receiver.wait_for(1).await[0].at - published < Duration::from_secs(1));
}

#[tokio::test]
async fn saving_or_testing_a_costly_template_leaves_the_server_alive() {
    let hook = Hook::start(json!({"body": "{{ [1] | tojson(data) }}"})).await;
    let trial = json!({"data": 1_000_000_000_000_u64, "dry_run": true});

    let result = hook.app.admin.post(&format!("{}/test", hook.path()), trial).await.expect(200);
    // The compiler works out constants.
    let constant = json!({"body": "{{ ['x' * 999] * 99999999 ~ '' }}"});
    let saved = hook.app.admin.patch(&hook.path(), constant).await;

    assert!(result.to_string().contains("too much work"), "{result}");
    assert!([200, 422].contains(&saved.status));
    hook.app.admin.get(&hook.path()).await.expect(200);
}

#[tokio::test]
async fn a_renderer_that_was_killed_costs_no_attempt_and_none_outlives_its_worker() {
    let Some(pgrep) = optional_program("pgrep") else { return };
    let hook = Hook::start(merged(attempts(1), json!({"body": "{{ data }}"}))).await;
    let (app, worker) = (&hook.app, hook.app.worker().await);
    let renderer = async || {
        reaches(app, &hook.publish("a", "a").await, "delivered").await;
        let children = Command::new(&pgrep).args(["-P", &worker.pid().to_string()]).output();
        Pid::from_raw(String::from_utf8_lossy(&children.unwrap().stdout).trim().parse().unwrap())
    };

    kill(renderer().await, Signal::SIGKILL).unwrap();
    let second = renderer().await;
    worker.kill().await;

    eventually("the renderer ends", async || {
        let state = Command::new("ps").args(["-o", "stat=", "-p", &second.to_string()]).output();
        matches!(state.unwrap().stdout.trim_ascii(), [] | [b'Z', ..])
    })
    .await;
}
