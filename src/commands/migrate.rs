use crate::connection::Connection;
use crate::terminal;

pub async fn run(connection: &Connection) -> anyhow::Result<()> {
    connection.database()?.migrate().await?;
    terminal::print("The schema is up to date.")
}
