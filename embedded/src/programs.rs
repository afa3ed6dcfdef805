//! Finds PostgreSQL's programs: where the user says, where they are installed, or by download.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::account::Account;
use crate::download::{self, Archive};
use crate::folder::default_data_dir;

const OVERRIDE: &str = "OUTBOXD_POSTGRES_BIN";
const DOWNLOADS: &str = "downloads";
const OLDEST_MAJOR: u32 = 15;

/// Where packages keep their versions, off `PATH`: a folder, and how each entry's name starts.
const INSTALL_ROOTS: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/usr/libexec", "postgresql"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// The newest `pg_dump`, `pg_restore`, `psql` or the like that is installed or was downloaded.
pub fn find_program(name: &str) -> Result<PathBuf> {
    let newest = candidates(name, &Account::Own).max();
    newest.map(|(_, program)| program).with_context(|| match chosen_folder() {
        Some(folder) => format!("{OVERRIDE} is {}, which has no {name}", folder.display()),
        None => format!("{name} is not installed: run `{}`", install_command(None)),
    })
}

/// The folder with a `postgres` and an `initdb` of the cluster's version, or else the newest.
pub(crate) async fn server_folder(major: Option<u32>, account: &Account) -> Result<PathBuf> {
    let fits = |found: u32| major.map_or(found >= OLDEST_MAJOR, |major| found == major);
    let installed = candidates("postgres", account)
        .filter(|(found, _)| fits(*found))
        .filter_map(|(found, program)| {
            Some((found, program.canonicalize().ok()?.parent()?.to_owned()))
        })
        .filter(|(_, folder)| folder.join("initdb").exists())
        .max();
    if let Some((_, folder)) = installed {
        return Ok(folder);
    }
    let wanted = match major {
        Some(major) => format!("PostgreSQL {major}, which wrote the data folder,"),
        None => format!("PostgreSQL {OLDEST_MAJOR} or newer"),
    };
    if let Some(folder) = chosen_folder() {
        let cause = major_version(&folder.join("postgres"), account).err();
        let cause = cause.map(|cause| format!(" ({cause:#})")).unwrap_or_default();
        let folder = folder.display();
        bail!("{wanted} cannot be run from {folder}{cause}: correct or unset {OVERRIDE}");
    }
    let advice = format!("{wanted} is not installed: run `{}`", install_command(major));
    let Some(archive) = Archive::for_this_machine().filter(|_| fits(download::MAJOR)) else {
        bail!(advice);
    };
    let bin = downloaded(&archive, &data_dir()?.join(DOWNLOADS), account).await;
    bin.with_context(|| format!("{advice}. Downloading it did not help"))
}

pub(crate) async fn downloaded(
    archive: &Archive,
    downloads: &Path,
    account: &Account,
) -> Result<PathBuf> {
    let bin = archive.install(downloads).await?.join("bin");
    major_version(&bin.join("postgres"), account)
        .with_context(|| format!("the build in {} does not run here", bin.display()))?;
    Ok(bin)
}

/// A throwaway server also finds its download here, so that it is fetched once.
fn data_dir() -> Result<PathBuf> {
    let chosen =
        env::var_os("OUTBOXD_DATA_DIR").and_then(|folder| std::path::absolute(folder).ok());
    chosen.map_or_else(default_data_dir, Ok)
}

fn chosen_folder() -> Option<PathBuf> {
    std::path::absolute(env::var_os(OVERRIDE)?).ok()
}

/// Each copy of the program that the account can run, after its major version.
fn candidates(name: &str, account: &Account) -> impl Iterator<Item = (u32, PathBuf)> {
    let folders = chosen_folder().map_or_else(usual_folders, |folder| vec![folder]);
    let programs = folders.into_iter().map(move |folder| folder.join(name));
    programs
        .filter(|program| program.is_file())
        .filter_map(|program| Some((major_version(&program, account).ok()?, program)))
}

fn usual_folders() -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders.retain(|folder| folder.is_absolute());
    let roots = INSTALL_ROOTS.into_iter().map(|(root, prefix)| (PathBuf::from(root), prefix));
    // One that is in the default data folder serves every other too.
    let data_dirs = [data_dir(), default_data_dir()].into_iter().flatten();
    for (root, prefix) in roots.chain(data_dirs.map(|folder| (folder.join(DOWNLOADS), ""))) {
        for entry in fs::read_dir(root).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(prefix) {
                folders.extend([entry.path().join("bin"), entry.path()]);
            }
        }
    }
    folders
}

/// The error has what the program said, such as the name of a library that it lacks.
fn major_version(program: &Path, account: &Account) -> Result<u32> {
    let output = account.command(program).arg("--version").output()?;
    parse_major(&String::from_utf8_lossy(&output.stdout)).with_context(|| {
        let said = String::from_utf8_lossy(&output.stderr);
        said.lines().chain([&*output.status.to_string()]).collect::<Vec<_>>().join("; ")
    })
}

fn parse_major(version: &str) -> Option<u32> {
    let (_, number) = version.split_once("(PostgreSQL) ")?;
    number.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn install_command(major: Option<u32>) -> String {
    let suffix = |joint: &str| major.map(|major| format!("{joint}{major}")).unwrap_or_default();
    let has = |manager: &str| Path::new(manager).exists();
    if cfg!(target_os = "macos") {
        format!("brew install postgresql@{}", major.unwrap_or(download::MAJOR))
    } else if has("/usr/bin/dnf") {
        format!("sudo dnf install postgresql{}-server", suffix(""))
    } else if has("/sbin/apk") {
        format!("sudo apk add postgresql{}", suffix(""))
    } else if has("/usr/bin/pacman") {
        "sudo pacman -S postgresql".to_owned()
    } else {
        format!("sudo apt install postgresql{}", suffix("-"))
    }
}

#[cfg(test)]
mod tests {
    use super::parse_major;

    #[test]
    fn the_major_version_is_read_from_any_packagers_banner() {
        assert_eq!(parse_major("postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)\n"), Some(15));
        assert_eq!(parse_major("pg_dump (PostgreSQL) 19beta1\n"), Some(19));
        assert_eq!(parse_major("error while loading shared libraries"), None);
    }
}
