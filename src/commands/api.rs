use outboxd_api::ApiSettings;
use outboxd_shared::destinations::{TransportSettings, Transports};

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
    metrics: MetricsSettings,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<()> {
    let transports = Transports::new(&args.transports)?;
    let database = connection.current().await?;
    let shutdown = process::prepare()?;
    args.metrics.serve(&database)?;
    let api =
        outboxd_api::listen(&args.api, &database, transports, outboxd_console::pages, shutdown)?;
    println!("Listening on http://{}", api.address);
    Ok(api.server.await?)
}
