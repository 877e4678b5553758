//! The user's state folder, for what has no place beside a config.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub const VARIABLE: &str = "XDG_STATE_HOME";

pub fn folder() -> Option<PathBuf> {
    let base = match std::env::var_os(VARIABLE).filter(|given| !given.is_empty()) {
        Some(given) => given.into(),
        None => std::env::home_dir()?.join(".local/state"),
    };
    Some(base.join("mcp-console"))
}

/// The data folder of a config whose own folder is read-only.
pub fn data_folder_for(config: &Path) -> Option<PathBuf> {
    Some(folder()?.join(name_for(config)))
}

/// A short file name that stands for a path.
pub fn name_for(path: &Path) -> String {
    let hash = Sha256::digest(path.as_os_str().as_encoded_bytes());
    hex::encode(&hash[..8])
}
