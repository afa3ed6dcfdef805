//! Several API processes that all want one product.

use outboxd_tests::{App, eventually};

/// With several processes, a popular product is hardly ever free. Only an order that queues gets a turn.
#[tokio::test]
async fn an_order_that_waited_for_a_product_in_vain_queues_for_it_again() {
    let app = App::with_mugs(&[]).await;
    let lock = app.db.lock_product("mug").await;

    let placing = app.backend.place(&[("mug", 1)]).fresh_key().spawn();

    for (what, waiting) in [("it queues", 1), ("it steps aside", 0), ("it queues again", 1)] {
        eventually(what, async || app.db.sessions("wait_event_type = 'Lock'").await == waiting)
            .await;
    }
    drop(lock);
    placing.await.unwrap().unwrap().expect(201);
}
