//! A kind of destination that the API, the console and the worker have never heard of. They run in this process,
//! since the binary has only its own kinds.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use clap::Parser;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use outboxd_outbox::destinations::form::{Section, Shape};
use outboxd_outbox::destinations::{Kind, Kinds, Profile, Sender, Settings, SigningSecret};
use outboxd_outbox::{Message, Outcome, Verdict};
use outboxd_shared::Result;
use outboxd_tests::{Client, Database, Value, eventually, json, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

const PER_SEND: usize = 5;

static PROFILE: Profile = Profile {
    name: "broker",
    protocol: "Broker",
    needs: "a broker",
    default_max_in_flight: 12,
    messages_per_send: PER_SEND,
    repeats_are_dropped: true,
    signs: false,
    address: "topic",
    given_schema: Topic::json_schema,
    stored_schema: Topic::json_schema,
    examples: &[("A topic", r#"{"name": "log", "kind": "broker", "topic": "orders"}"#)],
    form: Section { title: "Broker", fields: &[Shape::Line.field("topic", "Topic", "")] },
    advice: |_, _| "Start the broker.",
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Topic {
    topic: String,
}

/// It rejects the data `"bad"`.
#[derive(Clone, Default)]
struct Broker(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    is_away: bool,
    connections: usize,
    /// The data of each send's messages.
    sends: Vec<Vec<String>>,
}

impl Kind for Broker {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn is_set_up(&self) -> bool {
        true
    }

    fn admit(&self, given: Settings, _: Option<&Settings>) -> Result<Settings> {
        Ok(Settings::of(&given.check::<Topic>()?))
    }

    fn preview(&self, _: &Settings, message: &Message) -> Result<Value, String> {
        Ok(json!({"body": message.data}))
    }

    fn connect<'a>(
        &'a self,
        _: &'a Settings,
        _: &'a [SigningSecret],
    ) -> LocalBoxFuture<'a, Result<Box<dyn Sender>, Outcome>> {
        async {
            tokio::task::yield_now().await;
            let mut log = self.0.lock().unwrap();
            if log.is_away {
                return Err(Outcome::unanswered("connect", "the broker is away"));
            }
            log.connections += 1;
            Ok(Box::new(self.clone()) as _)
        }
        .boxed_local()
    }
}

impl Sender for Broker {
    fn send<'a>(
        &'a self,
        messages: &'a [Message],
        _: Duration,
    ) -> LocalBoxFuture<'a, Vec<Outcome>> {
        self.0.lock().unwrap().sends.push(messages.iter().map(|one| one.data.clone()).collect());
        let outcome = |message: &Message| match &*message.data {
            r#""bad""# => Outcome::new(Verdict::Rejected, None, Some("refused"), ""),
            _ => Outcome::new(Verdict::Delivered, None, None, ""),
        };
        async move { messages.iter().map(outcome).collect() }.boxed_local()
    }
}

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    api: outboxd_api::ApiSettings,
    #[command(flatten)]
    jobs: outboxd_worker::JobSettings,
}

/// Runs `test` with an admin's client, beside an API and a worker that know the broker.
async fn with_broker(test: impl AsyncFnOnce(&Database, &Client, &Broker)) {
    let (db, broker, shutdown) =
        (Database::migrated().await, Broker::default(), CancellationToken::new());
    let database = outboxd_shared::db::Database::from_url(db.url()).unwrap();
    let usual = outboxd_senders::for_reading();
    let kinds = Kinds::new(usual.iter().cloned().chain([Arc::new(broker.clone()) as _]));
    let flags = Flags::parse_from(["outboxd", "--listen=127.0.0.1:0"]);
    let api = outboxd_api::listen(
        &flags.api,
        &database,
        kinds.clone(),
        outboxd_console::pages,
        shutdown.clone(),
    )
    .unwrap();
    let testing = async {
        let _stops_both = shutdown.clone().drop_guard();
        test(
            &db,
            &Client::new(&format!("http://{}", api.address)).with_token(db.token("admin")),
            &broker,
        )
        .await;
    };
    let worker = Box::pin(outboxd_worker::run(&database, kinds, &flags.jobs, shutdown.clone()));
    tokio::join!(api.server, worker, testing).0.unwrap();
}

async fn count(admin: &Client, filter: &str) -> usize {
    admin.list(&format!("/v1/deliveries?{filter}")).await.len()
}

#[actix_web::test]
async fn a_new_kind_is_described_checked_and_shown_with_no_other_change() {
    with_broker(async |db, admin, _| {
        let description = admin.get("/openapi.json").await.expect(200);
        let schemas = &description["components"]["schemas"];
        assert_eq!(schemas["NewBrokerDestination"]["required"], json!(["kind", "name", "topic"]));
        assert_eq!(schemas["DestinationPatch"]["properties"]["topic"]["type"], "string");
        let examples = &description["paths"]["/v1/destinations"]["post"]["requestBody"]["content"]
            ["application/json"]["examples"];

        admin
            .post("/v1/destinations", json!({"name": "log", "kind": "Broker"}))
            .await
            .invalid("topic");
        let created =
            admin.post("/v1/destinations", examples["A topic"]["value"].clone()).await.expect(201);
        assert_eq!((&created["max_in_flight"], &created["secret"]), (&json!(12), &Value::Null));
        let path = format!("/destinations/{}", text(&created["id"]));
        assert_eq!(
            admin.post(&format!("/v1{path}/test"), json!({})).await.expect(200)["success"],
            true
        );

        let login =
            admin.call("POST", "/console/login").body(format!("key={}", db.token("admin"))).await;
        let cookie = login.header("set-cookie").unwrap().split(';').next().unwrap();
        for (page, part) in [
            ("/destinations/new", "?kind=broker"),
            ("/destinations/new?kind=broker", r#"<input name="topic""#),
            (&path, r#"<p class="soft mono">orders</p>"#),
        ] {
            let shown = admin.get(&format!("/console{page}")).header("Cookie", cookie).await.body;
            assert!(shown.contains(part), "{part} is not in {shown}");
        }
    })
    .await;
}

#[actix_web::test]
async fn a_sender_may_fail_to_connect_and_then_take_several_messages_at_once() {
    with_broker(async |db, admin, broker| {
        broker.0.lock().unwrap().is_away = true;
        let retry = json!({"first_delay_ms": 3_600_000});
        let destination = json!({"name": "log", "kind": "broker", "topic": "t", "retry": retry, "breaker_threshold": null});
        let created = admin.post("/v1/destinations", destination).await.expect(201);
        db.execute(
            r#"SELECT outbox.publish('a.b', CASE n WHEN 7 THEN '"bad"' ELSE to_json(n) END) FROM generate_series(1, 30) n"#,
        )
        .await;
        eventually("all wait for a retry", async || count(admin, "state=pending&last_error=connect").await == 30).await;

        broker.0.lock().unwrap().is_away = false;
        admin.post(&format!("/v1/destinations/{}/retry-now", text(&created["id"])), json!({})).await.expect(200);

        eventually("the good ones are delivered", async || count(admin, "state=delivered").await == 29).await;
        eventually("the bad one has failed", async || count(admin, "state=failed").await == 1).await;
        let failed = "SELECT data::text FROM outbox.events JOIN outbox.queue ON event_seq = seq";
        assert_eq!(db.value::<String>(failed).await, r#""bad""#);
        let log = broker.0.lock().unwrap();
        assert_eq!((log.connections, log.sends.concat().len()), (1, 30));
        assert_eq!(log.sends.iter().map(Vec::len).max(), Some(PER_SEND));
    })
    .await;
}
