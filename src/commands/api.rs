use outboxd_api::ApiSettings;
use outboxd_senders::SendingFlags;

use crate::connection::Connection;
use crate::metrics::MetricsSettings;
use crate::process;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    api: ApiSettings,
    #[command(flatten)]
    sending: SendingFlags,
    #[command(flatten)]
    metrics: MetricsSettings,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<()> {
    let kinds = outboxd_senders::for_sending(&args.sending)?;
    let database = connection.current().await?;
    let shutdown = process::prepare()?;
    args.metrics.serve(&database)?;
    let api = outboxd_api::listen(&args.api, &database, kinds, outboxd_console::pages, shutdown)?;
    println!("Listening on http://{}", api.address);
    Ok(api.server.await?)
}
