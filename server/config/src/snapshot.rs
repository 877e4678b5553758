//! The files at one moment: their text, and what is in effect.
//!
//! A file that cannot be understood counts as it last could be, while the others stay live.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use model::{Code, Config, File, Problem, REVISION_HEADER};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::by_file::ByFile;
use crate::error::{Broken, Error};
use crate::locate::line_of;
use crate::part::own_ranges;
use crate::source::{Condition, Source};
use crate::stamp::BLANK_STAMP;
use crate::toml::{Layout, Path};

/// The text of each file. `None` is a file that does not exist.
pub type Texts = ByFile<Option<String>>;

#[derive(Clone, Default)]
pub struct Snapshot {
    /// A hash of the texts, whether they are understood or not.
    pub revision: String,
    pub config: Config,
    pub(crate) sources: ByFile<Arc<Source>>,
    pub(crate) fingerprints: OnceLock<Vec<String>>,
    /// Why any file cannot be understood, MaiBot's first.
    faults: Vec<Problem>,
    /// The services that there were when the settings were last understood.
    settled_names: HashSet<String>,
}

impl Snapshot {
    /// Reads texts that have no earlier version to fall back on.
    pub fn of(texts: Texts) -> Self {
        Self::default().with_texts(texts)
    }

    pub fn broken(&self) -> Option<Broken> {
        if self.is_sound() {
            return None;
        }
        Some(Broken {
            problems: self.faults.clone(),
        })
    }

    /// What is wrong now: why a file cannot be understood, or else the problems of what the files say.
    pub fn problems(&self) -> &[Problem] {
        if self.is_sound() {
            &self.config.problems
        } else {
            &self.faults
        }
    }

    pub fn is_sound(&self) -> bool {
        self.faults.is_empty()
    }

    /// Whether the file is shown and edited whole. Only in a sound file can `[mcp]` be told from the rest.
    pub fn is_edited_whole(&self, file: File) -> bool {
        let source = &self.sources[file];
        file != File::Config || !source.is_sound() || source.is_blank()
    }

    pub fn text(&self, file: File) -> &str {
        self.sources[file].text()
    }

    /// The value as the file has it, unknown keys and secrets included; null if absent.
    pub fn raw(&self, file: File, path: &Path) -> &Value {
        path.get(&self.sources[file].value)
    }

    pub(crate) fn texts(&self) -> Texts {
        ByFile::new(|file| self.sources[file].text.clone())
    }

    /// The part of a file that is ours: all of the settings, and `[mcp]` of MaiBot's.
    pub(crate) fn own_text(&self, file: File) -> String {
        let text = self.text(file);
        let ranges = own_ranges(file, text);
        let parts: Vec<_> = ranges.into_iter().map(|range| &text[range]).collect();
        parts.join("\n")
    }

    /// Refuses if a revision is expected, and the files are at another.
    pub fn require_revision(&self, expected: Option<&str>) -> Result<(), Error> {
        match expected {
            Some(expected) if expected != self.revision => Err(Error::Stale),
            _ => Ok(()),
        }
    }

    /// The files whose text is different in `next`.
    pub(crate) fn files_changed_in(&self, next: &Self) -> Vec<File> {
        let mut files = File::ALL.to_vec();
        files.retain(|&file| self.text(file) != next.text(file));
        files
    }

    /// Refuses if this file cannot be understood.
    pub(crate) fn require_sound(&self, file: File) -> Result<(), Broken> {
        match self.broken() {
            Some(broken) if !self.sources[file].is_sound() => Err(broken),
            _ => Ok(()),
        }
    }

