//! G2: a request is cut off at the worst moment, and the client sends it again.

use outboxd_tests::{App, Client, Database, DatabaseProxy, Fault, Response, eventually};

async fn resend_makes_one_order(api: &Client, db: &Database) -> Response {
    let response = api.place(&[("mug", 2)]).key("checkout").await;
    response.expect(201);
    assert_eq!(db.orders_and_events().await, (1, 1));
    assert_eq!(db.stock("mug").await, (10, 2));
    db.wait_for_no_session("xact_start IS NOT NULL").await;
    response
}

#[tokio::test]
async fn the_api_is_killed_mid_request() {
    let app = App::with_mugs(&[]).await;
    let doomed = app.second_api().await;
    let suspension = app.db.suspend("INSERT ON outbox.events").await;
    let first_try = app.backend.at(&doomed.url()).place(&[("mug", 2)]).key("checkout").spawn();
    app.db.wait_for_blocked(1).await;

    doomed.kill().await;
    drop(suspension);

    assert!(first_try.await.unwrap().is_err());
    assert!(!resend_makes_one_order(&app.backend, &app.db).await.is_replay());
}

#[tokio::test]
async fn the_client_hangs_up_mid_request() {
    let app = App::with_mugs(&[]).await;
    let suspension = app.db.suspend("INSERT ON outbox.events").await;
    let first_try = app.backend.place(&[("mug", 2)]).key("checkout").spawn();
    app.db.wait_for_blocked(1).await;

    first_try.abort();
    assert!(first_try.await.is_err());
    drop(suspension);

    resend_makes_one_order(&app.backend, &app.db).await;
}

#[tokio::test]
async fn the_database_commits_but_its_reply_is_lost() {
    let db = Database::migrated().await;
    let proxy = DatabaseProxy::start(&db).await;
    let app = App::on(db, &[("DATABASE_URL", proxy.url())]).await;
    app.product("mug", 1200, 10).await;
    proxy.break_after("COMMIT", Fault::Cut);

    let first_try = app.backend.place(&[("mug", 2)]).key("checkout").await;

    proxy.wait_for_break().await;
    let resent = resend_makes_one_order(&app.backend, &app.db).await;
    assert!(resent.is_replay());
    assert!(first_try.status == 503 || first_try.body == resent.body, "{first_try:?}");
}

#[tokio::test]
async fn sigterm_lets_a_running_order_finish() {
    let app = App::with_mugs(&[]).await;
    let leaving = app.second_api().await;
    let client = app.backend.at(&leaving.url());
    let suspension = app.db.suspend("INSERT ON outbox.events").await;
    let running = client.place(&[("mug", 2)]).key("checkout").spawn();
    app.db.wait_for_blocked(1).await;

    leaving.signal(outboxd_tests::Signal::SIGTERM);
    let is_closed = async || Client::new(&leaving.url()).get("/healthz").try_send().await.is_err();
    eventually("the port is closed", is_closed).await;
    drop(suspension);

    running.await.unwrap().unwrap().expect(201);
    leaving.wait().await.ok();
    assert!(resend_makes_one_order(&app.backend, &app.db).await.is_replay());
}
