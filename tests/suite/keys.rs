//! API keys.

use std::time::Instant;

use outboxd_tests::{App, ROLES, at_once, json, pluck, text};

#[tokio::test]
async fn a_key_works_from_its_creation_until_it_is_revoked_and_is_never_shown_again() {
    let app = App::start().await;
    let created =
        app.db.outboxd(&["keys", "create", "--role", "backend", "--name", "till"]).run().await;
    let token = created.stdout.strip_suffix('\n').unwrap();
    assert!(!token.contains(char::is_whitespace), "only the token is printed: {created:?}");
    let till = app.anonymous.with_token(token);
    till.get("/v1/orders").await.expect(200);

    app.db.outboxd(&["keys", "revoke", "till"]).run().await.ok();

    till.get("/v1/orders").await.problem(401, "unauthorized");
    app.backend.get("/v1/orders").await.expect(200);
    let keys = app.db.outboxd(&["keys", "list", "--json"]).run().await.json();
    assert_eq!(pluck(&keys.as_array().unwrap()[..4], "role"), json!(ROLES));
    assert!(keys[3]["revoked_at"].is_null() && keys[4]["revoked_at"].is_string());
    let audit = app.operator.list("/v1/audit").await;
    assert_eq!(pluck(&audit[..2], "action"), json!(["key.revoke", "key.create"]));

    let table = app.db.outboxd(&["keys", "list"]).run().await.ok();
    let stored = app
        .db
        .column::<String>("SELECT k::text || encode(token_hash, 'escape') FROM outbox.api_keys k")
        .await;
    for shown in [table, keys.to_string(), json!(audit).to_string(), stored.concat()] {
        assert!(shown.contains("till") && !shown.contains(&token[token.len() - 16..]), "{shown}");
    }
}

#[tokio::test]
async fn a_name_that_two_keys_share_revokes_neither() {
    let app = App::start().await;
    app.db.outboxd(&["keys", "create", "--role", "admin", "--name", "backend"]).run().await.ok();

    let refusal = app.db.outboxd(&["keys", "revoke", "backend"]).run().await.failure();

    assert!(refusal.contains("Several keys"), "{refusal}");
    assert_eq!(app.db.count("outbox.api_keys WHERE revoked_at IS NOT NULL").await, 0);
    let keys = app.db.outboxd(&["keys", "list", "--json"]).run().await.json();
    app.db.outboxd(&["keys", "revoke", text(&keys[4]["id"])]).run().await.ok();
    app.backend.get("/v1/orders").await.expect(200);
}

#[tokio::test]
async fn a_bad_role_or_name_makes_no_key() {
    let db = outboxd_tests::Database::migrated().await;
    for (role, name, complaint) in [
        ("root", "x", "storefront, backend"),
        ("admin", " ", "--name"),
        ("admin", "a\x1b[2J", "--name"),
    ] {
        let refusal =
            db.outboxd(&["keys", "create", "--role", role, "--name", name]).run().await.failure();
        assert!(refusal.contains(complaint) && !refusal.contains('\x1b'), "{refusal}");
    }
    assert_eq!(db.count("outbox.api_keys").await, 4);
}

#[tokio::test]
async fn only_a_bearer_header_with_the_whole_token_is_taken() {
    let app = App::start().await;
    let token = app.db.token("admin");
    let with = |header: String| app.anonymous.get("/v1/stats").header("Authorization", &header);

    with(format!("bearer  {token}")).await.expect(200);
    for header in [
        token.to_owned(),
        format!("Basic {token}"),
        format!("Bearer {}", &token[..token.len() - 1]),
        "Bearer".into(),
        "Bearer é".into(),
    ] {
        with(header).await.problem(401, "unauthorized");
    }
}

#[tokio::test]
async fn requests_that_wait_for_one_key_share_its_lookup() {
    let App { db, api, backend, .. } = App::start().await;
    let began = Instant::now();
    let lock = db.hold("LOCK outbox.api_keys").await;

    let release = async {
        db.wait_for_blocked(1).await;
        drop(lock);
    };
    let (responses, ()) =
        tokio::join!(at_once((0..200).map(|_| backend.get("/v1/orders"))), release);

    responses.iter().for_each(|response| _ = response.expect(200));
    api.kill().await;
    db.wait_for_no_session("true").await;
    let lookups: i64 =
        db.value("SELECT idx_scan FROM pg_stat_user_tables WHERE relname = 'api_keys'").await;
    // Each of up to two threads looks a key up once a second.
    assert!((1..=2 + 2 * began.elapsed().as_secs() as i64).contains(&lookups), "{lookups} lookups");
}
