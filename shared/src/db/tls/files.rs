//! Certificates, keys and revocation lists. They are read for each connection, so that renewing one needs
//! no restart.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, PrivateKeyDer};

use crate::db::address::Parameters;

pub static SYSTEM_AUTHORITIES: LazyLock<Vec<CertificateDer<'static>>> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// The file that a parameter names, or else libpq's default for it.
pub struct File {
    parameter: &'static str,
    given: Option<String>,
    default: Option<PathBuf>,
}

impl File {
    pub fn of(parameters: &Parameters, parameter: &'static str, default: &str) -> Self {
        let default = parameters.in_home(&format!(".postgresql/{default}"));
        Self { parameter, given: parameters.owned(parameter), default }
    }

    /// sqlx also takes a file's contents in place of its name.
    fn inline(&self) -> Option<&str> {
        self.given.as_deref().filter(|text| text.contains("-----BEGIN"))
    }

    fn path(&self) -> Option<&Path> {
        let default = || self.default.as_deref().filter(|path| path.exists());
        self.given.as_deref().map(Path::new).or_else(default).filter(|_| self.inline().is_none())
    }

    /// As an error names it: `sslrootcert=/etc/ca.pem`.
    pub fn name(&self) -> String {
        let path = self.path().map(|path| format!("={}", path.display()));
        format!("{}{}", self.parameter, path.unwrap_or_default())
    }

    /// Unlike libpq, this does not go on without a file that was asked for.
    fn bytes(&self) -> Result<Option<Vec<u8>>> {
        let Some(path) = self.path() else { return Ok(self.inline().map(Vec::from)) };
        fs::read(path)
            .map(Some)
            .with_context(|| format!("correct or remove {}, which cannot be read", self.name()))
    }

    pub fn all<T: PemObject>(&self) -> Result<Option<Vec<T>>> {
        let Some(pem) = self.bytes()? else { return Ok(None) };
        let all = T::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().unwrap_or_default();
        ensure!(!all.is_empty(), "{} is not a PEM file of that kind", self.name());
        Ok(Some(all))
    }

    pub fn private_key(&self) -> Result<PrivateKeyDer<'static>> {
        let bytes = self.bytes()?.context("a client certificate needs its key: add sslkey=FILE")?;
        if let Some(file) = self.path().map(fs::metadata).transpose()? {
            // Root may share a key with a group.
            let forbidden = if file.uid() == 0 { 0o037 } else { 0o077 };
            ensure!(file.mode() & forbidden == 0, "others may read {}: chmod 600 it", self.name());
        }
        let is_encrypted = String::from_utf8_lossy(&bytes).contains("ENCRYPTED");
        ensure!(
            !is_encrypted,
            "outboxd cannot use sslpassword: decrypt {} with `openssl pkey -in KEY -out PLAIN`",
            self.name()
        );
        let key = PrivateKeyDer::from_pem_slice(&bytes).ok().or_else(|| bytes.try_into().ok());
        key.with_context(|| format!("{} holds no private key", self.name()))
    }
}

/// The lists in a folder that `openssl rehash` has prepared, which names them like `5ed36f99.r0`.
pub fn revocations_in(folder: &str) -> Result<Vec<CertificateRevocationListDer<'static>>> {
    let mut lists = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read sslcrldir={folder}"))? {
        let path = entry?.path();
        let number = path.extension().and_then(|ending| ending.to_str()?.strip_prefix('r'));
        if number.is_some_and(|number| number.parse::<u32>().is_ok()) {
            let given = Some(path.to_string_lossy().into_owned());
            lists.extend(
                File { parameter: "sslcrldir", given, default: None }.all()?.into_iter().flatten(),
            );
        }
    }
    ensure!(!lists.is_empty(), "sslcrldir={folder} has no lists: run `openssl rehash` on it");
    Ok(lists)
}
