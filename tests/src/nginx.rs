//! A real nginx, with its own defaults.

use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;

use tokio::net::{TcpSocket, TcpStream};

use crate::process::Process;
use crate::program::optional_program;
use crate::tls::Authority;
use crate::wait::eventually;

/// One `server` on a free port of 127.0.0.1. It stops when dropped.
pub struct Nginx {
    url: String,
    access_log: PathBuf,
    _process: Process,
}

impl Nginx {
    /// `server` is the body of the `server` block, less `listen`. With an authority, it speaks TLS and offers
    /// HTTP/2. `let Some(nginx) = Nginx::start("return 204;", None).await else { return };`
    pub async fn start(server: &str, tls: Option<&Authority>) -> Option<Self> {
        Self::start_with("", server, tls).await
    }

    /// `http` holds the directives that belong in the `http` block.
    pub async fn start_with(http: &str, server: &str, tls: Option<&Authority>) -> Option<Self> {
        let mut command = Command::new(optional_program("nginx")?);
        // Bound but not listening: Linux lets nginx bind the port too, and gives it to no other test.
        let reserved = TcpSocket::new_v4().unwrap();
        reserved.set_reuseaddr(true).unwrap();
        reserved.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let address = reserved.local_addr().unwrap();
        let _reserved = cfg!(target_os = "linux").then_some(reserved);

        let folder = tempfile::tempdir().unwrap();
        let (scheme, listen) = match tls {
            Some(authority) => {
                fs::write(folder.path().join("server.pem"), &authority.server_pem).unwrap();
                ("https", "ssl http2; ssl_certificate server.pem; ssl_certificate_key server.pem")
            }
            None => ("http", ""),
        };
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|module| format!("{module}_temp_path {module};"))
            .concat();
        // With no master process, there is one process to stop, and it keeps our user.
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
             http {{ access_log access.log; {temporary} {http} server {{ listen {address} {listen}; {server} }} }}"
        );
        let file = folder.path().join("nginx.conf");
        fs::write(&file, configuration).unwrap();
        command.arg("-p").arg(folder.path()).arg("-c").arg(file);

        let access_log = folder.path().join("access.log");
        let process = Process::spawn(command, folder, "");
        eventually("nginx listens", async || {
            assert!(process.is_running(), "nginx has ended");
            TcpStream::connect(address).await.is_ok()
        })
        .await;
        Some(Self { url: format!("{scheme}://{address}"), access_log, _process: process })
    }

    /// Such as `https://127.0.0.1:PORT`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A line for each request that has been answered, in nginx's `combined` format.
    pub fn access_log(&self) -> Vec<String> {
        fs::read_to_string(&self.access_log).unwrap().lines().map(str::to_owned).collect()
    }
}
