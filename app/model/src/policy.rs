//! Decides what a key may do with a tool. Each set of rules can only take away, so the strictest wins.

use std::collections::HashSet;

use crate::filter::{Patterns, ToolFilter, names_no_service};
use crate::{Code, Message, Rules, Settings};

/// The rules of one key, and of the groups that it has or calls through.
#[derive(Default)]
pub struct Policy(Vec<Layer>);

struct Layer {
    /// `None` is the key itself, whose rules are about every service.
    group: Option<(String, HashSet<String>)>,
    filter: ToolFilter,
    ask: Patterns,
    rules: Rules,
}

#[derive(Clone, Copy)]
pub struct ToolFacts<'t> {
    pub service: &'t str,
    /// A rename by hand must not take a service out of a rule that denies or asks.
    pub former_names: &'t [String],
    /// As the service calls it.
    pub name: &'t str,
    /// The admin's name for it. A rule that denies or asks may use that too.
    pub new_name: Option<&'t str>,
    pub effect: Effect,
}

/// What a tool does, as far as an approved hint says. With none it is destructive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Reads,
    Adds,
    Destroys,
}

/// The message is the reason.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    Allow,
    Ask(Message),
    Deny(Message),
}

/// A limit on calls, and the group that sets it. With no group it is the key's own.
pub struct Rate<'p> {
    pub group: Option<&'p str>,
    pub per_minute: usize,
}

impl Policy {
    /// `through` are the groups of the endpoint. The key's other groups count too, or it could pick the mildest URL.
    /// `services` are the names of all that there are.
    pub fn of(
        key: Option<&str>,
        through: &[String],
        settings: &Settings,
        services: &[&str],
    ) -> Self {
        let key = key.and_then(|name| settings.keys.get(name));
        let own_groups = key.and_then(|key| key.groups.as_deref());
        let mut names: Vec<_> = through
            .iter()
            .chain(own_groups.unwrap_or_default())
            .collect();
        names.sort();
        names.dedup();
        let of_group = |name: &String| {
            let group = settings.groups.get(name)?;
            let members = group.services.iter().map(|member| member.trim().to_owned());
            Layer::new(&group.rules, services, || {
                Some((name.clone(), members.collect()))
            })
        };
        let own = key.and_then(|key| Layer::new(&key.rules, services, || None));
        Self(
            own.into_iter()
                .chain(names.into_iter().filter_map(of_group))
                .collect(),
        )
    }

