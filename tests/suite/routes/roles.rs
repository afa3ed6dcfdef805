use outboxd_tests::{ROLES, text};

use super::table::{Fixture, ROUTES, Route};

#[tokio::test]
async fn every_route_admits_exactly_its_roles_and_the_others_change_nothing() {
    let mut fixture = Fixture::start().await;
    for route @ Route(line, success, callers) in ROUTES {
        let is_admitted =
            |caller: &&str| *caller == "admin" || callers.split(' ').any(|each| each == *caller);
        let everyone = ROLES.into_iter().chain(["token", "stranger", "nobody"]);
        let (admitted, refused): (Vec<_>, Vec<_>) = everyone.partition(is_admitted);

        let request = fixture.request_to(route).await;
        let before = fixture.app.db.contents().await;
        for caller in refused {
            let response = request.from(&client(&fixture, caller)).fresh_key().await;
            let is_known = !matches!(caller, "stranger" | "nobody");
            assert_eq!(response.status, if is_known { 403 } else { 401 }, "{line} as {caller}");
            assert_eq!(response.header("www-authenticate").is_none(), is_known);
        }
        assert_eq!(fixture.app.db.contents().await, before, "{line}");

        for caller in admitted {
            let request = fixture.request_to(route).await;
            let response = request.from(&client(&fixture, caller)).fresh_key().await;
            assert_eq!(response.status, *success, "{line} as {caller}: {}", response.body);
        }
    }
}

fn client(Fixture { app, order, .. }: &Fixture, caller: &str) -> outboxd_tests::Client {
    match caller {
        "nobody" => app.anonymous.clone(),
        "stranger" => app.anonymous.with_token("obx_admin_not-a-key"),
        "token" => app.anonymous.with_token(text(&order["token"])),
        role => app.anonymous.with_token(app.db.token(role)),
    }
}
