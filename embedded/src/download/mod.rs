//! PostgreSQL for a machine that has none: a build from theseus-rs/postgresql-binaries.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use ring::digest::{SHA256, digest};

pub(crate) const MAJOR: u32 = 18;
const VERSION: &str = "18.7.0";
const RELEASES: &str = "https://github.com/theseus-rs/postgresql-binaries/releases/download";
/// Each archive's SHA-256. They are pinned here, since a checksum from the same host would change with its file.
const ARCHIVES: [(&str, &str); 6] = [
    (
        "x86_64-unknown-linux-gnu",
        "53ca01952cb581145e4fb16b6b3b675da345a82879f350707b9f65863a0642f4",
    ),
    (
        "aarch64-unknown-linux-gnu",
        "6fcf45163aa044fe58597885b0e27c4b1614c53ad088d4d0ebbbfdf5df510eaf",
    ),
    (
        "x86_64-unknown-linux-musl",
        "d1aa6f1a7bd9b746897562e73e99c0e66a099038faeda69d60c3cb00c157faa1",
    ),
    (
        "aarch64-unknown-linux-musl",
        "5bb1730daec296f2162ab32f7f6ac418920a565ce9110675103c70d1f25d47a0",
    ),
    ("x86_64-apple-darwin", "9cd649259d6bf4af60a235e772c83853df215b63f4c1967c2eed7f9376aefb89"),
    ("aarch64-apple-darwin", "86456c0ed99d2466524eaa074db6580cf7d748b91042e252c83eaca9a9d216e7"),
];
/// An archive has about 40 MB.
const MAX_BYTES: usize = 200_000_000;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(15 * 60);

pub(crate) struct Archive {
    url: String,
    sha256: String,
    longest_silence: Duration,
}

impl Archive {
    pub(crate) fn for_this_machine() -> Option<Self> {
        let system = match std::env::consts::OS {
            "macos" => "apple-darwin",
            "linux" if cfg!(target_env = "musl") => "unknown-linux-musl",
            "linux" => "unknown-linux-gnu",
            _ => return None,
        };
        let target = format!("{}-{system}", std::env::consts::ARCH);
        let (_, sha256) = ARCHIVES.into_iter().find(|(built_for, _)| *built_for == target)?;
        let url = format!("{RELEASES}/{VERSION}/postgresql-{VERSION}-{target}.tar.gz");
        Some(Self { url, sha256: sha256.into(), longest_silence: LONGEST_SILENCE })
    }

    /// Its folder in `downloads`. That appears whole or not at all, so one that is there is never fetched again.
    pub(crate) async fn install(&self, downloads: &Path) -> Result<PathBuf> {
        let folder = downloads.join(VERSION);
        if folder.exists() {
            return Ok(folder);
        }
        let staging = fs::create_dir_all(downloads)
            .and_then(|()| tempfile::tempdir_in(downloads))
            .with_context(|| format!("cannot write to {}", downloads.display()))?;
        tracing::info!("PostgreSQL is not installed; downloading {}", self.url);
        let bytes = self.fetch().await?;
        let hash = sha256(&bytes);
        ensure!(hash == self.sha256, "{} has the SHA-256 {hash}, not {}", self.url, self.sha256);

        tar::Archive::new(GzDecoder::new(&bytes[..])).unpack(&staging)?;
        let top = fs::read_dir(&staging)?.next().context("the archive is empty")??;
        match fs::rename(top.path(), &folder) {
            // If it is there all the same, another process was quicker.
            Err(error) if !folder.exists() => Err(error.into()),
            _ => Ok(folder),
        }
    }

    async fn fetch(&self) -> Result<Vec<u8>> {
        // For a program that has not chosen one, such as a test.
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder()
            .connect_timeout(self.longest_silence)
            .read_timeout(self.longest_silence)
            .timeout(LONGEST_DOWNLOAD);
        // The tests' own server must be reached whatever proxy the machine has.
        let client = if cfg!(test) { client.no_proxy() } else { client };
        let mut response = client.build()?.get(&self.url).send().await?.error_for_status()?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            bytes.extend_from_slice(&chunk);
            ensure!(bytes.len() <= MAX_BYTES, "{} is larger than {MAX_BYTES} bytes", self.url);
        }
        Ok(bytes)
    }
}

fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests;
