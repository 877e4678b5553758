//! `allow_tools` and `deny_tools`.

use globset::{Glob, GlobSet};

use crate::{Code, Message, ServiceSettings};

#[derive(Clone)]
pub struct ToolFilter {
    allow: Option<GlobSet>,
    deny: GlobSet,
}

impl ToolFilter {
    /// Patterns that cannot be compiled allow nothing.
    pub fn new(settings: &ServiceSettings) -> Self {
        let allow = settings.allow_tools.as_deref().map(|patterns| compile(patterns).unwrap_or_default());
        match compile(&settings.deny_tools) {
            Some(deny) => Self { allow, deny },
            None => Self { allow: Some(GlobSet::empty()), deny: GlobSet::empty() },
        }
    }

    pub fn allows(&self, tool: &str) -> bool {
        self.in_allow_list(tool) && (self.deny.is_empty() || !self.deny.is_match(tool))
    }

    fn in_allow_list(&self, tool: &str) -> bool {
        self.allow.as_ref().is_none_or(|allow| allow.is_match(tool))
    }
}

impl ServiceSettings {
    /// Changes the filter for these tools and for no other, present or future. A pattern that denies one of them
    /// is not taken apart, since that would let new tools through.
    pub fn switch_tools(&mut self, tools: &[String], on: bool) -> Result<(), Message> {
        let literals: Vec<_> = tools.iter().map(|tool| globset::escape(tool).replace('\\', "[\\]")).collect();
        let list = if on { Some(&mut self.deny_tools) } else { self.allow_tools.as_mut() };
        list.into_iter().for_each(|list| list.retain(|pattern| !literals.contains(pattern)));

        let filter = ToolFilter::new(self);
        for (tool, literal) in tools.iter().zip(literals).filter(|(tool, _)| filter.allows(tool) != on) {
            match (on, filter.deny.matches(tool).first()) {
                (true, Some(&pattern)) => {
                    return Err(Code::DeniedByPattern.with("name", tool).with("pattern", &self.deny_tools[pattern]));
                }
                (true, None) => self.allow_tools.get_or_insert_default().push(literal),
                (false, _) => self.deny_tools.push(literal),
            }
        }
        Ok(())
    }
}

fn compile(patterns: &[String]) -> Option<GlobSet> {
    GlobSet::new(patterns.iter().map(|pattern| Glob::new(pattern).ok()).collect::<Option<Vec<_>>>()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(allow: Option<&[&str]>, deny: &[&str]) -> ServiceSettings {
        let owned = |patterns: &[&str]| patterns.iter().map(|&pattern| pattern.to_owned()).collect();
        ServiceSettings { allow_tools: allow.map(owned), deny_tools: owned(deny), ..ServiceSettings::default() }
    }

    #[test]
    fn fails_closed_and_deny_wins() {
        let allows = |allow, deny, tool| ToolFilter::new(&settings(allow, deny)).allows(tool);
        assert!(allows(None, &[], "a") && allows(Some(&["get_*"]), &["get_secret*"], "get_a/b"));
        assert!(!allows(Some(&[]), &[], "a") && !allows(Some(&["get_*"]), &["get_secret*"], "get_secret"));
        assert!(!allows(None, &["[broken"], "a"));
    }

    #[test]
    fn a_switch_changes_only_its_own_tool() {
        for tool in ["a", "a*", "a[1]", "a{b,c}", "a\\b"] {
            let mut own = settings(None, &[]);
            own.switch_tools(&[tool.into()], false).unwrap();
            assert!(!ToolFilter::new(&own).allows(tool) && ToolFilter::new(&own).allows("ab"), "{tool}");
            own.switch_tools(&[tool.into()], true).unwrap();
            assert_eq!(own, settings(None, &[]));
        }
        let mut own = settings(Some(&["a"]), &["d*"]);
        own.switch_tools(&["b".into()], true).unwrap();
        own.switch_tools(&["a".into()], false).unwrap();
        assert_eq!(own, settings(Some(&["b"]), &["d*"]));
        assert_eq!(own.switch_tools(&["drop".into()], true).unwrap_err().code, Code::DeniedByPattern);
    }
}
