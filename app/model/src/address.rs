//! How a page or a request names one entry of `[[mcp.servers]]`, wherever it has moved to.

use std::collections::{HashMap, HashSet};

/// A name, and for an entry whose name is blank or shared, which of those it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub name: String,
    /// The entry's fingerprint. The second of two equal entries has `.1` after it, and so on.
    pub entry: Option<String>,
}

/// What tells an entry from the others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    /// Trimmed.
    pub name: String,
    /// Stands for all of the entry but its name.
    pub fingerprint: String,
}

impl Address {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.trim().to_owned(),
            entry: None,
        }
    }

    /// The address of each entry, in order.
    pub fn all(entries: &[Identity]) -> Vec<Self> {
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for entry in entries {
            *uses.entry(&entry.name).or_default() += 1;
        }
        let mut seen: HashMap<&Identity, usize> = HashMap::new();
        let mut addresses = Vec::new();
        for identity in entries {
            let earlier = seen.entry(identity).or_default();
            let entry = match *earlier {
                0 if uses[identity.name.as_str()] == 1 && !identity.name.is_empty() => None,
                0 => Some(identity.fingerprint.clone()),
                _ => Some(format!("{}.{earlier}", identity.fingerprint)),
            };
            *earlier += 1;
            addresses.push(Self {
                name: identity.name.clone(),
                entry,
            });
        }
        addresses
    }

    /// Where it is now. A bare name that several entries have names none of them.
    pub fn position(&self, entries: &[Identity]) -> Option<usize> {
        let mut named = (0..entries.len()).filter(|&index| entries[index].name == self.name);
        let Some(entry) = &self.entry else {
            return named.next().filter(|_| named.next().is_none());
        };
        let (fingerprint, earlier) = entry.split_once('.').unwrap_or((entry, "0"));
        named
            .filter(|&index| entries[index].fingerprint == fingerprint)
            .nth(earlier.parse().ok()?)
    }
}

/// Keeps hold of one entry while the file changes around it, and through a rename.
#[derive(Clone, Debug, PartialEq)]
pub struct Follower {
    /// Where it was last seen.
    address: Address,
    identity: Identity,
    /// The names that it has had, or is being given.
    names: HashSet<String>,
    entries: Vec<Identity>,
    is_gone: bool,
}

impl Follower {
    /// `None` if nothing is at that address.
    pub fn new(address: &Address, entries: Vec<Identity>) -> Option<Self> {
        let position = address.position(&entries)?;
        Some(Self {
            address: Address::all(&entries).swap_remove(position),
            identity: entries[position].clone(),
            names: [address.name.clone()].into(),
            entries,
            is_gone: false,
        })
    }

    /// Its address, or the last one that it had.
    pub fn address(&self) -> &Address {
        &self.address
    }

    pub fn is_gone(&self) -> bool {
        self.is_gone
    }

    /// A save may change the name and the rest at once, and then only this tells where the entry went.
    pub fn expect_name(&mut self, name: &str) {
        self.names.insert(name.trim().to_owned());
    }

    pub fn follow(&mut self, entries: Vec<Identity>) {
        let position = self.find(&entries);
        self.is_gone = position.is_none();
        if let Some(position) = position {
            self.address = Address::all(&entries).swap_remove(position);
            self.identity = entries[position].clone();
            self.names.insert(self.identity.name.clone());
        }
        self.entries = entries;
    }

    fn find(&self, entries: &[Identity]) -> Option<usize> {
        let entry = self
            .address
            .entry
            .clone()
            .unwrap_or_else(|| self.identity.fingerprint.clone());
        if let Some(unchanged) = (Address {
            entry: Some(entry),
            ..self.address.clone()
        })
        .position(entries)
        {
            return Some(unchanged);
        }
        // An entry that was there before is another service, however alike the two are.
        let old: HashSet<_> = self.entries.iter().collect();
        let old_names: HashSet<_> = self.entries.iter().map(|entry| &entry.name).collect();
        let only_new = |is_it: &dyn Fn(&Identity) -> bool| {
            let mut found = (0..entries.len())
                .filter(|&index| !old.contains(&entries[index]) && is_it(&entries[index]));
            found.next().filter(|_| found.next().is_none())
        };
        let is_renamed =
            |entry: &Identity| !self.is_gone && entry.fingerprint == self.identity.fingerprint;
        only_new(&|entry| is_renamed(entry) && !old_names.contains(&entry.name))
            .or_else(|| only_new(&|entry| entry.name == self.identity.name))
            .or_else(|| only_new(&|entry| self.names.contains(&entry.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a=1 b=2` is two entries: names and fingerprints.
    fn entries(text: &str) -> Vec<Identity> {
        let pairs = text
            .split_whitespace()
            .map(|pair| pair.split_once('=').unwrap());
        pairs
            .map(|(name, fingerprint)| Identity {
                name: name.into(),
                fingerprint: fingerprint.into(),
            })
            .collect()
    }

    #[test]
    fn an_address_finds_its_entry_wherever_it_is() {
        let before = entries("a/b=1 twin=2 twin=3 twin=3 =4");
        let after = entries("new=9 a/b=5 twin=2 twin=3 twin=3 =4");
        for (index, address) in Address::all(&before).iter().enumerate() {
            assert_eq!(
                (address.position(&before), address.position(&after)),
                (Some(index), Some(index + 1))
            );
        }
    }

    #[test]
    fn an_address_never_finds_another_entry() {
        let twin = &Address::all(&entries("twin=1 twin=2"))[0];
        assert_eq!(twin.position(&entries("twin=2")), None);
        assert_eq!(Address::named("a").position(&entries("a=1 a=2")), None);
    }

    #[test]
    fn a_page_follows_its_service_and_no_other() {
        let cases = [
            ("another is added above", "a=1", "b=2 a=1", Some(1)),
            ("it is edited", "a=1 b=2", "b=2 a=3", Some(1)),
            ("it is renamed", "a=1 b=2", "c=1 b=2", Some(0)),
            (
                "it is renamed, and its name reused",
                "a=1",
                "a=2 old=1",
                Some(1),
            ),
            ("its name comes to be shared", "a=1", "a=2 a=1", Some(1)),
            ("its twin stays", "a=1 a=2", "a=2", None),
            ("an equal entry stays", "a=1 copy=1", "copy=1", None),
            ("another takes its place", "a=1", "b=2", None),
            (
                "another is switched to be like it",
                "a=1 b=2",
                "a=3 b=1",
                Some(0),
            ),
        ];
        for (case, before, after, expected) in cases {
            let mut follower =
                Follower::new(&Address::all(&entries(before))[0], entries(before)).unwrap();
            follower.follow(entries(after));
            let found = (!follower.is_gone())
                .then(|| follower.address().position(&entries(after)).unwrap());
            assert_eq!(found, expected, "{case}");
        }
    }

    #[test]
    fn a_rename_with_an_edit_is_followed_there_and_back() {
        let mut follower = Follower::new(&Address::named("a"), entries("a=1")).unwrap();
        follower.expect_name("b");
        for (file, expected) in [
            ("b=2", Some("b")),
            ("a=1", Some("a")),
            ("", None),
            ("a=1", Some("a")),
        ] {
            follower.follow(entries(file));
            assert_eq!(
                (!follower.is_gone()).then_some(follower.address().name.as_str()),
                expected
            );
        }
    }
}
