//! `/metrics` and `/healthz` of any role, on an address of their own.

mod series;

use std::net::SocketAddr;
use std::time::Duration;

use actix_web::{App, HttpResponse, HttpServer, web};
use anyhow::Context;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use outboxd_outbox::stats::stats;
use outboxd_shared::Db;
use outboxd_shared::db::Database;
use outboxd_shared::input::setting;

const SECONDS: &[f64] = &[
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 600.0,
    3600.0,
];

#[derive(clap::Args)]
#[command(next_help_heading = "Metrics")]
pub struct MetricsSettings {
    /// Where to serve /metrics and /healthz [default: off]
    #[arg(long, env = "OUTBOXD_METRICS_LISTEN", value_name = "ADDRESS", value_parser = setting::address)]
    pub metrics_listen: Option<SocketAddr>,
}

impl MetricsSettings {
    /// Serves until the process ends, so that a drain can be watched.
    pub fn serve(&self, database: &Database) -> anyhow::Result<()> {
        let Some(address) = self.metrics_listen else { return Ok(()) };
        let recorded = PrometheusBuilder::new().set_buckets(SECONDS)?.install_recorder()?;
        series::start();
        tokio::spawn(fold_samples(recorded.clone()));

        let database = database.clone();
        let server = HttpServer::new(move || {
            App::new()
                .app_data(web::Data::new(Db::new(&database, 1)))
                .app_data(web::Data::new(recorded.clone()))
                .route("/metrics", web::get().to(scrape))
                .route("/healthz", web::get().to(async || "ok\n"))
        });
        let server = server.workers(1).disable_signals().bind(address);
        let server = server.with_context(|| {
            format!("cannot listen on {address}; stop what is there, or set OUTBOXD_METRICS_LISTEN")
        })?;
        println!("Metrics on http://{}", server.addrs()[0]);
        tokio::spawn(server.run());
        Ok(())
    }
}

/// A histogram keeps every sample until this runs, whether or not anything scrapes it.
async fn fold_samples(recorded: PrometheusHandle) {
    loop {
        tokio::time::sleep(Duration::from_secs(2)).await;
        recorded.run_upkeep();
    }
}

async fn scrape(db: web::Data<Db>, recorded: web::Data<PrometheusHandle>) -> HttpResponse {
    let stats = stats(&db, &outboxd_senders::for_reading())
        .await
        .inspect_err(|error| tracing::warn!(%error, "cannot read the backlog for metrics"))
        .ok();
    // A new recorder each time, so that a deleted destination leaves no gauge behind.
    let current = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&current, || series::set_gauges(stats.as_ref()));
    stats.iter().for_each(series::start_attempts);
    HttpResponse::Ok()
        .content_type("text/plain; version=0.0.4")
        .body(recorded.render() + &current.handle().render())
}
