//! Two admins with the same form open.

use outboxd_tests::{App, Receiver, Response, Value, json, text};

use super::{Session, assert_says, between, fields_of};

struct Editing {
    app: App,
    receiver: Receiver,
    admin: Session,
    path: String,
}

impl Editing {
    async fn start() -> Self {
        let (app, receiver) = (App::start().await, Receiver::start().await);
        let settings = json!({"headers": {"X-Token": "first"}, "body": "{\n\"id\": {{ id }}\n}\n"});
        let path = format!("/destinations/{}", text(&app.webhook(&receiver, settings).await["id"]));
        Self { admin: Session::of(&app, "admin").await, app, receiver, path }
    }

    async fn open(&self) -> String {
        self.admin.page(&format!("/console{}/edit", self.path)).await
    }

    async fn save(&self, page: &str, typed: &[(&str, &str)]) -> Response {
        let fields = fields_of(&between(page, "<main", "</main>"));
        self.admin.submit(&format!("/console{}/edit", self.path), &fields, typed).await
    }

    async fn stored(&self) -> Value {
        let definition: String =
            self.app.db.value("SELECT definition::text FROM outbox.destinations").await;
        definition.parse().unwrap()
    }
}

#[tokio::test]
async fn changes_to_different_fields_both_stay_even_after_a_refusal() {
    let editing = Editing::start().await;
    let (first, second) = (editing.open().await, editing.open().await);
    let url = format!("{}/moved", editing.receiver.url());
    let changes =
        [("url", &*url), ("headers", "X-New: 1"), ("body", "{}"), ("retry.max_attempts", "7")];
    assert_eq!(editing.save(&first, &changes).await.status, 303);

    let refused =
        editing.save(&second, &[("timeout_ms", "soon"), ("retry.first_delay_ms", "50")]).await;
    assert_eq!(refused.status, 422);
    assert_eq!(editing.save(&refused.body, &[("timeout_ms", "5000")]).await.status, 303);

    let it = editing.stored().await;
    assert_eq!(
        json!([
            it["url"],
            it["headers"],
            it["body"],
            it["timeout_ms"],
            it["retry"]["max_attempts"],
            it["retry"]["first_delay_ms"]
        ]),
        json!([url, {"X-New": "1"}, "{}", 5000, 7, 50])
    );
}

#[tokio::test]
async fn the_second_to_change_a_field_is_told_and_keeps_what_they_typed() {
    let editing = Editing::start().await;
    let (first, second) = (editing.open().await, editing.open().await);
    editing.save(&first, &[("timeout_ms", "1000"), ("name", "renamed")]).await;

    let told = editing.save(&second, &[("timeout_ms", "2000"), ("max_in_flight", "3")]).await;

    assert_eq!((told.status, &editing.stored().await["timeout_ms"]), (409, &json!(1000)));
    assert_says(&told.body, "Timeout (ms) is now “1000”");
    assert_eq!(editing.save(&told.body, &[]).await.status, 303);
    let it = editing.stored().await;
    assert_eq!(
        json!([it["name"], it["timeout_ms"], it["max_in_flight"]]),
        json!(["renamed", 2000, 3])
    );
}

#[tokio::test]
async fn a_change_that_the_mask_hides_is_not_overwritten_in_silence() {
    let editing = Editing::start().await;
    let (first, second) = (editing.open().await, editing.open().await);
    editing.save(&first, &[("headers", "X-Token: second")]).await;

    assert_eq!(editing.save(&second, &[("headers", "X-Token: third")]).await.status, 409);

    assert_eq!(editing.stored().await["headers"], json!({"X-Token": "second"}));
}

#[tokio::test]
async fn event_types_start_as_a_star_and_cannot_be_emptied() {
    let editing = Editing::start().await;
    let new = editing.admin.page("/console/destinations/new").await;
    assert!(new.contains(r#"name="event_types" value="*""#));
    editing.save(&editing.open().await, &[("event_types", "order.*")]).await;

    for emptied in ["", " , "] {
        let refused = editing.save(&editing.open().await, &[("event_types", emptied)]).await;
        assert_eq!(refused.status, 422);
    }

    assert_eq!(editing.stored().await["event_types"], json!(["order.*"]));
}
