//! A server with a role for each kind of login, and psql to say what an address means.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::unistd::User;
use outboxd_tests::{Database, Outboxd, Output, Postgres, PostgresOptions, optional_program};
use tempfile::TempDir;
use url::Url;

use crate::production::{data_directory, give_to_owner_of};

const RULES: &str = "
    local     all all       trust
    host      all app,emoji 127.0.0.1/32 scram-sha-256
    host      all old       127.0.0.1/32 md5
    host      all clear     127.0.0.1/32 password
    hostssl   all holder    127.0.0.1/32 cert
    hostssl   all tls_only  127.0.0.1/32 trust
    hostnossl all no_tls    127.0.0.1/32 trust
    host      all postgres  127.0.0.1/32 trust
    host      all postgres  ::1/128      trust";

const ROLES: &str = "
    CREATE ROLE app SUPERUSER LOGIN PASSWORD 'a+b #?:c';
    CREATE ROLE emoji SUPERUSER LOGIN PASSWORD '🔑';
    CREATE ROLE clear SUPERUSER LOGIN PASSWORD 'secret';
    CREATE ROLE holder SUPERUSER LOGIN;
    CREATE ROLE tls_only SUPERUSER LOGIN;
    CREATE ROLE no_tls SUPERUSER LOGIN;
    SET password_encryption = md5;
    CREATE ROLE old SUPERUSER LOGIN PASSWORD 'secret'";

/// `sign NAME AUTHORITY COMMON_NAME [EXTENSION]`. With no extension, OpenSSL before 3.2 makes version 1.
const CERTIFICATES: &str = r#"
    set -e; umask 077
    key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
    root() { openssl req -x509 $key -keyout $1.key -out $1.crt -subj /CN=$2; }
    sign() {
        echo "$4" > extension
        openssl req -new $key -keyout $1.key -subj /CN=$3 |
            openssl x509 -req -sha384 -CA $2.crt -CAkey $2.key -out $1.crt ${4:+-extfile extension}
    }
    root ca ours; root other other; root twin ours; root own localhost
    sign good ca db subjectAltName=DNS:localhost
    sign v1 ca localhost
    sign holder ca holder
    sign middle ca middle basicConstraints=critical,CA:TRUE
    sign chained middle db subjectAltName=IP:127.0.0.1; cat middle.crt >> chained.crt
    sign forged good localhost; cat good.crt >> forged.crt
    sign misnamed ca localhost subjectAltName=DNS:elsewhere.invalid
    openssl req -new -newkey rsa:2048 -nodes -keyout citus.key -subj /CN=citus-auto-ssl -out request
    openssl x509 -req -in request -signkey citus.key -out citus.crt
    openssl pkey -in holder.key -aes128 -passout pass:secret -out locked.key
    cp holder.key open.key; chmod 644 open.key

    printf '[ca]\ndefault_ca=it\n[it]\ndatabase=index\ncrlnumber=number\ndefault_md=sha256\n' > ca.conf
    printf 'default_crl_days=1\nserial=number\nnew_certs_dir=.\npolicy=any\n[any]\ncommonName=supplied\n' >> ca.conf
    touch index; echo 01 > number
    ca='openssl ca -batch -config ca.conf -cert ca.crt -keyfile ca.key'
    openssl req -new $key -keyout expired.key -subj /CN=localhost -out request
    $ca -in request -notext -startdate 20200101000000Z -enddate 20200102000000Z -out expired.crt
    $ca -gencrl -out empty.crl; $ca -revoke good.crt; $ca -gencrl -out revoked.crl
    mkdir lists; cp revoked.crl lists; openssl rehash lists

    mkdir -p trusting/.postgresql doubting/.postgresql holding/.postgresql
    cp ca.crt trusting/.postgresql/root.crt; cp other.crt doubting/.postgresql/root.crt
    cp holder.crt holding/.postgresql/postgresql.crt; cp holder.key holding/.postgresql/postgresql.key
    printf '%s\n' '*:*:*:nobody:x' 'localhost:*:postgres:app:a+b #?\:c' > holding/.pgpass
    printf '[shop]\nhost=localhost\nuser=postgres\n[strict]\nsslmode=verify-ca\nsslrootcert=%s\n' "$PWD/other.crt" > services
"#;

pub struct Server {
    postgres: Postgres,
    pub db: Database,
    cluster: PathBuf,
    folder: TempDir,
    psql: PathBuf,
}

