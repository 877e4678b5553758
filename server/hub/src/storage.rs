//! The private files in which the hub keeps what must outlive a restart.

use sha2::{Digest, Sha256};

/// The methods block, so they must not be called on the thread that relays.
pub trait Storage: Send + Sync {
    fn read(&self, name: &str) -> Option<Vec<u8>>;
    /// Returns whether the file was written.
    fn write(&self, name: &str, bytes: &[u8]) -> bool;
    fn remove(&self, name: &str);
    /// Returns the names of a folder's files, each with the folder in front.
    fn list(&self, folder: &str) -> Vec<String>;
}

pub const LISTS: &str = "lists";
pub const SIGN_INS: &str = "oauth";
pub const REMOVED_SIGN_INS: &str = "removed";
pub const REMOVED_LISTS: &str = "removed-lists";

/// Makes a file name from a service's name, whatever characters that has.
pub fn file_for(folder: &str, service: &str) -> String {
    let hash = hex::encode(&Sha256::digest(service)[..12]);
    format!("{folder}/{hash}.json")
}
