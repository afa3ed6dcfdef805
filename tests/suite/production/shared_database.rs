//! In a database that is not outboxd's alone, under a role with few rights.

use std::fs;

use outboxd_tests::Database;
use sqlx::migrate::Migrator;

use super::{assert_it_works_at, outboxd_at};

#[tokio::test]
async fn create_on_the_database_is_the_only_right_that_it_needs() {
    let db = Database::empty().await;
    db.execute("CREATE ROLE modest LOGIN; REVOKE ALL ON SCHEMA public FROM PUBLIC").await;
    let url = db.url().replacen("postgres@", "modest@", 1);
    let refusal = outboxd_at(&url, "migrate").run().await.failure();
    assert!(refusal.contains("CREATE on the database"), "{refusal}");

    let name: String = db.value("SELECT current_database()::text").await;
    db.execute(&format!("GRANT CREATE ON DATABASE {name} TO modest")).await;

    assert_it_works_at(&url).await;
}

#[tokio::test]
async fn another_sqlx_application_keeps_its_own_tables_and_migrations() {
    let db = Database::empty().await;
    let folder = tempfile::tempdir().unwrap();
    let migrate_other = async |file: &str, sql: &str| {
        fs::write(folder.path().join(file), sql).unwrap();
        Migrator::new(folder.path()).await.unwrap().run(&mut db.connect().await).await.unwrap();
    };
    migrate_other("0001_orders.sql", "CREATE TABLE orders (id int); CREATE TABLE events (id int)")
        .await;

    assert_it_works_at(db.url()).await;
    migrate_other("0002_products.sql", "CREATE TABLE products (id int)").await;
    db.outboxd(&["migrate"]).run().await.ok();

    let public = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' ORDER BY 1";
    assert_eq!(
        db.column::<String>(public).await,
        ["_sqlx_migrations", "events", "orders", "products"]
    );
    assert_eq!((db.count("_sqlx_migrations").await, db.count("public.orders").await), (2, 0));
}
