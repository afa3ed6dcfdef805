//! `DATABASE_URL` means what it means to psql.

mod server;

use outboxd_tests::{Outboxd, Receiver};

use super::assert_it_works_at;
use server::Server;

#[tokio::test]
async fn an_address_may_be_spelled_in_any_way_that_psql_takes() {
    let Some(server) = Server::start().await else { return };
    let mut closed = Receiver::start().await;
    closed.stop().await;
    let second = format!("postgres://postgres@127.0.0.1:{},localhost:{{port}}", closed.port());
    let owner = server.owner();
    let peer = format!("{{at}}?host={{socket}}&requirepeer={owner}");
    let connecting = [
        "{at}",
        &second,
        &peer,
        "postgresql://postgres@[::1]:{port}",
        "postgres://postgres@{escaped socket}:{port}/postgres?sslmode=require",
        "postgres:///postgres?host={socket}&port={port}&user=postgres",
        "postgres://postgres@:{port}/postgres?hostaddr=127.0.0.1",
        "postgres://app:a+b%20#?:c@localhost:{port}/postgres",
        "{at}?user=app&password=a+b%20#?:c",
        "{at}?user=emoji&password=%F0%9F%94%91",
        "{at}?options=-c%20jit%3Doff&application_name=a%26b&keepalives_idle=5&connect_timeout=10",
        "{at}?target_session_attrs=read-write&gssencmode=disable&",
        "host=localhost port = {port} user=app password='a+b #?:c' dbname=postgres",
        "PGHOST={socket}; PGPORT={port}; PGUSER=postgres; postgres://",
        "PGSSLMODE=require; {at}?sslmode=disable",
        "PGSERVICEFILE={files}/services; service=shop port={port}",
        "HOME={files}/holding; {at}?user=app",
        "{at}?user=app&passfile={files}/holding/.pgpass",
    ];
    let refused = [
        "{at}?sslmod=require",
        "{at}?sslmode=required",
        "{at}?sslmode=",
        "{at}?sslmode",
        "{at}?sslmode=require",
        "{at}?ssl=true",
        "{at}?requiressl=1",
        "PGSSLMODE=requier; {at}",
        "PGREQUIRESSL=1; {at}",
        "{at}?application_name=100%",
        "{at}?connect_timeout=soon",
        "{at}?port={port},{port}",
        "{at}?service=missing",
        "{at}?gssencmode=require",
        "{at}?target_session_attrs=standby",
        "{at}?target_session_attrs=read-write&options=-c%20default_transaction_read_only%3Don",
        "{at}?host={socket}&requirepeer=someone-else",
        "{at}?user=app&password=wrong",
        "{at}?user=app&channel_binding=require&password=a+b%20#?:c",
    ];
    server.assert_agreement(&connecting, &refused).await;
}