/// In a case, `NAME=value; ` sets a variable, and the rest is the address. `{at}` is short for a URL up to
/// its parameters, and `{port}`, `{socket}` and `{files}` say where the server and its certificates are.
impl Server {
    pub async fn start() -> Option<Self> {
        let psql = optional_program("psql")?;
        optional_program("openssl")?;
        let folder = tempfile::tempdir().unwrap();
        let made = Command::new("sh").args(["-c", CERTIFICATES]).current_dir(&folder).output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        let settings = ["log_connections=on", "fsync=off", "listen_addresses=127.0.0.1,::1"];
        let options = PostgresOptions { tcp: true, settings: settings.map(String::from).into() };
        let postgres = Postgres::throwaway_with(options).await.unwrap();
        let db = Database::migrated_on(&postgres).await;
        db.execute(ROLES).await;
        let cluster = data_directory(&db).await;
        let mut server = Self { postgres, db, cluster, folder, psql };
        server.install("pg_hba.conf", RULES.as_bytes());
        server.install("root.crt", &fs::read(server.folder.path().join("ca.crt")).unwrap());
        server.set("ssl_ca_file = 'root.crt'").await;
        Some(server)
    }

    /// Turns TLS on, with one of [`CERTIFICATES`].
    pub async fn present(&mut self, name: &str) {
        for ending in ["crt", "key"] {
            let bytes = fs::read(self.folder.path().join(format!("{name}.{ending}"))).unwrap();
            self.install(&format!("server.{ending}"), &bytes);
        }
        self.set("ssl = on").await;
    }

    pub async fn set(&mut self, setting: &str) {
        self.db.execute(&format!("ALTER SYSTEM SET {setting}")).await;
        self.postgres.restart().await.unwrap();
    }

    fn install(&self, name: &str, bytes: &[u8]) {
        let path = self.cluster.join(name);
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        give_to_owner_of(&self.cluster, &path);
    }

    /// The account that runs it.
    pub fn owner(&self) -> String {
        let id = fs::metadata(&self.cluster).unwrap().uid();
        User::from_uid(id.into()).unwrap().unwrap().name
    }

    pub fn expand(&self, text: &str) -> String {
        let url = Url::parse(self.db.url()).unwrap();
        let (_, socket) = url.query_pairs().find(|(name, _)| name == "host").unwrap();
        text.replace("{at}", "postgres://postgres@localhost:{port}/postgres")
            .replace("{port}", &url.port().unwrap().to_string())
            .replace("{socket}", &socket)
            .replace("{escaped socket}", &socket.replace('/', "%2F"))
            .replace("{files}", self.folder.path().to_str().unwrap())
    }

    /// The variables of a case, `DATABASE_URL` last.
    fn variables(&self, case: &str) -> Vec<(String, String)> {
        let case = self.expand(&format!("HOME={{files}}; {case}"));
        let (variables, address) = case.rsplit_once("; ").unwrap();
        let variables = variables.split("; ").map(|variable| variable.split_once('=').unwrap());
        let all = variables.chain([("DATABASE_URL", address)]);
        all.map(|(name, value)| (name.into(), value.into())).collect()
    }

    pub async fn outboxd(&self, case: &str, args: &[&str]) -> Output {
        let mut command = Outboxd::new(args);
        for (name, value) in self.variables(case) {
            command = command.env(&name, value);
        }
        command.run().await
    }

    /// Whether psql's connection is encrypted, or its complaint.
    fn ask_psql(&self, case: &str) -> Result<bool, String> {
        let mut variables = self.variables(case);
        let (_, address) = variables.pop().unwrap();
        let mut psql = Command::new(&self.psql);
        psql.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).envs(variables);
        psql.args(["-XwAtc", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", &address]);
        let output = psql.stdin(Stdio::null()).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        output.status.success().then(|| output.stdout == b"t\n").ok_or(complaint)
    }

    /// Whether all of outboxd's connections are encrypted, as the server logged them, or its complaint.
    pub async fn ask_outboxd(&self, case: &str) -> Result<bool, String> {
        let log = || fs::read_to_string(self.cluster.with_file_name("postgres.log")).unwrap();
        let before = log().len();
        let output = self.outboxd(case, &["migrate"]).await;
        if output.code != Some(0) {
            return Err(output.failure());
        }
        let log = log();
        let logins = log[before..].lines().filter(|line| line.contains("connection authorized"));
        let encrypted: Vec<_> = logins.map(|line| line.contains("SSL enabled")).collect();
        assert!(!encrypted.is_empty(), "{case} led to another server");
        Ok(!encrypted.contains(&false))
    }

    /// Both connect in the first cases, with or without TLS alike, and neither does in the others.
    pub async fn assert_agreement(&self, connecting: &[&str], refused: &[&str]) {
        let mut disagreements = Vec::new();
        for case in connecting.iter().chain(refused) {
            let (psql, outboxd) = (self.ask_psql(case), self.ask_outboxd(case).await);
            assert_eq!(psql.is_ok(), connecting.contains(case), "{case}: psql says {psql:?}");
            if psql.as_ref().ok() != outboxd.as_ref().ok() {
                disagreements.push(format!("{case}\n  psql: {psql:?}\n  outboxd: {outboxd:?}"));
            }
        }
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    }

    pub async fn assert_refused(&self, case: &str, words: &str) {
        let refusal = self.ask_outboxd(case).await.expect_err(case);
        assert!(refusal.contains(words) && refusal.lines().count() == 1, "{case}: {refusal}");
    }
}
