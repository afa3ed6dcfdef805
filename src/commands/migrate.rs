use crate::connection::Connection;
use crate::{schema, terminal};

pub async fn run(connection: &Connection) -> anyhow::Result<()> {
    schema::migrate(&connection.database()?).await?;
    terminal::print("The schema is up to date.")
}