#[tokio::test]
async fn tls_is_used_and_checked_exactly_when_psql_would() {
    let Some(mut server) = Server::start().await else { return };
    server.present("good").await;
    let connecting = [
        "{at}",
        "{at}?sslmode=allow",
        "{at}?sslmode=allow&user=tls_only",
        "{at}?sslmode=prefer&user=no_tls",
        "{at}?sslrootcert={files}/other.crt",
        "{at}?sslmode=require&sslrootcert={files}/ca.crt&host=127.0.0.1",
        "{at}?sslmode=verify-ca&sslrootcert={files}/ca.crt&host=127.0.0.1",
        "{at}?sslmode=verify-full&sslrootcert={files}/ca.crt&hostaddr=127.0.0.1&sslsni=0",
        "{at}?sslmode=verify-full&sslrootcert={files}/ca.crt&sslcrl={files}/empty.crl",
        "HOME={files}/trusting; {at}?sslmode=verify-full",
        "{at}?user=holder&sslcert={files}/holder.crt&sslkey={files}/holder.key",
        "HOME={files}/holding; {at}?user=holder",
        "{at}?user=old&password=secret",
        "{at}?user=clear&password=secret",
        "{at}?user=app&password=a+b%20#?:c&sslmode=require&channel_binding=require",
        "{at}?user=app&password=a+b%20#?:c&channel_binding=disable",
    ];
    let refused = [
        "{at}?sslmode=require&sslrootcert={files}/other.crt",
        "{at}?sslmode=verify-ca&sslrootcert={files}/twin.crt",
        "{at}?sslrootcert={files}/other.crt&user=tls_only",
        "SSL_CERT_FILE={files}/ca.crt; {at}?sslmode=verify-full&sslrootcert={files}/other.crt",
        "SSL_CERT_FILE={files}/ca.crt; {at}?sslmode=verify-ca",
        "PGSSLROOTCERT={files}/other.crt; {at}?sslmode=require",
        "PGSERVICEFILE={files}/services; PGSERVICE=strict; {at}",
        "HOME={files}/doubting; {at}?sslmode=require",
        "{at}?sslmode=verify-full",
        "{at}?sslmode=verify-full&sslrootcert={files}/ca.crt&host=127.0.0.1",
        "{at}?sslmode=verify-full&sslrootcert={files}/ca.crt&host=&hostaddr=127.0.0.1",
        "{at}?sslmode=verify-ca&sslrootcert={files}/ca.crt&sslcrl={files}/revoked.crl",
        "{at}?sslmode=verify-ca&sslrootcert={files}/ca.crt&sslcrldir={files}/lists",
        "{at}?sslmode=require&user=no_tls",
        "{at}?user=holder&sslcert={files}/holder.crt&sslkey={files}/open.key",
        "{at}?user=app&password=wrong",
        "{at}?channel_binding=require",
        "PGCHANNELBINDING=require; {at}?user=old&password=secret",
        "{at}?user=clear&password=secret&channel_binding=require",
    ];
    server.assert_agreement(&connecting, &refused).await;

    server.set("ssl_max_protocol_version = 'TLSv1.2'").await;
    let too_old = "{at}?sslmode=require&ssl_min_protocol_version=TLSv1.3";
    server.assert_agreement(&["{at}?sslmode=require"], &[too_old]).await;
}

#[tokio::test]
async fn a_certificate_is_believed_exactly_when_psql_believes_it() {
    let Some(mut server) = Server::start().await else { return };
    let full = |root: &str| format!("{{at}}?sslmode=verify-full&sslrootcert={{files}}/{root}.crt");
    let by_ip = |root: &str| full(root) + "&host=127.0.0.1";
    let bound = "{at}?user=app&password=a+b%20#?:c&channel_binding=require";
    let (any, required) = ("{at}", "{at}?sslmode=require");
    let cases: [(&str, &[&str], &[&str]); 7] = [
        ("citus", &[any, required, bound], &[&full("ca"), &full("citus")]),
        ("v1", &[any, &full("ca")], &[&full("twin"), &full("v1"), &by_ip("ca")]),
        ("own", &[&full("own")], &[&full("ca"), &by_ip("own")]),
        ("chained", &[&by_ip("ca")], &[&by_ip("middle"), &full("ca")]),
        ("forged", &[required], &[&full("ca")]),
        ("misnamed", &[required], &[&full("ca")]),
        ("expired", &[required], &[&full("ca")]),
    ];
    for (certificate, connecting, refused) in cases {
        server.present(certificate).await;
        server.assert_agreement(connecting, refused).await;
    }
}

/// The installed psql may be too old to judge these, or they are other clients' spellings.
#[tokio::test]
async fn newer_parameters_and_those_of_sqlx_and_prisma_are_understood() {
    let Some(mut server) = Server::start().await else { return };
    server.present("good").await;
    for case in [
        "SSL_CERT_FILE={files}/ca.crt; {at}?sslrootcert=system",
        "{at}?user=app&password=a+b%20#?:c&require_auth=scram-sha-256",
        "{at}?require_auth=!password,!md5&load_balance_hosts=random&sslnegotiation=postgres",
        "{at}?ssl-mode=VERIFY-FULL&ssl-ca={files}/ca.crt&statement-cache-capacity=9&options[jit]=off",
        "{at}?schema=public&connection_limit=5&pgbouncer=true&supa=base-pooler.x",
    ] {
        assert_eq!(server.ask_outboxd(case).await, Ok(true), "{case}");
    }
    for (case, words) in [
        ("{at}?sslrootcert=system", "sslrootcert=FILE"),
        ("{at}?sslrootcert=system&sslmode=require", "sslmode=verify-full"),
        ("{at}?require_auth=scram-sha-256&sslmode=disable", "require_auth=none"),
        ("{at}?user=clear&password=secret&require_auth=!password", "require_auth=password"),
        ("{at}?require_auth=!md5,none", "require_auth"),
        ("HOME={files}/holding; {at}?user=holder&sslcertmode=disable", "certificate"),
        ("{at}?sslaccept=strict", "sslaccept"),
    ] {
        server.assert_refused(case, words).await;
    }
}

