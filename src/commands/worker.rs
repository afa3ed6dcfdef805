use outboxd_shared::destinations::{TransportSettings, Transports};
use outboxd_worker::JobSettings;

use crate::connection::Connection;
use crate::metrics::MetricsSettings;
use crate::process;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    transports: TransportSettings,
    #[command(flatten)]
    jobs: JobSettings,
    #[command(flatten)]
    metrics: MetricsSettings,
}

pub async fn run(connection: &Connection, args: Args) -> anyhow::Result<()> {
    let transports = Transports::new(&args.transports)?;
    let database = connection.current().await?;
    let shutdown = process::prepare()?;
    args.metrics.serve(&database)?;
    println!("Worker started");
    outboxd_worker::run(&database, transports, &args.jobs, shutdown).await;
    Ok(())
}
