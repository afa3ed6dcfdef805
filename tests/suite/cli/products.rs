use outboxd_tests::App;

use super::{CommandLine, assert_refused, assert_says};

#[tokio::test]
async fn a_product_is_put_stocked_and_read_as_over_http() {
    let app = App::start().await;
    let db = &app.db;
    db.run("products put MUG --name Mug --price 1250 --currency eur").await.ok();
    for _ in 0..2 {
        db.run("products adjust MUG --delta 10 --reason delivery --idempotency-key note-1")
            .await
            .ok();
    }
    app.order(&[("MUG", 2)]).await;
    let adjusted = db.run("products adjust mug --delta -1 --reason broken").await.ok();

    assert_eq!(adjusted, "9 on hand, 2 reserved, 7 available.");
    assert_says(&db.run("products list").await.ok(), "MUG Mug 12.50 EUR 9 2 7");
    assert_says(&db.run("products ledger MUG").await.ok(), "-1 +0 broken");
    for (command, path) in [("list", ""), ("show MUG", "/MUG"), ("ledger MUG", "/MUG/adjustments")]
    {
        let over_http = app.backend.get(&format!("/v1/products{path}")).await.json();
        assert_eq!(db.run(&format!("products {command} --json")).await.json(), over_http);
    }
    app.verify().await;
}

#[tokio::test]
async fn a_refused_change_names_its_cause_and_writes_nothing() {
    let app = App::start().await;
    app.product("MUG", 100, 5).await;
    let before = app.db.contents().await;

    for (command, complaint) in [
        ("put MUG --name Mug --price 12.50 --currency EUR", "1250 for 12.50"),
        ("put MUG --name Mug --price 1250 --currency ABC", "currency: must be"),
        ("adjust MUG --delta -6 --reason lost", "has 5 on hand"),
        ("adjust MUG --delta 0 --reason lost", "must not be 0"),
        ("adjust CUP --delta 1 --reason found", "no such product"),
        ("adjust MUG --delta 1", "--reason"),
    ] {
        assert_refused(app.db.run(&format!("products {command}")).await, complaint);
    }
    let _lock = app.db.lock_product("MUG").await;
    assert_refused(app.db.run("products adjust MUG --delta 1 --reason found").await, "try again");
    assert_eq!(app.db.contents().await, before);
}
