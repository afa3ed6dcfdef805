//! The data folder: where it is, and who holds it.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use directories::ProjectDirs;
use nix::unistd::geteuid;

/// macOS allows a socket 103 bytes of path, of which PostgreSQL's file name takes 15.
const LONGEST_SOCKET_DIR: usize = 88;

/// The platform's data folder. Root's home is closed to the unprivileged user that runs the
/// server, so root gets the system's.
pub fn default_data_dir() -> Result<PathBuf> {
    if geteuid().is_root() {
        return Ok("/var/lib/outboxd".into());
    }
    let folders = ProjectDirs::from("", "", "outboxd")
        .context("this user has no home folder: set OUTBOXD_DATA_DIR or DATABASE_URL")?;
    Ok(folders.data_dir().to_owned())
}

/// Creates `data_dir` if need be and takes it for this process, until the file is closed.
pub(crate) fn lock(data_dir: &Path) -> Result<File> {
    let shown = data_dir.display();
    let file = fs::create_dir_all(data_dir)
        .and_then(|()| File::create(data_dir.join("lock")))
        .with_context(|| {
            format!("cannot write to {shown}; set OUTBOXD_DATA_DIR to another folder")
        })?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(
            "another outboxd is already running on {shown}: stop it, or set OUTBOXD_DATA_DIR to \
             another folder"
        ),
        Err(TryLockError::Error(error)) => Err(error).context(format!("cannot lock {shown}")),
    }
}

/// A new private folder in `parent`. Removing it is the caller's job.
pub(crate) fn temporary(parent: &Path) -> Result<PathBuf> {
    let folder = tempfile::Builder::new()
        .prefix("outboxd-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)
        .context("cannot create a temporary folder")?;
    Ok(folder.keep())
}

/// Whether the path is short enough for a socket, and needs no quoting in a URL or a setting.
pub(crate) fn can_hold_socket(folder: &Path) -> bool {
    let path = folder.as_os_str().as_encoded_bytes();
    path.len() <= LONGEST_SOCKET_DIR
        && path.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(byte))
}