    /// What the files say, without the precautions that `config` takes while one is broken.
    pub(crate) fn declared(&self) -> Cow<'_, Config> {
        if self.is_sound() {
            return Cow::Borrowed(&self.config);
        }
        let values = ByFile::new(|file| &self.sources[file].value);
        Cow::Owned(read(&values, is_routed(&self.sources)))
    }

    pub fn is_routed(&self) -> bool {
        self.config.routing.is_some()
    }

    /// The next version, in which one file has this text. An empty text creates no file.
    pub(crate) fn with_text(&self, file: File, text: String) -> Self {
        if self.text(file) == text {
            return self.clone();
        }
        let mut sources = self.sources.clone();
        sources[file] = Arc::new(sources[file].followed_by(file, Some(text)));
        self.with_sources(sources)
    }

    pub(crate) fn with_texts(&self, mut texts: Texts) -> Self {
        self.with_sources(ByFile::new(|file| {
            let source = &self.sources[file];
            let is_same = !self.revision.is_empty() && source.text == texts[file];
            if is_same {
                source.clone()
            } else {
                Arc::new(source.followed_by(file, texts[file].take()))
            }
        }))
    }

    pub(crate) fn with_sources(&self, mut sources: ByFile<Arc<Source>>) -> Self {
        // The console's entry shows that there were services, even to one who never saw their file.
        if !is_routed(&sources) && has_stamped_entry(&sources.config.value) {
            let lost = sources
                .services
                .vanished(File::Services, sources.services.text.clone());
            sources.services = Arc::new(lost);
        }
        let mut config = read(
            &ByFile::new(|file| &sources[file].value),
            is_routed(&sources),
        );
        let mut faults = Vec::new();
        for file in File::ALL {
            let source = &sources[file];
            if source.is_sound() {
                add_lines(&mut config, file, source.text());
            }
            faults.extend_from_slice(&source.faults);
        }
        let settled_names = if sources.settings.is_sound() || sources.settings.is_provisional {
            let names = config
                .services
                .iter()
                .map(|service| service.key().to_owned());
            names.collect()
        } else {
            self.settled_names.clone()
        };
        let revision = revision_of(&sources);
        let mut next = Self {
            revision,
            config,
            sources,
            faults,
            settled_names,
            fingerprints: OnceLock::new(),
        };
        next.fail_closed();
        next
    }

    /// Nothing may be exposed, or thrown away, for lack of what a broken file says.
    fn fail_closed(&mut self) {
        let services_file = self.config.services_file();
        let Config {
            services,
            settings,
            problems,
            ..
        } = &mut self.config;
        if !self.sources[services_file].was_ever_understood() {
            // With no services known, every filter would pass for an orphan.
            settings.services.clear();
            settings.unreadable = true;
        }
        let source = &self.sources.settings;
        settings.unreadable |= !source.was_ever_understood();
        // With no good version to go by, a sandbox in the file could be meant for any local service.
        let may_have_sandbox = settings.unreadable
            && (source.text().contains("sandbox") || source.condition == Condition::Unreadable);
        for (index, service) in services.iter().enumerate() {
            // A new service's filter or folder may be in the very edit that broke the settings.
            let is_new =
                source.was_ever_understood() && !self.settled_names.contains(service.key());
            let may_be_confined = may_have_sandbox && service.transport == model::Transport::Stdio;
            if service.enabled && (is_new || may_be_confined) {
                let problem = Problem::new(File::Settings, "", Code::WaitsForSettings);
                problems.push(problem.of_service(index));
            }
        }
    }
}

pub fn read(values: &ByFile<&Value>, is_routed: bool) -> Config {
    if is_routed {
        model::read_routed(values.config, values.services, values.settings)
    } else {
        model::read_config(values.config, values.settings)
    }
}

/// MaiBot is routed while there is a file of services, even one that cannot be understood.
fn is_routed(sources: &ByFile<Arc<Source>>) -> bool {
    let services = &sources.services;
    match services.condition {
        Condition::Vanished => true,
        // Every file counts as unreadable while the journal cannot be locked.
        Condition::Unreadable if sources.config.condition == Condition::Unreadable => {
            services.value.get("mcp").is_some()
        }
        Condition::Unreadable => true,
        _ => !services.is_blank(),
    }
}

fn has_stamped_entry(config: &Value) -> bool {
    let mut entries = config["mcp"]["servers"].as_array().into_iter().flatten();
    entries.any(|entry| entry["headers"][REVISION_HEADER] == BLANK_STAMP)
}

fn add_lines(config: &mut Config, file: File, text: &str) {
    if !config.problems.iter().any(|problem| problem.file == file) {
        return;
    }
    let Ok(layout) = Layout::parse(text) else {
        return;
    };
    let mut problems = std::mem::take(&mut config.problems);
    for problem in problems.iter_mut().filter(|problem| problem.file == file) {
        problem.line = line_of(problem, config, file, &layout);
    }
    config.problems = problems;
}

fn revision_of(sources: &ByFile<Arc<Source>>) -> String {
    let mut hash = Sha256::new();
    // The stored versions of earlier releases are named by a hash of two texts.
    let services = Some(sources.services.text()).filter(|text| !text.is_empty());
    let texts = [sources.config.text(), sources.settings.text()];
    for text in texts.into_iter().chain(services) {
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    hex::encode(&hash.finalize()[..8])
}
