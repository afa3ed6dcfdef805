//! Questions at a terminal: nothing is changed that the person was not shown.

use outboxd_tests::Terminal;

use super::{fail, publish, with_partner};

#[tokio::test]
async fn a_bulk_change_leaves_alone_what_fails_while_it_asks() {
    for (action, past) in [("discard", "Discarded"), ("replay", "Replayed")] {
        let db = with_partner().await;
        publish(&db, 9).await;
        fail(&db, "event_seq = 5").await;
        let line = format!("deliveries {action} --state failed");
        let Some(mut terminal) = Terminal::running(&db, &line) else { return };
        terminal.shows("1 failed delivery of all destinations?").await;

        fail(&db, "event_seq <> 5").await;
        terminal.answer("y");

        terminal.shows(past).await;
        assert_eq!(db.count("outbox.queue WHERE state = 'failed' AND event_seq <> 5").await, 8);
        assert_eq!(db.count("outbox.queue WHERE state = 'failed'").await, 8);
    }
}

#[tokio::test]
async fn deleting_asks_again_when_more_have_arrived() {
    let db = with_partner().await;
    publish(&db, 3).await;
    let line = "destinations delete partner --discard";
    let Some(mut terminal) = Terminal::running(&db, line) else { return };
    terminal.shows("3 unfinished deliveries?").await;

    publish(&db, 40).await;
    terminal.answer("y");

    terminal.shows("43 unfinished deliveries?").await;
    assert_eq!(db.count("outbox.queue").await, 43);
    terminal.answer("y");
    terminal.shows("Deleted partner.").await;
}
