//! One file at one moment: its text, and whether it can be understood.

use std::sync::OnceLock;

use model::{Code, File, Problem};
use serde_json::Value;

use crate::locate::line_of;
use crate::revocation::apply_revocations;
use crate::toml::{BOM, Layout};

#[derive(Default)]
pub struct Source {
    pub condition: Condition,
    /// `None` if the file does not exist, or cannot be read.
    pub text: Option<String>,
    /// What the file said when it was last understood. Null if it never was.
    pub value: Value,
    /// `value` has unknown keys, since there was no better version. Reading it shuts what they may be about.
    pub is_provisional: bool,
    /// Why it cannot be understood now, by line.
    pub faults: Vec<Problem>,
    /// The statements of MaiBot's file that are outside `[mcp]`.
    pub outside: Vec<String>,
    /// Our part with masks. It is made once, since a save's result is the next one's start.
    pub masked: OnceLock<crate::hider::MaskedFile>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Condition {
    #[default]
    NotRead,
    Sound,
    /// It does not parse, or has a value that too much depends on to guess it.
    Broken,
    /// It is gone or empty, and that is not believed.
    Vanished,
    /// It is not text to us, so the history cannot keep it and no save may replace it.
    Unreadable,
}

impl Source {
    /// The same file, now with this text.
    pub fn followed_by(&self, file: File, text: Option<String>) -> Self {
        match understand(file, text.as_deref().unwrap_or_default()) {
            Ok(sound) => Self { text, ..sound },
            Err((faults, parsed)) => {
                let mut broken = self.not_understood(Condition::Broken, text, faults);
                if file == File::Settings && !parsed.is_null() {
                    broken.take_what_is_safe(parsed);
                }
                broken
            }
        }
    }

    /// `settings` parse, but cannot be understood.
    fn take_what_is_safe(&mut self, settings: Value) {
        let has_good_version = self.was_ever_understood() && !self.is_provisional;
        if !has_good_version && self.faults.iter().all(Problem::is_unknown_key) {
            self.value = settings;
            self.is_provisional = true;
        } else {
            apply_revocations(&mut self.value, &settings);
        }
    }

    pub fn vanished(&self, file: File, text: Option<String>) -> Self {
        self.not_understood(
            Condition::Vanished,
            text,
            vec![Problem::new(file, "", Code::FileVanished)],
        )
    }

    pub fn unreadable(&self, problem: Problem) -> Self {
        self.not_understood(Condition::Unreadable, None, vec![problem])
    }

    /// Whether reading this text would give just this again.
    pub fn is_read_from(&self, text: Option<&str>) -> bool {
        matches!(self.condition, Condition::Sound | Condition::Broken)
            && self.text.as_deref() == text
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn is_sound(&self) -> bool {
        self.faults.is_empty()
    }

    pub fn is_blank(&self) -> bool {
        is_blank(self.text())
    }

    pub fn was_ever_understood(&self) -> bool {
        !self.value.is_null()
    }

    /// Whether MaiBot's file had anything but `[mcp]` when it was last understood.
    pub fn has_other_sections(&self) -> bool {
        has_other_sections(&self.value)
    }

    fn not_understood(
        &self,
        condition: Condition,
        text: Option<String>,
        faults: Vec<Problem>,
    ) -> Self {
        Self {
            condition,
            text,
            faults,
            value: self.value.clone(),
            is_provisional: self.is_provisional,
            ..Self::default()
        }
    }
}

pub fn is_blank(text: &str) -> bool {
    text.trim_start_matches(BOM).trim().is_empty()
}

pub fn has_other_sections(config: &Value) -> bool {
    config
        .as_object()
        .is_some_and(|tables| tables.keys().any(|name| name != "mcp"))
}

/// The line of the first reason why this text cannot be understood. `None` if it can be.
pub fn first_fault_line(file: File, text: &str) -> Option<usize> {
    let (faults, _) = understand(file, text).err()?;
    Some(faults.first().and_then(|fault| fault.line).unwrap_or(1))
}

/// Each file is judged alone, so that one can be used and mended while the other is broken. A failure has the
/// faults, and what the text says if it parses.
fn understand(file: File, text: &str) -> Result<Source, (Vec<Problem>, Value)> {
    let layout = Layout::parse(text).map_err(|error| {
        let problem = Problem::new(file, "", Code::Syntax.with("cause", error.cause));
        let line = Some(error.line);
        (vec![Problem { line, ..problem }], Value::Null)
    })?;
    let value = layout.root.value();
    let alone = match file {
        File::Config => model::read_config(&value, &Value::Null),
        File::Services => model::read_routed(&Value::Null, &value, &Value::Null),
        File::Settings => model::read_config(&Value::Null, &value),
    };
    let fatal = alone.problems.iter().filter(|problem| problem.is_fatal());
    let located = |problem: &Problem| Problem {
        line: line_of(problem, &alone, file, &layout),
        ..problem.clone()
    };
    let mut faults: Vec<_> = fatal.map(located).collect();
    if !faults.is_empty() {
        faults.sort_by_key(|fault| fault.line);
        return Err((faults, value));
    }
    let outside = match file {
        File::Config => layout
            .statements_outside(layout.root.get("mcp"))
            .map(str::to_owned)
            .collect(),
        File::Services | File::Settings => Vec::new(),
    };
    Ok(Source {
        condition: Condition::Sound,
        value,
        outside,
        ..Source::default()
    })
}
