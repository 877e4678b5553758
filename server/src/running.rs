//! How commands learn which consoles run, and where.
//!
//! A console leaves its address in its data folder, and holds a lock beside it. The system frees the lock however
//! the console ends, so an old address is known to be old without asking whoever has the port now. A record in the
//! user's state folder leads to the data folder from anywhere.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use api::{ADDRESS_FILE, Site};
use config::{DataFolder, Paths};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::state;
use crate::words::t;

/// This is a file of its own because, on Windows, nobody else can read a locked one.
const LOCK_FILE: &str = "address.lock";

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub url: String,
    pub config: PathBuf,
    pub settings: PathBuf,
    pub data: PathBuf,
}

/// Commands find the console for as long as it keeps this.
pub struct Presence {
    _lock: File,
}

impl Presence {
    /// A console that cannot be found still serves, so a failure is only logged.
    pub fn announce(paths: &Paths, data: &DataFolder, site: &Site) -> Option<Self> {
        let record = Record {
            url: site.direct_url(),
            config: paths.config.clone(),
            settings: paths.settings.clone(),
            data: path_of(data),
        };
        let lock = leave_address(data, &record.url).inspect_err(|error| {
            tracing::warn!("commands will need --url, since the address cannot be stored: {error}");
        });
        let presence = Self { _lock: lock.ok()? };
        // Containers often have no home to write to, and no need of one.
        if let Err(error) = record.store() {
            tracing::info!("commands in other folders will need --config: {error:#}");
        }
        Some(presence)
    }
}

impl Record {
    fn store(&self) -> Result<()> {
        let folder = records_folder().context("there is no home folder")?;
        let failed = || format!("cannot write to {}", folder.display());
        fs::create_dir_all(&folder).with_context(failed)?;
        forget_deleted_folders();
        let mut file = tempfile::NamedTempFile::new_in(&folder).with_context(failed)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        let name = state::name_for(&self.data.canonicalize()?);
        file.persist(folder.join(name).with_extension("json"))?;
        Ok(())
    }

    fn is_running(&self) -> bool {
        address(&self.data).is_some_and(|url| Ok(url) == self.url.parse())
    }
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}",
            t!("{} at {}", "{}（{}）", self.config.display(), self.url)
        )
    }
}

/// This user's consoles that run now.
pub fn consoles() -> Vec<Record> {
    let records = records().into_iter().map(|(_, record)| record);
    let mut running: Vec<_> = records.filter(Record::is_running).collect();
    running.sort_by(|a, b| a.config.cmp(&b.config));
    running
}

/// The console that this user started last, whether or not it still runs.
pub fn last_started() -> Option<Record> {
    let started = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let kept = records()
        .into_iter()
        .filter(|(_, record)| record.data.exists());
    let (_, record) = kept.max_by_key(|(path, _)| started(path))?;
    Some(record)
}

/// Where the console of a data folder listens, if it still does.
pub fn address(data: &Path) -> Option<Url> {
    let lock = File::open(data.join(LOCK_FILE)).ok()?;
    // Commands ask for a shared lock, so that they do not take each other for a console.
    if !matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)) {
        return None;
    }
    last_address(data)
}

pub fn last_port(data: &Path) -> Option<u16> {
    last_address(data)?.port()
}

fn last_address(data: &Path) -> Option<Url> {
    let text = fs::read_to_string(data.join(ADDRESS_FILE)).ok()?;
    text.trim().parse().ok()
}

pub fn has_run_in(data: &Path) -> bool {
    data.join(ADDRESS_FILE).exists()
}

pub fn path_of(data: &DataFolder) -> PathBuf {
    data.path("").components().collect()
}

fn leave_address(data: &DataFolder, url: &str) -> std::io::Result<File> {
    data.write(ADDRESS_FILE, url.as_bytes())?;
    // The file is made anew, so that the lock goes with the address when a second console shares the folder.
    data.write(LOCK_FILE, b"")?;
    let lock = File::options().write(true).open(data.path(LOCK_FILE))?;
    lock.lock()?;
    Ok(lock)
}

/// A stopped console's record does no harm, and its next start replaces it. These would never be replaced.
fn forget_deleted_folders() {
    for (path, record) in records() {
        if !record.data.exists()
            && let Err(error) = fs::remove_file(path)
        {
            tracing::debug!("cannot remove an old console's record: {error}");
        }
    }
}

/// Each record that can be read, with its file.
fn records() -> Vec<(PathBuf, Record)> {
    let Some(Ok(entries)) = records_folder().map(fs::read_dir) else {
        return Vec::new();
    };
    let read = |path: PathBuf| {
        let record = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        Some((path, record))
    };
    entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .filter_map(read)
        .collect()
}

fn records_folder() -> Option<PathBuf> {
    Some(state::folder()?.join("consoles"))
}
