use anyhow::ensure;
use outboxd_api::ApiSettings;
use outboxd_embedded::Postgres;
use outboxd_shared::Db;
use outboxd_shared::access::keys;
use outboxd_shared::db::Database;
use outboxd_shared::destinations::{TransportSettings, Transports};
use outboxd_worker::JobSettings;

use crate::connection::Connection;
use crate::metrics::MetricsSettings;
use crate::process;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    api: ApiSettings,
    #[command(flatten)]
    transports: TransportSettings,
    #[command(flatten)]
    jobs: JobSettings,
    #[command(flatten)]
    metrics: MetricsSettings,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<()> {
    if let Some(url) = connection.given_url() {
        return serve(&Database::from_url(url)?, &args).await;
    }
    ensure!(
        args.api.listen.ip().is_loopback() || connection.has_data_dir(),
        "to listen beyond loopback, set DATABASE_URL, or OUTBOXD_DATA_DIR to a folder that lasts, so that no order is lost with a container"
    );
    let postgres = Postgres::start(&connection.data_dir()?).await?;
    let served = serve(&Database::from_url(&postgres.url())?, &args).await;
    served.and(postgres.stop().await)
}

async fn serve(database: &Database, args: &Args) -> anyhow::Result<()> {
    // One each: a connection that is opened on the API's threads ends with them.
    let (for_api, for_worker) =
        (Transports::new(&args.transports)?, Transports::new(&args.transports)?);
    database.migrate().await?;
    let shutdown = process::prepare()?;
    args.metrics.serve(database)?;
    let api = outboxd_api::listen(
        &args.api,
        database,
        for_api,
        outboxd_console::pages,
        shutdown.clone(),
    )?;
    if let Some(token) = keys::create_first_admin(&Db::new(database, 1), &super::actor()).await? {
        println!("Admin key (shown once): {token}");
    }
    println!("Listening on http://{}", api.address);
    let serving = async {
        let _stops_the_worker = shutdown.clone().drop_guard();
        api.server.await
    };
    let (served, ()) = tokio::join!(
        serving,
        outboxd_worker::run(database, for_worker, &args.jobs, shutdown.clone())
    );
    Ok(served?)
}
