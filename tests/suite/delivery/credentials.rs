//! A secret that is no longer in use is nowhere in the database.

use outboxd_tests::{App, Database, json, text};

use super::support::path_of;

/// Whether any row of the outbox holds `secret`, as text or as bytes.
async fn is_stored(db: &Database, secret: &str) -> bool {
    let tables: Vec<String> =
        db.column("SELECT tablename::text FROM pg_tables WHERE schemaname = 'outbox'").await;
    let rows: Vec<_> =
        tables.iter().map(|table| format!("SELECT t::text FROM outbox.{table} t")).collect();
    let holding = format!(
        "({}) rows(row) WHERE strpos(row, '{secret}') + strpos(row, encode('{secret}', 'hex')) > 0",
        rows.join(" UNION ALL ")
    );
    db.count(&holding).await > 0
}

#[tokio::test]
async fn a_stored_answer_loses_its_secret_on_rotation_and_deletion_and_still_answers_repeats() {
    let app = App::start().await;
    let create = |name| {
        let destination = json!({"name": name, "url": "http://127.0.0.1:9/hook"});
        app.admin.post("/v1/destinations", destination).key(name)
    };
    let (mut created, other) =
        (create("partner").await.expect(201), create("other").await.expect(201));
    let path = path_of(&created);
    let rotate = || app.admin.post(&format!("{path}/rotate-secret"), json!({})).key("rotate");
    let first = created.as_object_mut().unwrap().remove("secret").unwrap();

    let second = rotate().await.expect(200)["secret"].take();
    assert_eq!(create("partner").await.expect(201), created);
    assert_eq!(rotate().await.expect(200)["secret"], second);

    app.admin.delete(&path).await.expect(204);
    assert!(rotate().await.is_replay());
    assert!(!is_stored(&app.db, text(&first)).await && !is_stored(&app.db, text(&second)).await);
    assert_eq!(create("other").await.expect(201), other);
    assert!(is_stored(&app.db, text(&other["secret"])).await);
}

#[tokio::test]
async fn a_deleted_destination_keeps_no_credential_that_masking_cannot_see() {
    let app = App::start().await;
    let destination = json!({
        "name": "pager", "url": "http://127.0.0.1:9/opensesame", "body": r#"{"routing_key": "r0ut1ng"}"#,
    });
    let created = app.admin.post("/v1/destinations", destination).await.expect(201);

    app.admin.delete(&path_of(&created)).await.expect(204);

    assert!(!is_stored(&app.db, "opensesame").await && !is_stored(&app.db, "r0ut1ng").await);
}