#[tokio::test]
async fn what_outboxd_cannot_do_is_refused_with_a_spelling_that_works() {
    let Some(mut server) = Server::start().await else { return };
    server.present("good").await;
    let locked =
        "{at}?user=holder&sslcert={files}/holder.crt&sslkey={files}/locked.key&sslpassword=secret";
    server.assert_refused(locked, "openssl pkey").await;
    server
        .assert_refused("{at}?sslmode=require&sslrootcert={files}/typo", "correct or remove")
        .await;

    // psql would encrypt here, so `prefer` must not go on in the clear.
    server.set("ssl_max_protocol_version = 'TLSv1.2'").await;
    server.set("ssl_ciphers = 'ECDHE-ECDSA-AES128-SHA256'").await;
    for (case, spelling) in [
        ("{at}?sslmode=prefer", "sslmode=disable"),
        ("{at}?sslmode=disable&gssencmode=require", "gssencmode=disable"),
        ("{at}?sslmode=disable&sslcertmode=require", "sslcertmode=allow"),
        (
            "{at}?sslmode=disable&target_session_attrs=prefer-standby",
            "target_session_attrs=read-write",
        ),
    ] {
        server.assert_refused(case, spelling).await;
        assert_eq!(server.ask_outboxd(&format!("{case}&{spelling}")).await, Ok(false));
    }
}

#[tokio::test]
async fn backup_and_restore_take_every_address_that_the_other_commands_take() {
    let Some(mut server) = Server::start().await else { return };
    server.present("good").await;
    let file = server.expand("{files}/backup");
    let cases = [
        "SSL_CERT_FILE={files}/ca.crt; {at}?sslmode=verify-full&dbname=NAME",
        "SSL_CERT_FILE={files}/ca.crt; PGSSLROOTCERT=system; {at}?schema=public&dbname=NAME",
        "PGCHANNELBINDING=require; host=::1,localhost hostaddr=127.0.0.1,127.0.0.1 port={port} \
         user=app password='a+b #?:c' require_auth=scram-sha-256 dbname=NAME",
    ];
    for (number, case) in cases.iter().enumerate() {
        server.outboxd(&case.replace("NAME", "postgres"), &["backup", &file]).await.ok();
        server.db.execute(&format!("CREATE DATABASE copy_{number}")).await;
        let copy = case.replace("NAME", &format!("copy_{number}"));
        server.outboxd(&copy, &["restore", &file]).await.ok();
        assert!(server.outboxd(&copy, &["keys", "list"]).await.ok().contains("storefront"));
    }
}

#[tokio::test]
async fn orders_flow_over_a_bound_login_to_a_server_with_a_certificate_like_that_of_citus() {
    let Some(mut server) = Server::start().await else { return };
    server.present("citus").await;
    server.db.execute("CREATE DATABASE shop").await;
    let url = "postgresql://app:a%2Bb%20%23%3F%3Ac@localhost:{port}/shop?sslmode=require&channel_binding=require";

    assert_it_works_at(&server.expand(url)).await;
}

#[tokio::test]
async fn a_mistake_in_an_address_never_shows_its_password() {
    for address in [
        "postgres://app:hunter2/x@127.0.0.1/shop",
        "postgres://app@127.0.0.1/shop?password=x&hunter2",
        "postgres://app:hunter2@[::1/shop",
        "host=127.0.0.1 password=x hunter2 dbname=shop",
        "host=127.0.0.1 password='hunter2",
    ] {
        let refusal = Outboxd::new(&["migrate"]).env("DATABASE_URL", address).run().await.failure();
        assert!(refusal.contains("cannot be used") && !refusal.contains("hunter2"), "{refusal}");
    }
}

#[tokio::test]
async fn an_empty_address_does_not_stand_for_the_default_server() {
    let serve = Outboxd::new(&["serve"]).envs(&[("DATABASE_URL", ""), ("PGHOST", "/nonexistent")]);

    assert!(serve.run().await.failure().contains("DATABASE_URL is empty"));
}

#[tokio::test]
async fn no_variable_leads_away_from_the_embedded_server() {
    let variables = [("PGCHANNELBINDING", "require"), ("PGSERVICE", "missing")];

    Outboxd::new(&["serve"]).envs(&variables).start().await.stop().await;
}
