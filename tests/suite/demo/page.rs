use outboxd_tests::*;

use super::Demo;

async fn open_shop() -> Option<(Demo, Browser)> {
    let browser = Browser::start().await?;
    let demo = Demo::start(&[]).await;
    browser.goto(&demo.process.printed("Demo shop: ").await).await;
    browser.wait_for_text("#products", "40 in stock").await;
    Some((demo, browser))
}

/// Leaves the page retrying an order of one mug, which the server has taken.
async fn lose_the_response(demo: &Demo, browser: &Browser) {
    browser.click("#lose").await;
    browser.click("#place").await;
    browser.wait_for_text("#tries", "Try 2").await;
    assert_eq!(browser.text("#order").await, "");
    assert_eq!(demo.db.orders_and_events().await, (1, 1));
}

async fn assert_one_order_of_one_mug(demo: &Demo, browser: &Browser) {
    browser.wait_for_text("#order-status", "reserved").await;
    browser.wait_for_text("#products", "39 in stock").await;
    assert_eq!(demo.db.orders_and_events().await, (1, 1));
    assert_eq!(demo.db.stock("mug").await, (40, 1));
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn a_double_click_makes_one_order_whether_or_not_the_first_was_answered() {
    let Some((demo, browser)) = open_shop().await else { return };

    browser
        .run("const place = document.querySelector('#place'); place.click(); place.click()")
        .await;
    browser.wait_for_text("#notice", "that click made no other").await;
    browser.run("document.querySelector('#notice').textContent = ''").await;
    browser.click("#place").await;
    browser.wait_for_text("#notice", "that click made no other").await;

    assert_one_order_of_one_mug(&demo, &browser).await;
    browser.press("New order").await;
    browser.click("#place").await;
    browser.wait_for_text("#order-count", "2 orders").await;
}

#[tokio::test]
async fn lost_responses_and_a_reload_among_them_make_one_order() {
    let Some((demo, browser)) = open_shop().await else { return };
    lose_the_response(&demo, &browser).await;

    browser.page.refresh().await.unwrap();
    browser.wait_for_text("#notice", "Sending").await;
    browser.click("#lose").await;

    browser.wait_for_text("#tries", "201 replayed").await;
    assert_one_order_of_one_mug(&demo, &browser).await;
    browser.page.refresh().await.unwrap();
    assert_one_order_of_one_mug(&demo, &browser).await;
}

#[tokio::test]
async fn a_cart_changed_after_a_lost_response_gets_the_first_order_and_can_cancel_it() {
    let Some((demo, browser)) = open_shop().await else { return };
    lose_the_response(&demo, &browser).await;

    browser.fill("[name=tea]", "2").await;
    browser.click("#place").await;
    browser.click("#lose").await;

    browser.wait_for_text("#notice", "earlier cart").await;
    assert_one_order_of_one_mug(&demo, &browser).await;
    browser.press("Cancel").await;
    browser.wait_for_text("#order-status", "cancelled").await;
    browser.click("#place").await;
    browser.wait_for_text("#order-lines", "Sencha").await;
    assert_eq!((demo.db.stock("mug").await, demo.db.stock("tea").await), ((40, 1), (100, 2)));
}

#[tokio::test]
async fn an_order_paid_while_the_warehouse_is_down_ships_after_a_replay() {
    let Some((demo, browser)) = open_shop().await else { return };
    let name = "<i>Zoë</i> & co";
    browser.click("#down").await;
    browser.fill("#name", name).await;
    browser.click("#place").await;
    browser.click("#pay").await;

    browser.wait_for_text("#mails", &format!("Thank you, {name}.")).await;
    browser.wait_for_text("#deliveries", "failed").await;
    browser.wait_for_text("#deliveries", "held").await;
    browser.wait_for_text("#webhooks", "503 down").await;
    browser.wait_for_text("#order-status", "confirmed").await;
    browser.click("#down").await;
    browser.press("Replay").await;

    browser.wait_for_text("#order-status", "fulfilled").await;
    browser.wait_for_text("#webhooks", "order.fulfilled").await;
    assert_eq!(demo.db.stock("mug").await, (39, 0));
    assert_eq!(browser.errors().await, [""; 0]);
    browser.resize(360, 740).await;
    assert_eq!(
        browser.run("return document.documentElement.scrollWidth <= innerWidth").await,
        true
    );
}
