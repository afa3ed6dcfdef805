//! Puts the application together, and listens.

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use actix_cors::Cors;
use actix_web::dev::Server;
use actix_web::http::header::{ALLOW, RETRY_AFTER};
use actix_web::middleware::{Condition, from_fn};
use actix_web::web::{self, Data, ServiceConfig};
use actix_web::{App, HttpResponse, HttpServer, Resource};
use anyhow::Context;
use outboxd_outbox::destinations::Kinds;
use outboxd_shared::db::Database;
use outboxd_shared::{Code, Problem};
use tokio_util::sync::CancellationToken;

use crate::rate_limit::RateLimit;
use crate::request_log::{self, REQUEST_ID};
use crate::respond::{IDEMPOTENT_REPLAYED, refuse};
use crate::route::Route;
use crate::settings::ApiSettings;
use crate::state::{Process, State};
use crate::{health, openapi, routes};

/// Longer than the idle time of common load balancers, so that they close first.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
const DRAIN_SECONDS: u64 = 15;

pub struct Listening {
    pub address: SocketAddr,
    /// Serves until shutdown, and then until the requests under way are answered.
    pub server: Server,
}

/// `pages` adds what else is served here, such as the console. It finds `Data<Db>` and `Data<Kinds>`.
pub fn listen(
    settings: &ApiSettings,
    database: &Database,
    kinds: Kinds,
    pages: impl Fn(&mut ServiceConfig) + Clone + Send + 'static,
    shutdown: CancellationToken,
) -> anyhow::Result<Listening> {
    let process = Arc::new(Process {
        settings: settings.clone(),
        database: database.clone(),
        kinds,
        rate_limit: RateLimit::new(settings.storefront_rate, settings.trusted_proxies.clone()),
        body_budget: Default::default(),
    });
    let server = HttpServer::new(move || {
        let state = Rc::new(State::new(process.clone()));
        let origins = &process.settings.cors_origins;
        let v1 = web::scope("/v1").service(resources(&state)).default_service(web::to(not_found));
        App::new()
            .wrap(from_fn(request_log::observe))
            .app_data(Data::new(state.db.clone()))
            .app_data(Data::new(process.kinds.clone()))
            .service(v1.wrap(Condition::new(!origins.is_empty(), cors(origins.clone()))))
            .service(resource("/healthz", "GET".into()).get(health::alive))
            .service(resource("/readyz", "GET".into()).get(health::ready))
            .configure(|config| openapi::serve(config, &process.kinds))
            .configure(pages.clone())
            .default_service(web::to(not_found))
    })
    .workers(settings.threads())
    .keep_alive(KEEP_ALIVE)
    .tcp_nodelay(true)
    .backlog(4096)
    .shutdown_timeout(DRAIN_SECONDS)
    .shutdown_signal(shutdown.cancelled_owned())
    .bind(settings.listen)
    .with_context(|| {
        format!("cannot listen on {}; stop what is there, or set OUTBOXD_LISTEN", settings.listen)
    })?;
    Ok(Listening { address: server.addrs()[0], server: server.run() })
}

async fn not_found() -> HttpResponse {
    refuse(Problem::not_found("route"))
}

/// One resource for each path.
fn resources(state: &Rc<State>) -> Vec<Resource> {
    let routes: Vec<_> = routes::all(&state.process.kinds)
        .into_iter()
        .flat_map(|topic| topic.routes)
        .map(Rc::new)
        .collect();
    let of_path = |routes: &[Rc<Route>]| {
        let allowed =
            routes.iter().map(|route| route.method.as_str()).collect::<Vec<_>>().join(", ");
        let resource = resource(routes[0].path.trim_start_matches("/v1"), allowed);
        routes.iter().cloned().fold(resource, |resource, route| {
            let state = state.clone();
            resource.route(web::method(route.method.clone()).to(move |request, payload| {
                let answer = route.clone().serve(state.clone(), request, payload);
                async { answer.await.unwrap_or_else(refuse) }
            }))
        })
    };
    routes.chunk_by(|one, next| one.path == next.path).map(of_path).collect()
}

/// A path that refuses every method but those added to it, which `allowed` lists.
fn resource(path: &str, allowed: String) -> Resource {
    web::resource(path).default_service(web::to(move || {
        let refusal = Code::MethodNotAllowed.because(format!("This path takes {allowed}."));
        let mut response = refuse(refusal);
        response.headers_mut().insert(ALLOW, allowed.parse().expect("methods are ASCII"));
        async { response }
    }))
}

fn cors(origins: Vec<String>) -> Cors {
    Cors::default()
        .allowed_origin_fn(move |origin, _| {
            origins.iter().any(|allowed| allowed == "*" || origin == allowed)
        })
        .allow_any_method()
        // A page's monitoring adds headers of its own, such as `traceparent` or `sentry-trace`.
        .allow_any_header()
        .expose_headers([RETRY_AFTER, IDEMPOTENT_REPLAYED, REQUEST_ID])
        .max_age(7200)
}
