//! Both files at one moment: their text, and what is in effect.
//!
//! A file that cannot be understood counts as it last could be, while the other file stays live.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use model::api::Failure;
use model::{Code, Config, File, Problem};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::by_file::ByFile;
use crate::locate::line_of;
use crate::source::Source;
use crate::toml::{Layout, Path};

/// MaiBot's file, then the settings, as the history stores them. `None` is a file that does not exist.
pub type Texts = [Option<String>; 2];

#[derive(Clone, Default)]
pub struct Snapshot {
    /// Stands for the two texts, understood or not.
    pub revision: String,
    pub config: Config,
    pub(crate) sources: ByFile<Arc<Source>>,
    pub(crate) fingerprints: OnceLock<Vec<String>>,
    /// The services that there were when the settings were last understood.
    settled_names: HashSet<String>,
}

/// Why one of the files, or both, cannot be understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Broken {
    pub revision: String,
    pub problems: Vec<Problem>,
}

impl From<Broken> for Failure {
    fn from(broken: Broken) -> Self {
        Self::new(409, Code::FileBroken).with(broken.problems)
    }
}

impl Snapshot {
    /// With no earlier version to fall back on.
    pub fn of(texts: Texts) -> Self {
        Self::default().with_texts(texts)
    }

    pub fn broken(&self) -> Option<Broken> {
        let problems = [
            &self.sources.config.faults[..],
            &self.sources.settings.faults[..],
        ]
        .concat();
        (!problems.is_empty()).then(|| Broken {
            revision: self.revision.clone(),
            problems,
        })
    }

    pub fn is_sound(&self) -> bool {
        self.sources.config.is_sound() && self.sources.settings.is_sound()
    }

    /// Whether the file is shown and edited whole. Only in a sound file can `[mcp]` be told from the rest.
    pub fn is_edited_whole(&self, file: File) -> bool {
        let source = &self.sources[file];
        file == File::Settings || !source.is_sound() || source.is_blank()
    }

    pub fn text(&self, file: File) -> &str {
        self.sources[file].text()
    }

    /// The value as the file has it, unknown keys and secrets included; null if absent.
    pub fn raw(&self, file: File, path: &Path) -> &Value {
        path.get(&self.sources[file].value)
    }

    pub(crate) fn texts(&self) -> Texts {
        File::BOTH.map(|file| self.sources[file].text.clone())
    }

    /// Refuses if this file cannot be understood.
    pub(crate) fn require_sound(&self, file: File) -> Result<(), Failure> {
        match self.broken() {
            Some(broken) if !self.sources[file].is_sound() => Err(broken.into()),
            _ => Ok(()),
        }
    }

    /// What the files say, without the precautions that `config` takes while one is broken.
    pub(crate) fn declared(&self) -> Cow<'_, Config> {
        if self.is_sound() {
            return Cow::Borrowed(&self.config);
        }
        Cow::Owned(model::read_config(
            &self.sources.config.value,
            &self.sources.settings.value,
        ))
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

    pub(crate) fn with_texts(&self, [config, settings]: Texts) -> Self {
        let mut texts = ByFile { config, settings };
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

    pub(crate) fn with_sources(&self, sources: ByFile<Arc<Source>>) -> Self {
        let mut config = model::read_config(&sources.config.value, &sources.settings.value);
        for file in File::BOTH
            .into_iter()
            .filter(|&file| sources[file].is_sound())
        {
            add_lines(&mut config, file, sources[file].text());
        }
        let settled_names = match sources.settings.is_sound() {
            true => config
                .services
                .iter()
                .map(|service| service.key().to_owned())
                .collect(),
            false => self.settled_names.clone(),
        };
        let revision = revision_of(&sources);
        let mut next = Self {
            revision,
            config,
            sources,
            settled_names,
            fingerprints: OnceLock::new(),
        };
        next.fail_closed();
        next
    }

    /// Nothing may be exposed, or thrown away, for lack of what a broken file says.
    fn fail_closed(&mut self) {
        let Config {
            services,
            settings,
            problems,
            ..
        } = &mut self.config;
        if !self.sources.config.was_ever_understood() {
            // With no services known, every filter would pass for an orphan.
            settings.services.clear();
            settings.unreadable = true;
        }
        if !self.sources.settings.was_ever_understood() {
            settings.unreadable = true;
            return;
        }
        for (index, service) in services.iter().enumerate() {
            // A new service's filter or folder may be in the very edit that broke the settings.
            if service.enabled && !self.settled_names.contains(service.key()) {
                problems.push(
                    Problem::new(File::Settings, "", Code::WaitsForSettings).of_service(index),
                );
            }
        }
    }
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
    for text in File::BOTH.map(|file| sources[file].text()) {
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    hex::encode(&hash.finalize()[..8])
}
