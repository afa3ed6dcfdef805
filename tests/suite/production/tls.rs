//! TLS to the database, with a private certificate authority.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use outboxd_tests::{Authority, Database, Postgres, PostgresOptions};

use super::{assert_it_works_at, data_directory, give_to_owner_of, outboxd_at};

#[tokio::test]
async fn verify_full_works_with_the_servers_authority_and_with_no_other() {
    let mut server =
        Postgres::throwaway_with(PostgresOptions { tcp: true, settings: vec![] }).await.unwrap();
    let db = Database::at(&server.url());
    let (authority, stranger) = (Authority::generate(), Authority::generate());
    let plain = server.tcp_url().unwrap();
    let trusting = |authority: &Authority| {
        plain.replace(
            "sslmode=disable",
            &format!("sslmode=verify-full&sslrootcert={}", authority.pem_path()),
        )
    };
    let refusal = outboxd_at(&trusting(&authority), "migrate").run().await.failure();
    assert!(refusal.contains("does not support TLS"), "{refusal}");

    let cluster = data_directory(&db).await;
    let only_tls = "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n";
    for (name, text) in [
        ("server.crt", &*authority.server_pem),
        ("server.key", &authority.server_pem),
        ("pg_hba.conf", only_tls),
    ] {
        fs::write(cluster.join(name), text).unwrap();
        fs::set_permissions(cluster.join(name), Permissions::from_mode(0o600)).unwrap();
        give_to_owner_of(&cluster, &cluster.join(name));
    }
    db.execute("ALTER SYSTEM SET ssl = on").await;
    server.restart().await.unwrap();

    outboxd_at(&plain, "migrate").run().await.failure();
    let refusal = outboxd_at(&trusting(&stranger), "migrate").run().await.failure();
    assert!(refusal.contains("certificate"), "{refusal}");
    assert_it_works_at(&trusting(&authority)).await;
}
