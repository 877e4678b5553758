//! `allow_tools` and `deny_tools`.

use globset::{Glob, GlobSet};

use crate::{Code, Message, ServiceSettings};

#[derive(Clone)]
pub struct ToolFilter {
    allow: Option<Patterns>,
    deny: Patterns,
}

#[derive(Clone, Default)]
pub(crate) struct Patterns {
    compiled: GlobSet,
    written: Vec<String>,
}

impl Patterns {
    pub fn new(written: &[String]) -> Option<Self> {
        let globs: Result<Vec<_>, _> = written.iter().map(|pattern| Glob::new(pattern)).collect();
        Some(Self {
            compiled: GlobSet::new(globs.ok()?).ok()?,
            written: written.to_vec(),
        })
    }

    pub fn everything() -> Self {
        Self::new(&["*".into()]).expect("the pattern is fixed")
    }

    pub fn first_match(&self, name: &str) -> Option<&str> {
        let position = *self.compiled.matches(name).first()?;
        Some(&self.written[position])
    }

    fn is_match(&self, name: &str) -> bool {
        !self.compiled.is_empty() && self.compiled.is_match(name)
    }
}

impl ToolFilter {
    pub fn new(settings: &ServiceSettings) -> Self {
        Self::of_lists(settings.allow_tools.as_deref(), &settings.deny_tools)
    }

    /// Patterns that cannot be compiled allow nothing.
    pub(crate) fn of_lists(allow: Option<&[String]>, deny: &[String]) -> Self {
        let closed = || Self {
            allow: Some(Patterns::default()),
            deny: Patterns::default(),
        };
        Self::compile(allow, deny).unwrap_or_else(closed)
    }

    pub fn allows(&self, tool: &str) -> bool {
        self.allow.as_ref().is_none_or(|allow| allow.is_match(tool)) && !self.deny.is_match(tool)
    }

    /// Which list stops a tool that is not allowed.
    pub fn why_denied(&self, tool: &str) -> Message {
        match self.denying_pattern(tool) {
            Some(pattern) => Code::ToolDenied.with("pattern", pattern),
            None => Code::ToolNotAllowed.into(),
        }
    }

    pub(crate) fn denying_pattern(&self, tool: &str) -> Option<&str> {
        self.deny.first_match(tool)
    }

    fn compile(allow: Option<&[String]>, deny: &[String]) -> Option<Self> {
        let allow = match allow {
            Some(patterns) => Some(Patterns::new(patterns)?),
            None => None,
        };
        Some(Self {
            allow,
            deny: Patterns::new(deny)?,
        })
    }
}

/// Whether a rule's `service/tool` spells out a service that is none of these.
pub fn names_no_service(pattern: &str, services: &[&str]) -> bool {
    let is_literal = |part: &str| !part.contains(['*', '?', '[', '{']);
    let Some((service, _)) = pattern
        .rsplit_once('/')
        .filter(|(service, _)| is_literal(service))
    else {
        return false;
    };
    // A tool's name may have a slash too.
    let is_its = |name: &&str| {
        service
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    !services.iter().any(is_its)
}

/// Returns a pattern that matches this name alone.
pub fn literal_pattern(name: &str) -> String {
    globset::escape(name).replace('\\', "[\\]")
}

impl ServiceSettings {
    /// Allows or denies every tool, present or future. Denying keeps `deny_tools`, which then still guards against
    /// allowing one of its tools by mistake.
    pub fn switch_all_tools(&mut self, on: bool) {
        if on {
            self.allow_tools = None;
            self.deny_tools.clear();
        } else {
            self.allow_tools = Some(Vec::new());
        }
    }

    /// Changes the filter for these tools and for no other, present or future. A pattern that denies one of them
    /// is not taken apart, since that would let new tools through.
    pub fn switch_tools(&mut self, tools: &[String], on: bool) -> Result<(), Message> {
        let literals: Vec<_> = tools.iter().map(|tool| literal_pattern(tool)).collect();
        let opposite_list = if on {
            Some(&mut self.deny_tools)
        } else {
            self.allow_tools.as_mut()
        };
        if let Some(list) = opposite_list {
            list.retain(|pattern| !literals.contains(pattern));
        }

        let filter = ToolFilter::compile(self.allow_tools.as_deref(), &self.deny_tools)
            .ok_or(Code::FilterBroken)?;
        for (tool, literal) in tools.iter().zip(literals) {
            if filter.allows(tool) == on {
                continue;
            }
            if !on {
                self.deny_tools.push(literal);
            } else if let Some(pattern) = filter.denying_pattern(tool) {
                return Err(Code::DeniedByPattern
                    .with("name", tool)
                    .with("pattern", pattern));
            } else {
                self.allow_tools.get_or_insert_default().push(literal);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(allow: Option<&[&str]>, deny: &[&str]) -> ServiceSettings {
        let owned =
            |patterns: &[&str]| patterns.iter().map(|&pattern| pattern.to_owned()).collect();
        ServiceSettings {
            allow_tools: allow.map(owned),
            deny_tools: owned(deny),
            ..ServiceSettings::default()
        }
    }

    #[test]
    fn fails_closed_and_deny_wins() {
        let allows = |allow, deny, tool| ToolFilter::new(&settings(allow, deny)).allows(tool);
        assert!(allows(None, &[], "a") && allows(Some(&["get_*"]), &["get_secret*"], "get_a/b"));
        assert!(
            !allows(Some(&[]), &[], "a")
                && !allows(Some(&["get_*"]), &["get_secret*"], "get_secret")
        );
        assert!(!allows(None, &["[broken"], "a"));
    }

    #[test]
    fn denying_all_covers_future_tools_and_allowing_all_undoes_it() {
        let mut own = settings(Some(&["get_*"]), &["drop_*"]);
        own.switch_all_tools(false);
        own.switch_tools(&["put".into()], true).unwrap();
        let filter = ToolFilter::new(&own);
        assert!(filter.allows("put"));
        assert!(!filter.allows("get_later"));
        assert_eq!(filter.why_denied("get_later"), Code::ToolNotAllowed.into());
        assert_eq!(
            filter.why_denied("drop_it"),
            Code::ToolDenied.with("pattern", "drop_*")
        );
        own.switch_all_tools(true);
        assert_eq!(own, settings(None, &[]));
    }

    #[test]
    fn a_switch_that_a_broken_pattern_would_defeat_is_refused() {
        for on in [true, false] {
            let refused = settings(None, &["[broken"]).switch_tools(&["a".into()], on);
            assert_eq!(refused, Err(Code::FilterBroken.into()));
        }
    }

    #[test]
    fn a_switch_changes_only_its_own_tool() {
        for tool in ["a", "a*", "a[1]", "a{b,c}", "a\\b"] {
            let mut own = settings(None, &[]);
            own.switch_tools(&[tool.into()], false).unwrap();
            assert!(
                !ToolFilter::new(&own).allows(tool) && ToolFilter::new(&own).allows("ab"),
                "{tool}"
            );
            own.switch_tools(&[tool.into()], true).unwrap();
            assert_eq!(own, settings(None, &[]));
        }
        let mut own = settings(Some(&["a"]), &["d*"]);
        own.switch_tools(&["b".into()], true).unwrap();
        own.switch_tools(&["a".into()], false).unwrap();
        assert_eq!(own, settings(Some(&["b"]), &["d*"]));
        assert_eq!(
            own.switch_tools(&["drop".into()], true).unwrap_err().code,
            Code::DeniedByPattern
        );
    }
}
