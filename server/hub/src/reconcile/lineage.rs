//! Which of the new services is which of the old. The files give a service no identity but its
//! name, so a rename has to be inferred.

use indexmap::IndexMap;

use super::roster::{Record, Removed, Roster};

#[derive(Clone, Debug, PartialEq)]
pub struct Rename {
    pub from: String,
    pub to: String,
}

/// A new service that may be an old one, where either is pinned. Its first list must not count as
/// approved.
#[derive(Debug, PartialEq)]
pub struct Doubt {
    pub name: String,
    pub candidates: Vec<Record>,
}

#[derive(Default)]
pub struct Lineage {
    pub renames: Vec<Rename>,
    pub removed: Vec<Record>,
    /// These were removed lately, and are back as they were.
    pub returned: Vec<Record>,
    pub doubts: Vec<Doubt>,
    /// This is the roster for the next change.
    pub roster: Roster,
}

/// What is known of a change besides the services that it leaves.
pub struct Hints<'h> {
    /// The console itself has just saved this rename.
    pub told: Option<&'h Rename>,
    /// The settings have `pinned = true` under these names, whether or not a service has them.
    pub pinned_names: &'h [&'h str],
}

pub fn trace(before: &Roster, new: Vec<Record>, hints: &Hints<'_>, now_ms: u64) -> Lineage {
    let mut tracer = Tracer {
        old: before
            .present
            .iter()
            .map(|old| (old.name.as_str(), old))
            .collect(),
        new,
        pinned_names: hints.pinned_names,
        lineage: Lineage::default(),
    };
    tracer.lineage.roster.removed.clone_from(&before.removed);
    tracer.lineage.roster.forget_expired(now_ms);

    // The surest signs come first.
    tracer.pair_namesakes(|old, new| old.target == new.target);
    if let Some(told) = hints.told {
        tracer.pair(|old, new| old.name == told.from && new.name == told.to);
    }
    tracer.take_back_removed();
    tracer.pair(|old, new| old.target == new.target);
    tracer.pair_namesakes(|_, _| true);
    tracer.pair(|old, new| old.former_names.contains(&new.name));
    tracer.finish(before, now_ms)
}

/// Holds the services of each side that have no partner yet.
struct Tracer<'r> {
    old: IndexMap<&'r str, &'r Record>,
    new: Vec<Record>,
    pinned_names: &'r [&'r str],
    lineage: Lineage,
}

