//! A real Postfix, as strict as a provider's. It listens on loopback, delivers to a folder and relays nowhere.

use std::fs::{self, Permissions};
use std::io::{Write, stderr};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, geteuid};
use tempfile::TempDir;

use crate::mail::Mail;
use crate::program::optional_program;
use crate::tls::Authority;
use crate::wait::eventually;

const NOBODY: u32 = 65534;
/// It ends by itself after this many seconds, in case the test is killed.
const LIFETIME: &str = "300";

const SETTINGS: &str = "
compatibility_level = 3.6
queue_directory = $config_directory/../queue
data_directory = $config_directory/../data
maillog_file_prefixes = /
maillog_file = $config_directory/../log
myhostname = mail.example.com
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
smtpd_peername_lookup = no
smtpd_error_sleep_time = 0
mydestination =
mynetworks =
alias_maps =
default_transport = error:this server relays nowhere
relay_transport = $default_transport
virtual_mailbox_domains = example.com, xn--bcher-kva.example
virtual_mailbox_base = $config_directory/../mail
virtual_mailbox_maps = regexp:{{ /^(ada|buyer|\"?taro\\.\\.y\"?)@/ inbox/ }}
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
smtpd_tls_chain_files = $config_directory/server.pem
smtpd_tls_security_level = encrypt
smtpd_sasl_auth_enable = yes
smtpd_sasl_local_domain = example.com
cyrus_sasl_config_path = $config_directory/sasl
smtputf8_enable = no
strict_rfc821_envelopes = yes
strict_7bit_headers = yes
strict_8bitmime = yes
message_reject_characters = \\0
message_size_limit = 100000
smtpd_helo_required = yes
smtpd_helo_restrictions = reject_invalid_helo_hostname, reject_non_fqdn_helo_hostname
smtpd_sender_login_maps = inline:{ shop@example.com=shop@example.com }
smtpd_sender_restrictions = reject_non_fqdn_sender, reject_authenticated_sender_login_mismatch
smtpd_relay_restrictions = permit_sasl_authenticated, reject
smtpd_recipient_restrictions = reject_non_fqdn_recipient, reject_unauth_destination
smtpd_data_restrictions = reject_unauth_pipelining
";

/// There is no `smtp` client among them, so no mail can leave.
const SERVICES: &str = "
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
tlsmgr unix - - n 1000? 1 tlsmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
error unix - - n - - error
retry unix - - n - - error
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
postlog unix-dgram n - n - 1 postlogd
";

/// Takes mail from `shop@example.com` for `ada`, `buyer` and `taro..y`, at example.com and bücher.example.
pub struct Postfix {
    master: Child,
    folder: TempDir,
    port: u16,
}

impl Postfix {
    /// `None`, and the test should return, without Postfix or without root, which it needs.
    pub async fn start(authority: &Authority) -> Option<Self> {
        let (postfix, saslpasswd) =
            (optional_program("postfix")?, optional_program("saslpasswd2")?);
        if !geteuid().is_root() {
            writeln!(stderr(), "skipped a test: Postfix needs root").ok();
            return None;
        }
        let folder = tempfile::tempdir().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let config = folder.path().join("config");
        configure(folder.path(), port, authority);
        add_login(&saslpasswd, &config);
        // This makes the queue's folders.
        run(Command::new(postfix).arg("-c").arg(&config).arg("check"));
        let programs = run(Command::new("postconf").args(["-dh", "daemon_directory"]));
        let master = Command::new(Path::new(programs.trim()).join("master"))
            .args(["-e", LIFETIME, "-c"])
            .arg(&config)
            .spawn()
            .unwrap();
        let server = Self { master, folder, port };
        eventually("Postfix listens", async || TcpStream::connect(("127.0.0.1", port)).is_ok())
            .await;
        Some(server)
    }

    /// For `OUTBOXD_SMTP_URL`, with the login.
    pub fn url(&self) -> String {
        format!("smtp://shop:secret@127.0.0.1:{}?tls=required", self.port)
    }

    /// Waits until at least `count` messages are in the mailbox, and returns all.
    pub async fn wait_for(&self, count: usize) -> Vec<Mail> {
        eventually(&format!("Postfix delivers {count} messages"), async || {
            self.mails().len() >= count
        })
        .await;
        self.mails()
    }

    fn mails(&self) -> Vec<Mail> {
        let files = fs::read_dir(self.folder.path().join("mail/inbox/new")).into_iter().flatten();
        let texts = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        texts.map(|text| Mail { data: text.replace('\n', "\r\n"), ..Mail::default() }).collect()
    }
}

impl Drop for Postfix {
    fn drop(&mut self) {
        // The master passes this on to its children.
        kill(Pid::from_raw(self.master.id() as i32), Signal::SIGTERM).ok();
        self.master.wait().ok();
        if std::thread::panicking() {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
            eprintln!("---- Postfix's log:\n{log}");
        }
    }
}

fn configure(folder: &Path, port: u16, authority: &Authority) {
    for name in ["", "config", "config/sasl", "queue", "mail"] {
        fs::create_dir_all(folder.join(name)).unwrap();
        fs::set_permissions(folder.join(name), Permissions::from_mode(0o755)).unwrap();
    }
    chown(folder.join("mail"), Some(NOBODY), Some(NOBODY)).unwrap();
    let config = folder.join("config");
    let settings = SETTINGS.replace("$config_directory/..", folder.to_str().unwrap());
    let services = format!("127.0.0.1:{port} inet n - n - - smtpd{SERVICES}");
    let sasl = format!(
        "pwcheck_method: auxprop\nauxprop_plugin: sasldb\nmech_list: PLAIN LOGIN\nsasldb_path: {}/logins\n",
        config.display()
    );
    for (name, text) in [
        ("main.cf", &settings),
        ("master.cf", &services),
        ("sasl/smtpd.conf", &sasl),
        ("server.pem", &key_first(&authority.server_pem)),
    ] {
        // Postfix waits for a file that has only just changed to settle.
        let mut file = fs::File::create(config.join(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(60))
            .unwrap();
    }
}

fn key_first(pem: &str) -> String {
    let (certificate, key) = pem.split_at(pem.rfind("-----BEGIN").unwrap());
    [key, certificate].concat()
}

fn add_login(saslpasswd: &Path, config: &Path) {
    let (logins, password) = (config.join("logins"), config.join("password"));
    fs::write(&password, "secret").unwrap();
    let mut command = Command::new(saslpasswd);
    command.args(["-c", "-p", "-u", "example.com", "-f"]).arg(&logins).arg("shop");
    run(command.stdin(Stdio::from(fs::File::open(password).unwrap())));
    fs::set_permissions(logins, Permissions::from_mode(0o644)).unwrap();
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}
