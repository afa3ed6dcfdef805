//! Requests that are too large, too deep, too slow or not JSON.

use outboxd_tests::{App, Call, eventually, eventually_some, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

fn publish(app: &App, body: impl Into<Vec<u8>>) -> Call {
    app.backend.call("POST", "/v1/events").json_text(body).fresh_key()
}

async fn send_raw(app: &App, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(app.api.url().trim_start_matches("http://")).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream
}

/// The head of an order, with this framing, and the start of its body.
async fn start_order(app: &App, framing: &str, body: &str) -> TcpStream {
    let token = app.db.token("storefront");
    let head = format!(
        "POST /v1/orders HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer {token}\r\nIdempotency-Key: k"
    );
    send_raw(app, &format!("{head}\r\n{framing}\r\n\r\n{body}")).await
}

async fn status_of(stream: TcpStream) -> String {
    let (mut line, mut stream) = (String::new(), BufReader::new(stream));
    let answered =
        tokio::time::timeout(std::time::Duration::from_secs(30), stream.read_line(&mut line));
    answered.await.expect("the server neither answered nor hung up").unwrap();
    line.split(' ').nth(1).unwrap_or("no answer").to_owned()
}

#[tokio::test]
async fn what_is_not_json_is_400_and_what_is_not_one_plain_object_is_422() {
    let app = App::start().await;
    let malformed: [&[u8]; 6] = [
        b"{",
        b"type=a&data=1",
        br#"{"type": "a", "data": 1} {}"#,
        br#"{"type": "a", "data": NaN}"#,
        br#"{"type": "a", "data": "\ud8"}"#,
        b"{\"type\": \"a\", \"data\": \"\xff\"}",
    ];
    for body in malformed {
        publish(&app, body).await.problem(400, "malformed_json");
    }
    for body in ["null", r#"["a", 1, null]"#] {
        publish(&app, body).await.problem(422, "invalid_field");
    }
    publish(&app, r#"{"type": "a", "type": "b", "data": 1}"#).await.invalid("type");

    assert_eq!(app.db.count("outbox.events").await, 0);
}

#[tokio::test]
async fn deep_nesting_is_refused_before_it_can_overflow_a_stack() {
    let app = App::start().await;
    let nested =
        |depth| format!(r#"{{"type": "a", "data": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));

    for depth in [64, 200_000] {
        publish(&app, nested(depth)).await.problem(422, "invalid_field");
    }

    publish(&app, nested(63)).await.expect(201);
}

#[tokio::test]
async fn a_body_past_the_limit_is_413_whether_announced_or_not() {
    let app = App::start().await;
    let oversize = 256 * 1024 + 1;

    let announced = start_order(&app, "Content-Length: 10000000000", "").await;
    let chunk = format!("{oversize:x}\r\n{}\r\n", " ".repeat(oversize));
    let unannounced = start_order(&app, "Transfer-Encoding: chunked", &chunk).await;

    assert_eq!([status_of(announced).await, status_of(unannounced).await], ["413", "413"]);
    app.publish("largest", None, json!("x".repeat(1024 * 1024 - 2))).await;
}

#[tokio::test]
async fn slow_clients_hold_up_nobody_and_are_sent_away() {
    let app = App::with_mugs(&[]).await;
    let mut slow = Vec::new();
    for _ in 0..25 {
        slow.push(send_raw(&app, "POST /v1/orders HTTP/1.1\r\nHost: sh").await);
        slow.push(start_order(&app, "Content-Length: 100", "{").await);
    }

    app.storefront.place(&[("mug", 1)]).key("k").await.expect(201);

    assert!(slow.iter().all(|stream| stream.try_read(&mut [0]).is_err()), "the order came first");
    for stream in slow {
        assert_eq!(status_of(stream).await, "408");
    }
}

#[tokio::test]
async fn stalled_uploads_turn_away_large_bodies_but_not_an_ordinary_order() {
    let app = App::with_mugs(&[]).await;
    // Together they fill the 32 MiB that a process keeps for bodies.
    let chunk = format!("40000\r\n{}\r\n", " ".repeat(0x40000));
    let mut stalled = Vec::new();
    for _ in 0..128 {
        stalled.push(start_order(&app, "Transfer-Encoding: chunked", &chunk).await);
        // A round trip, so that the upload has been read before the next, or the probe, competes with it.
        app.anonymous.get("/readyz").await.expect(200);
    }

    // Not JSON, so it is 400 while there is room.
    let large = || publish(&app, "x".repeat(32 * 1024));
    let refusal = eventually_some("large bodies are turned away", async || {
        large().try_send().await.ok().filter(|response| response.status != 400)
    });

    assert!(refusal.await.header("retry-after").is_some());
    app.order(&[("mug", 1)]).await;
    drop(stalled);
    let has_room = async || large().try_send().await.is_ok_and(|response| response.status == 400);
    eventually("there is room again", has_room).await;
}

#[tokio::test]
async fn every_list_takes_a_limit_of_1_to_1000_and_only_its_own_cursors() {
    let app = App::with_mugs(&[]).await;
    for list in [
        "orders",
        "products",
        "products/mug/adjustments",
        "events",
        "destinations",
        "deliveries",
        "audit",
    ] {
        let get = |query: &str| app.admin.get(&format!("/v1/{list}?{query}"));
        let page = get("limit=1000").await.expect(200);
        assert!(page["data"].is_array() && page.get("next_cursor") == Some(&json!(null)), "{page}");
        for limit in ["0", "1001", "-1", "1.5", "all"] {
            get(&format!("limit={limit}")).await.invalid("limit");
        }
        get("cursor=%00").await.invalid("cursor");
        get("page=2").await.invalid("page");
    }
}
