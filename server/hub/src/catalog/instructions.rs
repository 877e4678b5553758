//! The services' instructions, merged into the one text that a client takes.

use std::collections::HashSet;

use model::printable;
use protocol::Kind;

use super::index::Catalog;
use super::offer::Offer;

const MOST_BYTES: usize = 32 << 10;
const CUT: &str = "\n[Cut short: the instructions are too long.]";

impl Catalog {
    /// A service has no say if the client gets nothing of what it lists.
    pub fn instructions(&self) -> Option<String> {
        let listed = Kind::ALL.into_iter().flat_map(|kind| self.listed(kind));
        let seen: HashSet<_> = listed.map(|entry| &entry.service.name).collect();
        let is_seen = |offer: &&Offer| {
            let lists_nothing = offer.lists.items.iter().all(Vec::is_empty);
            seen.contains(&offer.service.name) || offer.is_up && lists_nothing
        };
        let mut sections = Vec::new();
        for offer in self.offers.iter().filter(is_seen) {
            let text = offer.lists.instructions.as_deref().unwrap_or_default();
            if !text.trim().is_empty() {
                sections.push(format!("# {}\n\n{text}", printable(&offer.service.name)));
            }
        }
        (!sections.is_empty()).then(|| joined(sections, MOST_BYTES))
    }
}

/// The longest sections are cut first, so that none crowds the others out.
fn joined(mut sections: Vec<String>, most_bytes: usize) -> String {
    const GAP: &str = "\n\n";
    let mut by_length: Vec<_> = sections.iter_mut().collect();
    by_length.sort_by_key(|section| section.len());
    let mut room = most_bytes.saturating_sub(by_length.len() * GAP.len());
    let mut remaining = by_length.len();
    for section in by_length {
        let share = room / remaining;
        if section.len() > share {
            let kept = section.floor_char_boundary(share.saturating_sub(CUT.len()));
            section.truncate(kept);
            section.push_str(if kept > 0 { CUT } else { "" });
        }
        room -= section.len();
        remaining -= 1;
    }
    sections.join(GAP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_section_is_cut_and_a_short_one_is_whole() {
        let text = joined(vec!["长".repeat(1000), "short".into()], 300);
        assert!((290..=300).contains(&text.len()), "{text}");
        assert!(text.ends_with(&format!("长{CUT}\n\nshort")), "{text}");
        assert!(joined(vec!["x".repeat(100); 100], 300).len() <= 300);
    }
}
