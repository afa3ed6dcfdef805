//! An SMTP server on loopback that keeps what it is sent, and passes nothing on.

use std::net::{Ipv4Addr, SocketAddr};

use base64::prelude::{BASE64_STANDARD, Engine};
use quoted_printable::ParseMode;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::recent::Recent;

#[derive(Clone)]
pub struct Inbox {
    address: SocketAddr,
    pub mails: Recent<Mail>,
}

#[derive(Clone, Serialize)]
pub struct Mail {
    to: String,
    subject: String,
    text: String,
}

impl Inbox {
    pub async fn start() -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let inbox = Self { address: listener.local_addr()?, mails: Recent::default() };
        let mails = inbox.mails.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                // The sender records a broken session as a failed attempt.
                tokio::spawn(converse(stream, mails.clone()));
            }
        });
        Ok(inbox)
    }

    pub fn url(&self) -> String {
        format!("smtp://{}", self.address)
    }
}

async fn converse(stream: TcpStream, mails: Recent<Mail>) -> std::io::Result<()> {
    let (reader, mut writer) = stream.into_split();
    let mut lines = BufReader::new(reader).lines();
    writer.write_all(b"220 demo inbox\r\n").await?;
    while let Some(command) = lines.next_line().await? {
        let reply = match command.split(' ').next() {
            Some("EHLO") => "250-demo inbox\r\n250-8BITMIME\r\n250 SMTPUTF8\r\n",
            Some("QUIT") => "221 bye\r\n",
            Some("DATA") => {
                writer.write_all(b"354 go on\r\n").await?;
                let mut message = String::new();
                loop {
                    match lines.next_line().await?.as_deref() {
                        None => return Ok(()),
                        Some(".") => break,
                        Some(line) => {
                            message.extend([line.strip_prefix('.').unwrap_or(line), "\r\n"])
                        }
                    }
                }
                mails.add(Mail::read(&message));
                "250 kept\r\n"
            }
            _ => "250 ok\r\n",
        };
        writer.write_all(reply.as_bytes()).await?;
    }
    Ok(())
}

impl Mail {
    /// Enough MIME for a plain-text receipt. Anything richer is shown as its source.
    fn read(message: &str) -> Self {
        let (head, body) = message.split_once("\r\n\r\n").unwrap_or((message, ""));
        let head = head.replace("\r\n ", " ");
        let header =
            |name| head.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("").trim();
        let decoded = match header("Content-Transfer-Encoding:") {
            "base64" => BASE64_STANDARD.decode(body.replace("\r\n", "")).ok(),
            "quoted-printable" => quoted_printable::decode(body, ParseMode::Robust).ok(),
            _ => None,
        };
        let text = String::from_utf8_lossy(decoded.as_deref().unwrap_or(body.as_bytes()));
        Self {
            to: header("To:").into(),
            subject: header("Subject:").into(),
            text: text.trim().into(),
        }
    }
}