    /// Whether `of` would give any rule for this key, without the cost of compiling them.
    pub fn binds(key: &crate::ClientKey, through: Option<&String>, settings: &Settings) -> bool {
        let names = key.groups.iter().flatten().chain(through);
        let mut groups = names.filter_map(|name| settings.groups.get(name));
        !key.rules.is_empty() || groups.any(|group| !group.rules.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn decide(&self, tool: ToolFacts<'_>) -> Decision {
        let mut decision = Decision::Allow;
        for layer in self.layers_for(tool.service) {
            match layer.decide(tool) {
                denial @ Decision::Deny(_) => return denial,
                ask @ Decision::Ask(_) if decision == Decision::Allow => decision = ask,
                _ => {}
            }
        }
        decision
    }

    /// `own` is the service's limit.
    pub fn most_result_chars(&self, service: &str, own: Option<usize>) -> Option<usize> {
        let limits = self
            .layers_for(service)
            .map(|layer| layer.rules.max_result_chars);
        limits.chain([own]).flatten().min()
    }

    pub fn rates<'p>(&'p self, service: &'p str) -> impl Iterator<Item = Rate<'p>> + Clone {
        self.layers_for(service).filter_map(|layer| {
            Some(Rate {
                group: layer.group.as_ref().map(|(name, _)| name.as_str()),
                per_minute: layer.rules.calls_per_minute?,
            })
        })
    }

    fn layers_for<'p>(&'p self, service: &'p str) -> impl Iterator<Item = &'p Layer> + Clone {
        self.0.iter().filter(move |layer| {
            let group = layer.group.as_ref();
            group.is_none_or(|(_, members)| members.contains(service))
        })
    }
}

impl Layer {
    fn new(
        rules: &Rules,
        services: &[&str],
        group: impl FnOnce() -> Option<(String, HashSet<String>)>,
    ) -> Option<Self> {
        // A pattern whose service was misspelt or renamed could be meant for any.
        let widened = |patterns: &[String]| -> Vec<String> {
            let widen = |pattern: &String| match pattern.rsplit_once('/') {
                Some((_, tool)) if names_no_service(pattern, services) => format!("*/{tool}"),
                _ => pattern.clone(),
            };
            patterns.iter().map(widen).collect()
        };
        (!rules.is_empty()).then(|| Self {
            group: group(),
            filter: ToolFilter::of_lists(rules.allow_tools.as_deref(), &widened(&rules.deny_tools)),
            ask: Patterns::new(&widened(&rules.ask_tools)).unwrap_or_else(Patterns::everything),
            rules: rules.clone(),
        })
    }

    fn decide(&self, tool: ToolFacts<'_>) -> Decision {
        let path_under = |service: &str| format!("{service}/{}", tool.name);
        let path = path_under(tool.service);
        let mut paths = vec![path.clone()];
        paths.extend(tool.former_names.iter().map(|name| path_under(name)));
        paths.extend(tool.new_name.map(|name| format!("{}/{name}", tool.service)));

        let denied = paths
            .iter()
            .find(|path| self.filter.denying_pattern(path).is_some());
        if let Some(path) = denied.or((!self.filter.allows(&path)).then_some(&path)) {
            return Decision::Deny(self.because(self.filter.why_denied(path)));
        }
        if self.rules.read_only && tool.effect != Effect::Reads {
            return Decision::Deny(self.because(Code::ToolMayWrite.into()));
        }
        if let Some(pattern) = paths.iter().find_map(|path| self.ask.first_match(path)) {
            return Decision::Ask(self.because(Code::ToolAsks.with("pattern", pattern)));
        }
        if self.rules.ask_destructive && tool.effect == Effect::Destroys {
            return Decision::Ask(self.because(Code::ToolMayDestroy.into()));
        }
        Decision::Allow
    }

    fn because(&self, cause: Message) -> Message {
        let whose: Message = match &self.group {
            Some((name, _)) => Code::RuleOfGroup.with("name", name),
            None => Code::RuleOfKey.into(),
        };
        whose.with_message("cause", cause)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::option;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{ClientKey, Group};

    fn rules() -> impl Strategy<Value = Rules> {
        let patterns = ["*", "a/*", "*/get", "b/put", "old/put", "*/p*", "a/[broken"];
        let list = || vec(select(patterns.to_vec()).prop_map(str::to_owned), 0..3);
        let lists = (option::of(list()), list(), list());
        (lists, any::<[bool; 2]>(), option::of(1..9_usize)).prop_map(|(lists, switches, most)| {
            Rules {
                allow_tools: lists.0,
                deny_tools: lists.1,
                ask_tools: lists.2,
                ask_destructive: switches[0],
                read_only: switches[1],
                calls_per_minute: None,
                max_result_chars: most,
            }
        })
    }

    /// The first rules are the key's, and each of the others a group's.
    fn policy(all: &[Rules]) -> Policy {
        let mut settings = Settings::default();
        for (number, rules) in all.iter().enumerate().skip(1) {
            let group = Group {
                services: vec!["a".into(), "b".into()],
                rules: rules.clone(),
                ..Group::default()
            };
            settings.groups.insert(number.to_string(), group);
        }
        let key = ClientKey {
            groups: Some(settings.groups.keys().cloned().collect()),
            rules: all[0].clone(),
            ..ClientKey::default()
        };
        settings.keys.insert("k".into(), key);
        Policy::of(Some("k"), &[], &settings, &["a", "b"])
    }

    fn strictness(all: &[Rules], tool: ToolFacts<'_>) -> u8 {
        match policy(all).decide(tool) {
            Decision::Allow => 0,
            Decision::Ask(_) => 1,
            Decision::Deny(_) => 2,
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(20), ..ProptestConfig::default() })]

        #[test]
        fn no_rule_ever_widens_another(
            all in vec(rules(), 1..4),
            service in select(vec!["a", "b"]),
            name in select(vec!["get", "put"]),
            effect in select(vec![Effect::Reads, Effect::Adds, Effect::Destroys]),
        ) {
            let tool = ToolFacts { service, former_names: &[], name, new_name: None, effect };
            let together = strictness(&all, tool);
            let alone = all.chunks(1).map(|one| strictness(one, tool));
            prop_assert_eq!(Some(together), alone.max());

            // Nor does one rule of a table widen the next, or a rename or a lost hint any.
            let own = &all[0];
            for without in [
                Rules { allow_tools: None, ..own.clone() },
                Rules { deny_tools: Vec::new(), ..own.clone() },
                Rules { ask_tools: Vec::new(), ..own.clone() },
                Rules { ask_destructive: false, ..own.clone() },
                Rules { read_only: false, ..own.clone() },
            ] {
                prop_assert!(strictness(&[without], tool) <= together);
            }
            let renamed = ToolFacts { former_names: &["old".into()], ..tool };
            let unhinted = ToolFacts { effect: Effect::Destroys, ..tool };
            prop_assert!(strictness(&all, renamed).min(strictness(&all, unhinted)) >= together);

            let least = all.iter().filter_map(|rules| rules.max_result_chars).chain([5]).min();
            prop_assert_eq!(policy(&all).most_result_chars(service, Some(5)), least);
        }
    }
}
