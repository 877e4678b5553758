//! `mcp_{service}_{tool}`: legal for every model provider, distinct, stable, and at most 64
//! characters.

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
    let digest = Sha256::digest(format!("{service}\0{name}"));
    let hash = hex::encode(&digest[..4]);
    let mut service = legal(service);
    let mut name = legal(name);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Agents remember these names, so the exact text matters.
    #[test]
    fn a_name_is_plain_if_it_can_be_and_else_ends_in_a_hash() {
        let cases = [
            ("git", "log", "mcp_git_log"),
            ("my-git", "git_log", "mcp_my-git_git_log"),
            ("my git", "log", "mcp_my_git_log_79a1a4ff"),
            ("my.git", "log", "mcp_my_git_log_954b2272"),
            ("天气", "now", "mcp_now_c8fdb64b"),
            ("天气", "查询", "mcp_1236009d"),
        ];
        for (service, tool, expected) in cases {
            assert_eq!(prefixed(service, tool), expected);
        }
    }

    #[test]
    fn a_name_of_any_length_stays_legal_and_distinct() {
        for (service, tool) in [(100, 1), (1, 100), (100, 100), (30, 30)] {
            let service = "s".repeat(service);
            let [one, other] = ["a", "b"].map(|end| prefixed(&service, &("t".repeat(tool) + end)));
            assert!(is_plain_name(&one), "{one}");
            assert_ne!(one, other);
        }
    }
}