impl Tracer<'_> {
    fn pair_namesakes(&mut self, fits: impl Fn(&Record, &Record) -> bool) {
        for new in std::mem::take(&mut self.new) {
            match self.old.get(new.name.as_str()) {
                Some(&old) if fits(old, &new) => self.join(old, new),
                _ => self.new.push(new),
            }
        }
    }

    /// Pairs two services only if neither fits any other.
    fn pair(&mut self, fits: impl Fn(&Record, &Record) -> bool) {
        let unpaired = std::mem::take(&mut self.new);
        for new in &unpaired {
            let fitting = self.old.values().copied().filter(|old| fits(old, new));
            let has_rival = |old| unpaired.iter().filter(|other| fits(old, other)).count() > 1;
            match fitting.collect::<Vec<_>>()[..] {
                [old] if !has_rival(old) => self.join(old, new.clone()),
                _ => self.new.push(new.clone()),
            }
        }
    }

    fn join(&mut self, old: &Record, mut new: Record) {
        self.old.swap_remove(old.name.as_str());
        if old.name != new.name {
            self.lineage.renames.push(Rename {
                from: old.name.clone(),
                to: new.name.clone(),
            });
        }
        new.remember_names_of(old);
        new.inherit_pin_of(old, self.pinned_names);
        self.lineage.roster.present.push(new);
    }

    fn take_back_removed(&mut self) {
        let roster = &mut self.lineage.roster;
        for mut new in std::mem::take(&mut self.new) {
            let is_it = |Removed { record, .. }: &Removed| {
                let may_be_any = record.target.is_empty() && !self.old.contains_key(&*new.name);
                record.name == new.name && (record.target == new.target || may_be_any)
            };
            match roster.removed.iter().position(is_it) {
                Some(position) => {
                    let returned = roster.removed.remove(position).record;
                    new.remember_names_of(&returned);
                    new.inherit_pin_of(&returned, self.pinned_names);
                    roster.present.push(new);
                    self.lineage.returned.push(returned);
                }
                None => self.new.push(new),
            }
        }
    }

    /// What has no partner by now was added or removed.
    fn finish(self, before: &Roster, now_ms: u64) -> Lineage {
        let mut lineage = self.lineage;
        for mut new in self.new {
            // It may also be a copy of a pinned service that is still there.
            let is_model = |old: &&Record| old.pinned && old.target == new.target;
            let alike = before.present.iter().filter(|old| {
                old.name == new.name || is_model(old) || self.old.contains_key(&*old.name)
            });
            let removed = lineage.roster.removed.iter().map(|removed| &removed.record);
            let candidates: Vec<_> = alike
                .chain(removed.filter(|old| old.target == new.target))
                .filter(|old| old.pinned || new.pinned)
                .cloned()
                .collect();
            let has_left =
                |old: &&Record| self.old.contains_key(&*old.name) || !before.present.contains(old);
            for old in candidates.iter().filter(has_left) {
                new.inherit_pin_of(old, self.pinned_names);
            }
            if !candidates.is_empty() {
                let name = new.name.clone();
                lineage.doubts.push(Doubt { name, candidates });
            }
            lineage.roster.present.push(new);
        }
        for old in self.old.into_values() {
            let removed = &mut lineage.roster.removed;
            removed.retain(|earlier| {
                earlier.record.name != old.name || earlier.record.target != old.target
            });
            removed.push(Removed {
                record: old.clone(),
                at: now_ms,
            });
            lineage.removed.push(old.clone());
        }
        lineage.roster.present.sort_by(|a, b| a.name.cmp(&b.name));
        lineage
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A service is `name=target`, with a `!` if it is pinned.
    fn records(text: &str) -> Vec<Record> {
        let record = |word: &str| {
            let (name, target) = word.trim_end_matches('!').split_once('=').unwrap();
            Record {
                name: name.into(),
                target: target.into(),
                pinned: word.ends_with('!'),
                ..Record::default()
            }
        };
        text.split_whitespace().map(record).collect()
    }

    /// Follows the versions of a file, one an hour, and describes the last change. A version that
    /// starts with `a>b:` was saved as a rename. The settings always pin the name `a`.
    #[track_caller]
    fn check(versions: &[&str], expected: &str) {
        let mut lineage = Lineage::default();
        for (hour, version) in (0..).zip(versions) {
            let (told, services) = version.split_once(':').unwrap_or(("", version));
            let told = told.split_once('>').map(|(from, to)| Rename {
                from: from.into(),
                to: to.into(),
            });
            let hints = Hints {
                told: told.as_ref(),
                pinned_names: &["a"],
            };
            lineage = trace(&lineage.roster, records(services), &hints, hour * 3_600_000);
        }
        let mut found = Vec::new();
        for Rename { from, to } in lineage.renames {
            found.push(format!("{from}>{to}"));
        }
        for removed in lineage.removed {
            found.push(format!("-{}", removed.name));
        }
        for returned in lineage.returned {
            found.push(format!("+{}", returned.name));
        }
        for Doubt { name, candidates } in lineage.doubts {
            let names: Vec<_> = candidates.into_iter().map(|old| old.name).collect();
            found.push(format!("{name}?{}", names.join(",")));
        }
        for heir in lineage.roster.present.iter().filter(|one| one.inherits_pin) {
            found.push(format!("{}!", heir.name));
        }
        assert_eq!(found.join(" "), expected);
    }

    #[test]
    fn a_service_is_known_by_its_name_its_target_or_what_was_saved() {
        check(&["a=x"], "");
        check(&["a=x", "a=y"], "");
        check(&["a=x", "a=x b=x"], "");
        check(&["a=x", "b=x"], "a>b");
        check(&["a=x b=y", "c=x d=y"], "a>c b>d");
        check(&["a=x b=y", "a=y b=x"], "b>a a>b");
        check(&["a=x b=y", "b=x"], "a>b -b");
        check(&["a=x", "a>b: b=y"], "a>b");
        check(&["a=x", "a>b: a=x b=y"], "");
        check(&["a=x", "a>b: b=y", "a=x"], "b>a");
    }

    #[test]
    fn a_pinned_service_that_cannot_be_followed_is_in_doubt() {
        check(&["a=x", "b=y"], "-a");
        check(&["a=x!", "b=y"], "-a b?a b!");
        check(&["a=x", "b=y!"], "-a b?a");
        check(&["a=x! b=x!", "c=x!"], "-a -b c?a,b");
        check(&["a=x!", "a=y! b=x"], "a>b a?a b!");
        check(&["a=x!", "", "b=x!"], "b?a");
        check(&["a=x!", "", "b=y!"], "");
        check(&["a=x!", "a=x! b=x"], "b?a");
    }

    #[test]
    fn a_pin_that_was_left_behind_holds_until_the_new_name_is_pinned() {
        check(&["a=x!", "z=x"], "a>z z!");
        check(&["a=x!", "z=x", "z=x a=y!"], "z!");
        check(&["a=x!", "z=x", "", "z=x"], "+z z!");
        check(&["a=x! b=y", "b=x a=y!"], "a>b b>a b!");
        check(&["a=x!", "z=x", "z=x!", "z=x"], "");
        check(&["a=x!", "a=x"], "");
        check(&["b=x!", "z=x"], "b>z");
    }

    #[test]
    fn a_removed_service_can_return_for_a_day() {
        check(&["a=x", ""], "-a");
        check(&["a=x", "", "a=x"], "+a");
        check(&["a=x", "", "a=y"], "");
        check(&["a=x", "", "a=y", "", "a=x"], "+a");
        check(&["a=x", "", "a=y", "a=x"], "-a +a");
        check(&["a=x!", "b=y", "a=x!"], "-b +a");
        check(&[&["a=x"][..], &[""; 23], &["a=x"]].concat(), "+a");
        check(&[&["a=x"][..], &[""; 24], &["a=x"]].concat(), "");
    }
}
