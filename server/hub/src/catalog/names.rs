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

/// Returns `{service}_{tool}` as far as that is legal, with a number if that is taken or says no more
/// than the tool's name.
pub fn free(service: &str, name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut stem = legal(&format!("{} {name}", legal(service)));
    stem.truncate(LONGEST - "_99999".len());
    if stem.is_empty() {
        stem.push_str("tool");
    }
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    let mut candidates = [stem.clone()].into_iter().chain(numbered);
    let free = candidates.find(|candidate| candidate != name && !is_taken(candidate));
    free.expect("only so many names are taken")
}

fn legal(text: &str) -> String {
    let parts = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    parts.join("_")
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
    fn a_suggested_name_is_legal_and_free() {
        let cases = [
            ("my git", "log", "my_git_log"),
            ("git", "log", "git_log_2"),
            ("天气", "now", "now_2"),
            ("天气", "查询", "tool_2"),
        ];
        for (service, tool, expected) in cases {
            let is_taken = |name: &str| ["git_log", "tool"].contains(&name);
            assert_eq!(free(service, tool, is_taken), expected);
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
