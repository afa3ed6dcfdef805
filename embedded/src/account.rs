//! Whom the server runs as. PostgreSQL refuses root, so root borrows an unprivileged user.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use nix::unistd::{User, geteuid};

#[derive(Clone)]
pub(crate) enum Account {
    Own,
    Borrowed { uid: u32, gid: u32 },
}

impl Account {
    /// Under root: whoever owns the cluster already, else `postgres`, else `nobody`.
    pub(crate) fn for_cluster(cluster: &Path) -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self::Own);
        }
        if let Ok(existing) = fs::metadata(cluster) {
            if existing.uid() == 0 {
                let cluster = cluster.display();
                bail!("PostgreSQL does not run as root: run `chown -R nobody '{cluster}'`");
            }
            return Ok(Self::Borrowed { uid: existing.uid(), gid: existing.gid() });
        }
        let user = ["postgres", "nobody"]
            .into_iter()
            .find_map(|name| User::from_name(name).ok().flatten())
            .context("PostgreSQL does not run as root: run `useradd --system postgres`")?;
        Ok(Self::Borrowed { uid: user.uid.as_raw(), gid: user.gid.as_raw() })
    }

    /// A command that sees none of our secrets and, in its own process group, no Ctrl-C.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let kept =
            std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH");
        command.env_clear().envs(kept).env("LC_ALL", "C");
        command.current_dir("/").process_group(0).stdin(Stdio::null());
        if let Self::Borrowed { uid, gid } = *self {
            command.uid(uid).gid(gid);
        }
        command
    }

    pub(crate) fn give(&self, path: &Path) -> Result<()> {
        let Self::Borrowed { uid, gid } = *self else { return Ok(()) };
        chown(path, Some(uid), Some(gid))
            .with_context(|| format!("cannot hand {} to PostgreSQL's user", path.display()))
    }

    /// Lets the account pass through `data_dir`. The folders above it are not ours to open.
    pub(crate) fn open_way_to(&self, data_dir: &Path) -> Result<()> {
        if matches!(self, Self::Own) || self.can_enter(data_dir)? {
            return Ok(());
        }
        let real = data_dir.canonicalize()?;
        let mut above: Vec<&Path> = real.ancestors().chain(data_dir.ancestors()).collect();
        above.retain(|folder| *folder != real && *folder != data_dir);
        above.sort();
        for folder in above {
            if !self.can_enter(folder)? {
                bail!(
                    "under root, PostgreSQL runs as an unprivileged user, who cannot enter {}: set \
                     OUTBOXD_DATA_DIR to a folder outside it, such as /var/lib/outboxd",
                    folder.display()
                );
            }
        }
        let mode = fs::metadata(data_dir)?.mode();
        Ok(fs::set_permissions(data_dir, Permissions::from_mode(mode | 0o011))?)
    }

    fn can_enter(&self, folder: &Path) -> Result<bool> {
        let mut test = self.command("/bin/sh");
        Ok(test.args(["-c", r#"test -x "$0""#]).arg(folder).status()?.success())
    }
}
