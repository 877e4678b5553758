//! The difference between the services that run and those that are wanted. Start-up is the
//! difference from nothing.

use std::sync::Arc;

use super::lineage::Lineage;
use super::wanted::WantedServices;

#[derive(Debug, PartialEq)]
pub enum Change {
    Add(Arc<str>),
    /// The launch differs, so the service connects anew or stops. It takes its new tuning too.
    Restart(Arc<str>),
    /// Only settings that apply at once differ.
    Retune(Arc<str>),
    Rename {
        from: Arc<str>,
        to: Arc<str>,
    },
    Remove(Arc<str>),
}

/// Removals come first, and the rest in file order. A service that is unchanged is not mentioned.
pub fn diff(old: &WantedServices, new: &WantedServices, lineage: &Lineage) -> Vec<Change> {
    let renames = &lineage.renames;
    // Another service may have taken the name of one that is removed.
    let is_removed = |name: &str| lineage.removed.iter().any(|record| record.name == name);
    let is_left = |name: &str| renames.iter().any(|rename| rename.from == name);
    let renamed_to = |name: &str| renames.iter().find(|rename| rename.to == name);

    let mut changes = Vec::new();
    for name in old.keys() {
        let is_gone = !new.contains_key(name) || renamed_to(name).is_some() || is_removed(name);
        if is_gone && !is_left(name) {
            changes.push(Change::Remove(name.clone()));
        }
    }
    for (name, wanted) in new {
        let name = name.clone();
        if let Some(rename) = renamed_to(&name) {
            // After a rename while the console was not running, there is nothing to hand over.
            changes.push(match old.get_key_value(rename.from.as_str()) {
                Some((from, _)) => Change::Rename {
                    from: from.clone(),
                    to: name,
                },
                None => Change::Add(name),
            });
            continue;
        }
        match old
            .get(&name)
            .filter(|_| !is_left(&name) && !is_removed(&name))
        {
            None => changes.push(Change::Add(name)),
            Some(running) if running.launch != wanted.launch => changes.push(Change::Restart(name)),
            Some(running) if running.tuning != wanted.tuning => changes.push(Change::Retune(name)),
            Some(_) => {}
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use model::{Client, Service, ServiceSettings};
    use protocol::Abilities;

    use super::Change::{Add, Remove, Restart, Retune};
    use super::*;
    use crate::launch::Launch;
    use crate::reconcile::lineage::Rename;
    use crate::reconcile::wanted::Wanted;
    use crate::tuning::Tuning;

    /// A service is `name=command`. It is disabled without a command, and pinned with a `!`.
    fn services(text: &str) -> WantedServices {
        let mut services = WantedServices::new();
        for word in text.split_whitespace() {
            let (name, command) = word.trim_end_matches('!').split_once('=').unwrap();
            let entry = Service {
                command: command.to_owned().into(),
                ..Service::default()
            };
            let settings = ServiceSettings {
                pinned: word.ends_with('!'),
                ..ServiceSettings::default()
            };
            let launch = Launch::new(
                &entry,
                &settings,
                &Client::default(),
                Abilities::empty(),
                Path::new(""),
            );
            let wanted = Wanted {
                launch: (!command.is_empty()).then(|| Arc::new(launch)),
                tuning: Arc::new(Tuning::new(&entry, settings)),
                target: command.into(),
            };
            services.insert(name.into(), wanted);
        }
        services
    }

    #[track_caller]
    fn check(old: &str, new: &str, renames: &[(&str, &str)], expected: &[Change]) {
        let rename = |&(from, to): &(&str, &str)| Rename {
            from: from.into(),
            to: to.into(),
        };
        let lineage = Lineage {
            renames: renames.iter().map(rename).collect(),
            ..Lineage::default()
        };
        assert_eq!(diff(&services(old), &services(new), &lineage), expected);
    }

    fn renamed(from: &str, to: &str) -> Change {
        Change::Rename {
            from: from.into(),
            to: to.into(),
        }
    }

    #[test]
    fn only_what_differs_changes() {
        check("", "a=x b=", &[], &[Add("a".into()), Add("b".into())]);
        check("a=x b=y", "b=y a=x", &[], &[]);
        check("a=x b=y", "a=z b=y", &[], &[Restart("a".into())]);
        check("a=x", "a=", &[], &[Restart("a".into())]);
        check("a=x", "a=x!", &[], &[Retune("a".into())]);
        check("a=x", "a=y!", &[], &[Restart("a".into())]);
        check("a=x", "b=y", &[], &[Remove("a".into()), Add("b".into())]);
    }

    #[test]
    fn a_rename_hands_a_running_service_over() {
        let a_to_b = [("a", "b")];
        check("a=x", "b=y", &a_to_b, &[renamed("a", "b")]);
        check("a=", "b=", &a_to_b, &[renamed("a", "b")]);
        check("", "b=x", &a_to_b, &[Add("b".into())]);
        check(
            "a=x",
            "a=y b=x",
            &a_to_b,
            &[Add("a".into()), renamed("a", "b")],
        );
        check(
            "a=x b=y",
            "b=x",
            &a_to_b,
            &[Remove("b".into()), renamed("a", "b")],
        );
        check(
            "a=x b=y",
            "a=y b=x",
            &[("a", "b"), ("b", "a")],
            &[renamed("b", "a"), renamed("a", "b")],
        );
    }
}
