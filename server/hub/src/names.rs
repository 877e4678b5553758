//! `mcp_{service}_{tool}`: legal for every model provider, distinct, stable, and at most 64 characters.

use model::is_plain_name;
use sha2::{Digest, Sha256};

const LONGEST: usize = 64;

pub fn prefixed(service: &str, name: &str) -> String {
    let plain = format!("mcp_{service}_{name}");
    if is_plain_name(&plain) {
        plain
    } else {
        hashed(service, name)
    }
}

/// What is lost by replacing or cutting characters is made up for by a hash of the two real names.
pub fn hashed(service: &str, name: &str) -> String {
    let legal = |text: &str| {
        let parts = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
        parts
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("_")
    };
    let hash = hex::encode(
        &Sha256::new()
            .chain_update(service)
            .chain_update([0])
            .chain_update(name)
            .finalize()[..4],
    );
    let (mut service, mut name) = (legal(service), legal(name));
    // The tool's name tells a model more, so the service's is cut first.
    let room = LONGEST - "mcp___".len() - hash.len();
    service.truncate(room.saturating_sub(name.len()).max(12));
    name.truncate(room - service.len());
    ["mcp", &service, &name, &hash]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}
