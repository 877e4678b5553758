//! Both files at one moment: their text, and what it means.

use std::sync::OnceLock;

use model::{Code, Config, File, Problem};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::toml::{Layout, Node, Path, Step, line_number};

/// Indexed by [`File`]. `None` is a file that does not exist.
pub type Texts = [Option<String>; 2];

#[derive(Clone, Default)]
pub struct Snapshot {
    pub revision: String,
    pub config: Config,
    pub(crate) texts: Texts,
    pub(crate) values: [Value; 2],
    /// The statements of MaiBot's file that are outside `[mcp]`.
    pub(crate) outside: Vec<String>,
    /// Each file's masked text, made once: a save's result is the next one's start.
    pub(crate) masked: [OnceLock<String>; 2],
    pub(crate) fingerprints: OnceLock<Vec<String>>,
}

/// The files cannot be understood at all, so nothing that runs should change.
#[derive(Clone, Debug, PartialEq)]
pub struct Broken {
    pub revision: String,
    pub problems: Vec<Problem>,
}

impl Snapshot {
    pub fn parse(texts: Texts) -> Result<Self, Broken> {
        let revision = revision_of(&texts);
        let layouts = File::BOTH.map(|file| {
            Layout::parse(texts[file as usize].as_deref().unwrap_or_default()).map_err(|error| Problem {
                line: Some(error.line),
                ..Problem::new(file, "", Code::Syntax.with("cause", error.cause))
            })
        });
        let layouts = match layouts {
            [Ok(config), Ok(settings)] => [config, settings],
            failed => return Err(Broken { revision, problems: failed.into_iter().filter_map(Result::err).collect() }),
        };

        let values = layouts.each_ref().map(|layout| layout.root.value());
        let mut config = model::read_config(&values[0], &values[1]);
        let names: Vec<_> = config.services.iter().map(|service| service.key().to_owned()).collect();
        for problem in &mut config.problems {
            problem.line = line_of(problem, &layouts[problem.file as usize], &names);
        }
        if config.problems.iter().any(Problem::is_fatal) {
            return Err(Broken { revision, problems: config.problems });
        }
        let outside = layouts[0].statements_outside(layouts[0].root.get("mcp")).map(str::to_owned).collect();
        Ok(Self { revision, config, values, outside, texts, ..Self::default() })
    }

    /// Text alone, for showing and mending files that cannot be understood.
    pub(crate) fn unreadable(texts: Texts) -> Self {
        Self { revision: revision_of(&texts), texts, ..Self::default() }
    }

    pub fn is_readable(&self) -> bool {
        !self.values[0].is_null()
    }

    pub fn text(&self, file: File) -> &str {
        self.texts[file as usize].as_deref().unwrap_or_default()
    }

    /// The value as the file has it, unknown keys and secrets included; null if absent.
    pub fn raw(&self, file: File, path: &Path) -> &Value {
        path.get(&self.values[file as usize])
    }
}

pub fn revision_of(texts: &Texts) -> String {
    let mut hash = Sha256::new();
    for text in texts.iter().map(|text| text.as_deref().unwrap_or_default()) {
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    hex::encode(&hash.finalize()[..8])
}

/// The line of the problem's field, or of the nearest table around it.
fn line_of(problem: &Problem, layout: &Layout<'_>, names: &[String]) -> Option<usize> {
    let (base, field) = match (problem.file, problem.service) {
        (File::Config, None) => (Path::of(&["mcp"]), problem.path.as_str()),
        (File::Config, Some(index)) => (Path::of(&["mcp", "servers"]).index(index), problem.path.as_str()),
        (File::Settings, None) => (Path::default(), problem.path.as_str()),
        (File::Settings, Some(index)) => {
            (Path::of(&["services", &names[index]]), problem.path.trim_start_matches("settings."))
        }
    };
    let mut node: &Node = layout.trail(&base.0).last()?;
    for part in field.split('.') {
        let by_index = || node.child(&Step::Index(part.parse().ok()?));
        let Some(child) = node.get(part).or_else(by_index) else { break };
        node = child;
    }
    Some(line_number(layout.text, node.span.start))
}
