use crate::connection::Connection;

pub async fn run(connection: &Connection) -> anyhow::Result<()> {
    connection.database()?.migrate().await?;
    println!("The schema is up to date.");
    Ok(())
}
