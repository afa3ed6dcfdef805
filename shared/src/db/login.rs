//! Logging in, with the checks on the server that `channel_binding` and `require_auth` ask for.

use anyhow::{Context, Result, anyhow, ensure};
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::address::Parameters;
use super::failure::Failure;

const METHODS: [&str; 7] = ["none", "password", "md5", "scram-sha-256", "gss", "sspi", "oauth"];
const LONGEST_MESSAGE: u32 = 64 * 1024;
const UNEXPECTED: &str = "the server broke the rules of a login";

// What the server can say in an `Authentication` message.
const OK: u32 = 0;
const PASSWORD: u32 = 3;
const MD5: u32 = 5;
const SASL: u32 = 10;
const SASL_CONTINUE: u32 = 11;
const SASL_FINAL: u32 = 12;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// What the address demands of a login.
pub struct Demands {
    channel_binding: &'static str,
    methods: Vec<&'static str>,
}

impl Demands {
    pub fn read(parameters: &Parameters) -> Result<Self> {
        let binding = parameters.choice("channel_binding", &["disable", "prefer", "require"])?;
        let mut methods = METHODS.to_vec();
        if let Some(list) = parameters.get("require_auth") {
            let excludes = list.starts_with('!');
            let named = list.split(',').map(|name| {
                let name = if excludes { name.strip_prefix('!')? } else { name };
                METHODS.contains(&name).then_some(name)
            });
            let named: Vec<_> = named.collect::<Option<_>>().with_context(|| {
                format!("require_auth takes {}, with ! before all or none", METHODS.join(", "))
            })?;
            methods.retain(|method| named.contains(method) != excludes);
        }
        Ok(Self { channel_binding: binding.unwrap_or("prefer"), methods })
    }

    /// Whether any login will do.
    pub fn are_none(&self) -> bool {
        self.channel_binding != "require" && self.methods.len() == METHODS.len()
    }

    fn check(&self, method: &str, is_bound: bool) -> Result<()> {
        ensure!(
            self.methods.contains(&method),
            "the server's way to log in is {method}, which require_auth rules out: change its pg_hba.conf, or use require_auth={method}"
        );
        ensure!(
            is_bound || self.channel_binding != "require",
            "channel_binding=require needs TLS, an RSA or ECDSA certificate, and a scram-sha-256 login: change the server, or use channel_binding=prefer"
        );
        Ok(())
    }
}

pub struct Login<'a> {
    pub demands: &'a Demands,
    pub user: &'a str,
    pub password: Option<String>,
    /// What identifies the server's certificate, if there is one.
    pub binding: Option<Vec<u8>>,
}

