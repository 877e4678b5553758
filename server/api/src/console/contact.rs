//! What a client needs in order to reach the console: an address, a key, and a name for each.

use super::Console;

/// `serve` leaves its address in this file of the data folder.
pub const ADDRESS_FILE: &str = "address";

/// A console that has never run is taken to listen here.
const USUAL_ADDRESS: &str = "http://127.0.0.1:8741";

pub(super) const KEY_PREFIX: &str = "mcpc_";

impl Console {
    /// A client on this machine needs no proxy. A command goes by where the console last listened.
    pub(super) fn direct_address(&self) -> String {
        if let Some(site) = &self.site {
            return site.direct_url();
        }
        match self.store.data.read(ADDRESS_FILE) {
            Ok(Some(stored)) => String::from_utf8_lossy(&stored).trim().to_owned(),
            _ => USUAL_ADDRESS.to_owned(),
        }
    }
}

pub(super) fn new_key() -> String {
    KEY_PREFIX.to_owned() + &hub::random_token()
}

/// The wanted name, or else the first free one of `wanted-2`, `wanted-3` and so on.
pub(super) fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}
