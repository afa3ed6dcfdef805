//! The set-ups that docs/production.md describes.

mod address;
mod connections;
mod failover;
mod pooler;
mod popular_product;
mod shared_database;
mod tls;
mod tls_proxy;

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};

use outboxd_tests::{App, Client, Database, Outboxd, Receiver, json, text};

/// Migrates, and takes an order through to its webhook, with every process on this URL.
async fn assert_it_works_at(url: &str) {
    let db = Database::at(url);
    db.outboxd(&["migrate"]).run().await.ok();
    let key =
        db.outboxd(&["keys", "create", "--role", "admin", "--name", "admin"]).run().await.ok();
    let (api, _worker) =
        tokio::join!(db.outboxd(&["api"]).start(), db.outboxd(&["worker"]).start());
    let client = || Client::new(&api.url()).with_token(&key);
    let (anonymous, storefront, backend, operator, admin) =
        (client(), client(), client(), client(), client());
    let app = App { api, db, anonymous, storefront, backend, operator, admin };
    let receiver = Receiver::start().await;
    app.webhook(&receiver, json!({})).await;
    app.product("mug", 1200, 10).await;

    let order = app.order(&[("mug", 2)]).await;

    assert_eq!(text(&receiver.wait_for(1).await[0].json()["key"]), order["id"]);
    app.wait_for_deliveries("state=delivered", 1).await;
    app.verify().await;
}

fn outboxd_at(url: &str, command: &str) -> Outboxd {
    Outboxd::new(&[command]).env("DATABASE_URL", url)
}

async fn data_directory(db: &Database) -> PathBuf {
    db.value::<String>("SHOW data_directory").await.into()
}

/// Under root, the server runs as another user, who must own its files.
fn give_to_owner_of(cluster: &Path, path: &Path) {
    let owner = fs::metadata(cluster).unwrap();
    chown(path, Some(owner.uid()), Some(owner.gid())).unwrap();
    for entry in fs::read_dir(path).into_iter().flatten() {
        give_to_owner_of(cluster, &entry.unwrap().path());
    }
}
