use outboxd_shared::access::keys::{self, KeyName, Role};

use super::actor;
use crate::connection::Connection;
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
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Revoke a key and end its console sessions
    Revoke {
        /// Its id, name or token
        key: String,
    },
}

pub async fn run(connection: &Connection, command: Command) -> anyhow::Result<()> {
    let db = connection.db().await?;
    match command {
        Command::Create { role, name } => {
            println!(
                "{}",
                db.transaction(async |transaction| keys::create(
                    transaction,
                    &actor(),
                    &name,
                    role
                )
                .await)
                    .await?
            );
        }
        Command::List { json: true } => {
            println!("{}", serde_json::to_string_pretty(&keys::list(&db).await?)?)
        }
        Command::List { json: false } => {
            let rows = keys::list(&db).await?.into_iter().map(|key| {
                let revoked = key.revoked_at.map(terminal::time).unwrap_or_default();
                [
                    key.id.to_string(),
                    key.name,
                    key.role.to_string(),
                    terminal::time(key.created_at),
                    revoked,
                ]
            });
            println!("{}", terminal::table(["ID", "NAME", "ROLE", "CREATED", "REVOKED"], rows));
        }
        Command::Revoke { key } => {
            let key = db
                .transaction(async |transaction| keys::revoke(transaction, &actor(), &key).await)
                .await?;
            // So that when this returns, no server still trusts the key.
            tokio::time::sleep(keys::TRUSTED_FOR).await;
            println!("Revoked {}.", key.name);
        }
    }
    Ok(())
}
