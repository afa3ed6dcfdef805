use outboxd_senders::SendingFlags;
use outboxd_worker::JobSettings;

use crate::connection::Connection;
use crate::metrics::MetricsSettings;
use crate::process;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sending: SendingFlags,
    #[command(flatten)]
    jobs: JobSettings,
    #[command(flatten)]
    metrics: MetricsSettings,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<()> {
    let kinds = outboxd_senders::for_sending(&args.sending)?;
    let database = connection.current().await?;
    let shutdown = process::prepare()?;
    args.metrics.serve(&database)?;
    println!("Worker started");
    outboxd_worker::run(&database, kinds, &args.jobs, shutdown).await;
    Ok(())
}
