use outboxd_access::audit;

use crate::connection::Connection;
use crate::output::Listing;
use crate::terminal;

pub async fn run(connection: &Connection, listing: Listing) -> anyhow::Result<()> {
    let page = audit::list(&connection.db().await?, &listing.page()).await?;
    listing.print(&page, ["TIME", "ACTOR", "ACTION", "TARGET", "DETAIL"], |entry| {
        [
            terminal::time(entry.at),
            entry.actor.clone(),
            entry.action.clone(),
            entry.target.clone(),
            entry.detail.to_string(),
        ]
    })
}
