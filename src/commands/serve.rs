use std::net::SocketAddr;

use actix_web::web::ServiceConfig;
use anyhow::ensure;
use outboxd_access::keys;
use outboxd_api::ApiSettings;
use outboxd_demo::Demo;
use outboxd_embedded::Postgres;
use outboxd_senders::SendingFlags;
use outboxd_shared::Db;
use outboxd_shared::db::Database;
use outboxd_worker::JobSettings;

use crate::connection::Connection;
use crate::metrics::MetricsSettings;
use crate::{process, schema};

#[derive(clap::Args)]
pub struct Args {
    /// Run a sample shop on a throwaway database. DATABASE_URL and OUTBOXD_SMTP_URL are not used
    #[arg(long)]
    demo: bool,
    #[command(flatten)]
    api: ApiSettings,
    #[command(flatten)]
    sending: SendingFlags,
    #[command(flatten)]
    jobs: JobSettings,
    #[command(flatten)]
    metrics: MetricsSettings,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<()> {
    if args.demo {
        return serve_demo(args).await;
    }
    if let Some(url) = connection.given_url() {
        return serve(&Database::from_url(url)?, &args, None).await;
    }
    ensure!(
        args.api.listen.ip().is_loopback() || connection.has_data_dir(),
        "to listen beyond loopback, set DATABASE_URL, or OUTBOXD_DATA_DIR to a folder that lasts, so that no order is lost with a container"
    );
    let postgres = Postgres::start(&connection.data_dir()?).await?;
    let served = serve(&Database::embedded(&postgres.url())?, &args, None).await;
    served.and(postgres.stop().await)
}

async fn serve_demo(mut args: Args) -> anyhow::Result<()> {
    ensure!(
        args.api.listen.ip().is_loopback(),
        "the demo hands its keys to any visitor, so it listens on loopback only: set OUTBOXD_LISTEN to an address such as 127.0.0.1:8080"
    );
    ensure!(
        args.metrics.metrics_listen.is_none_or(|address| address.ip().is_loopback()),
        "the demo listens on loopback only: unset OUTBOXD_METRICS_LISTEN, or set it to an address such as 127.0.0.1:9090"
    );
    let demo = Demo::start().await?;
    demo.redirect(&mut args.sending, args.api.listen.ip());
    let postgres = Postgres::throwaway().await?;
    println!("Throwaway database: {}", postgres.url());
    let served = serve(&Database::embedded(&postgres.url())?, &args, Some(&demo)).await;
    served.and(postgres.stop().await)
}

async fn serve(database: &Database, args: &Args, demo: Option<&Demo>) -> anyhow::Result<()> {
    // Each has clients of its own. A connection that the API's threads opened would end with those threads,
    // while the worker may still be sending on it.
    let (for_api, for_worker) = (
        outboxd_senders::for_sending(&args.sending)?,
        outboxd_senders::for_sending(&args.sending)?,
    );
    schema::migrate(database).await?;
    let shutdown = process::prepare()?;
    args.metrics.serve(database)?;
    let shop = demo.cloned();
    let pages = move |config: &mut ServiceConfig| {
        if let Some(shop) = &shop {
            shop.pages(config);
        }
        outboxd_console::pages(config);
    };
    let api = outboxd_api::listen(&args.api, database, for_api, pages, shutdown.clone())?;
    let serving = async {
        let _stops_the_worker = shutdown.clone().drop_guard();
        api.server.await
    };
    let working = async {
        let welcomed = Box::pin(welcome(database, api.address, demo)).await;
        if welcomed.is_ok() {
            // Boxed, since a debug build copies this large future into every caller's stack frame.
            Box::pin(outboxd_worker::run(database, for_worker, &args.jobs, shutdown.clone())).await;
        }
        shutdown.cancel();
        welcomed
    };
    let (served, welcomed) = tokio::join!(serving, working);
    welcomed.and(Ok(served?))
}

/// Prints what a newcomer needs. It runs beside the server, through which the demo is set up.
async fn welcome(database: &Database, api: SocketAddr, demo: Option<&Demo>) -> anyhow::Result<()> {
    let db = Db::new(database, 1);
    if let Some(token) = keys::create_first_admin(&db, &super::actor()).await? {
        println!("Admin key (shown once): {token}");
    }
    if let Some(demo) = demo {
        println!("Demo shop: {}", demo.open(&db, api).await?);
    }
    println!("Listening on http://{api}");
    Ok(())
}