impl Login<'_> {
    /// Logs `client` in. To it, the server seems to ask for no password.
    pub async fn run(
        &self,
        client: &mut dyn Stream,
        server: &mut dyn Stream,
    ) -> Result<(), Failure> {
        send(server, b"", &receive(client).await?).await?;
        let mut talk = Talk { client, server };
        let (request, details) = talk.request().await?;
        match request {
            OK => self.demands.check("none", false)?,
            PASSWORD => {
                self.demands.check("password", false)?;
                talk.answer(&[self.password()?, b"\0"]).await?;
            }
            MD5 => {
                self.demands.check("md5", false)?;
                let salt = details.try_into().ok().context(UNEXPECTED)?;
                let hash = md5_hash(self.user.as_bytes(), self.password()?, salt);
                talk.answer(&[hash.as_bytes(), b"\0"]).await?;
            }
            SASL => self.scram(&mut talk, &details).await?,
            _ => return Err(unknown_method()),
        }
        if request != OK {
            talk.expect(OK).await?;
        }
        send(talk.client, b"R", &OK.to_be_bytes()).await
    }

    async fn scram(&self, talk: &mut Talk<'_>, offered: &[u8]) -> Result<(), Failure> {
        let offers =
            |name: &str| offered.split(|byte| *byte == 0).any(|one| one == name.as_bytes());
        let usable = self.binding.clone().filter(|_| self.demands.channel_binding != "disable");
        let (mechanism, binding) = match usable {
            Some(digest) if offers(SCRAM_SHA_256_PLUS) => {
                (SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(digest))
            }
            _ if !offers(SCRAM_SHA_256) => return Err(unknown_method()),
            // This tells a server that did offer binding that someone removed its offer.
            Some(_) => (SCRAM_SHA_256, ChannelBinding::unrequested()),
            None => (SCRAM_SHA_256, ChannelBinding::unsupported()),
        };
        self.demands.check("scram-sha-256", mechanism == SCRAM_SHA_256_PLUS)?;
        let mut scram = ScramSha256::new(self.password()?, binding);
        let length = (scram.message().len() as u32).to_be_bytes();
        talk.answer(&[mechanism.as_bytes(), b"\0", &length, scram.message()]).await?;
        scram.update(&talk.expect(SASL_CONTINUE).await?).context(UNEXPECTED)?;
        talk.answer(&[scram.message()]).await?;
        let proof = talk.expect(SASL_FINAL).await?;
        Ok(scram.finish(&proof).context("the server could not prove that it knows the password")?)
    }

    fn password(&self) -> Result<&[u8]> {
        let missing =
            "the server asks for a password: give one in the URL, PGPASSWORD or ~/.pgpass";
        Ok(self.password.as_ref().context(missing)?.as_bytes())
    }
}

fn unknown_method() -> Failure {
    anyhow!("the server asks for a login that outboxd lacks, such as GSSAPI or OAuth: allow scram-sha-256 in its pg_hba.conf").into()
}

struct Talk<'a> {
    client: &'a mut dyn Stream,
    server: &'a mut dyn Stream,
}

impl Talk<'_> {
    /// The server's next `Authentication` message: what it says, and the details.
    async fn request(&mut self) -> Result<(u32, Vec<u8>), Failure> {
        loop {
            let (kind, body) = (self.server.read_u8().await?, receive(self.server).await?);
            match (kind, body.split_first_chunk()) {
                (b'R', Some((code, rest))) => return Ok((u32::from_be_bytes(*code), rest.into())),
                // A notice, or the version of the protocol that the server speaks.
                (b'N' | b'v', _) => send(self.client, &[kind], &body).await?,
                (b'E', _) => {
                    let fields = String::from_utf8_lossy(&body);
                    let field = |letter| {
                        fields
                            .split('\0')
                            .find_map(|it| it.strip_prefix(letter))
                            .unwrap_or_default()
                    };
                    return Err(Failure::from_server(field('C'), field('M')));
                }
                _ => return Err(anyhow!(UNEXPECTED).into()),
            }
        }
    }

    async fn expect(&mut self, expected: u32) -> Result<Vec<u8>, Failure> {
        let (request, details) = self.request().await?;
        Ok((request == expected).then_some(details).context(UNEXPECTED)?)
    }

    async fn answer(&mut self, parts: &[&[u8]]) -> Result<(), Failure> {
        send(self.server, b"p", &parts.concat()).await
    }
}

/// A message is a letter for its kind, which the first one lacks, a length that counts itself, and a body.
async fn send(to: &mut dyn Stream, kind: &[u8], body: &[u8]) -> Result<(), Failure> {
    to.write_all(&[kind, &(body.len() as u32 + 4).to_be_bytes(), body].concat()).await?;
    Ok(to.flush().await?)
}

async fn receive(from: &mut dyn Stream) -> Result<Vec<u8>, Failure> {
    let length = from.read_u32().await?.checked_sub(4).filter(|length| *length <= LONGEST_MESSAGE);
    let mut body = vec![0; length.context(UNEXPECTED)? as usize];
    from.read_exact(&mut body).await?;
    Ok(body)
}
