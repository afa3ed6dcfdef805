use outboxd_access::Role;
use outboxd_access::keys::{self, KeyName};

use super::actor;
use crate::connection::Connection;
use crate::output::Format;
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a key and print its token, which cannot be shown again
    Create {
        /// storefront, backend, operator or admin
        #[arg(long)]
        role: Role,
        /// Who or what will hold it
        #[arg(long)]
        name: KeyName,
    },
    /// List the keys
    List(Format),
    /// Revoke a key and end its console sessions
    Revoke {
        /// Its id, name or token
        key: String,
    },
}

pub async fn run(connection: &Connection, command: Command) -> anyhow::Result<()> {
    let (db, actor) = (connection.db().await?, actor());
    match command {
        Command::Create { role, name } => {
            let token = db.transaction(async |transaction| {
                keys::create(transaction, &actor, &name, role).await
            });
            terminal::print(token.await?)
        }
        Command::List(format) => format.print(&keys::list(&db).await?, |keys| {
            let rows = keys.iter().map(|key| {
                [
                    key.id.to_string(),
                    key.name.clone(),
                    key.role.to_string(),
                    terminal::time(key.created_at),
                    terminal::or_dash(key.revoked_at.map(terminal::time)),
                ]
            });
            terminal::table(["ID", "NAME", "ROLE", "CREATED", "REVOKED"], rows)
        }),
        Command::Revoke { key } => {
            let key = db
                .transaction(async |transaction| keys::revoke(transaction, &actor, &key).await)
                .await?;
            // So that when this returns, no server still trusts the key.
            tokio::time::sleep(keys::TRUSTED_FOR).await;
            terminal::print(terminal::plain(&format!("Revoked {}.", key.name)))
        }
    }
}
