//! What a service offers. Definitions are kept as it sent them, unless they need a repair.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use crate::convert::{has_modern_output, repaired};
use crate::era::Era;
use crate::headers::{MirroredArgument, mirrored_arguments};
use crate::json::{Json, Object};
use crate::kind::Kind;

#[derive(Debug, PartialEq)]
pub struct Item {
    pub key: Arc<str>,
    pub definition: Json,
    pub mirrored: Vec<MirroredArgument>,
    /// This names the page that MCP Apps shows for a tool.
    pub app_uri: Option<String>,
    /// The hash of the definition tells quickly whether a list has changed.
    pub hash: u64,
    has_modern_output: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lists {
    /// These are in the order of [`Kind::ALL`].
    pub items: [Vec<Arc<Item>>; 4],
    pub instructions: Option<Arc<str>>,
}

impl Lists {
    pub fn of(&self, kind: Kind) -> &[Arc<Item>] {
        &self.items[kind as usize]
    }

    pub fn of_tools(tools: Vec<Arc<Item>>) -> Self {
        Self::default().with(Kind::Tool, tools)
    }

    #[must_use]
    pub fn with(mut self, kind: Kind, items: Vec<Arc<Item>>) -> Self {
        self.items[kind as usize] = items;
        self
    }
}

impl Item {
    /// Returns `None` for a definition that is beyond repair, and would make a strict client reject
    /// the whole list.
    pub fn read(kind: Kind, definition: &Json) -> Option<Self> {
        let (fields, definition) = repaired(kind, definition)?;
        let key = fields.text(kind.key()).filter(|key| !key.is_empty())?;
        let mirrored = match kind {
            Kind::Tool => mirrored_arguments(&definition)?,
            _ => Vec::new(),
        };
        Some(Self {
            key: key.into(),
            hash: BuildHasherDefault::<DefaultHasher>::default().hash_one(&definition),
            definition: definition.detached(),
            mirrored,
            app_uri: app_uri(&fields),
            has_modern_output: has_modern_output(&fields),
        })
    }

    /// Returns the definition under this name, as a client of this era can take it.
    pub fn definition_for(&self, name: &str, era: Era) -> Json {
        let loses_output = self.has_modern_output && era == Era::Legacy;
        let is_renamed = name != &*self.key;
        if !loses_output && !is_renamed {
            return self.definition.clone();
        }
        let mut fields = self.definition.object().unwrap_or_default();
        if loses_output {
            fields.remove("outputSchema");
        }
        if is_renamed {
            fields.set("name", Json::of(name));
        }
        fields.to_json()
    }

    pub fn description(&self) -> String {
        self.definition
            .object()
            .and_then(|fields| fields.text("description"))
            .unwrap_or_default()
    }

    /// Whether this tool of a legacy service runs only as a task.
    pub fn requires_task(&self) -> bool {
        let support = || {
            let execution = self.definition.object()?.object("execution")?;
            execution.text("taskSupport")
        };
        self.definition.contains("taskSupport") && support().as_deref() == Some("required")
    }
}

fn app_uri(tool: &Object) -> Option<String> {
    let own = tool.object("_meta")?;
    let nested = own.object("ui").and_then(|ui| ui.text("resourceUri"));
    nested
        .or_else(|| own.text("ui/resourceUri"))
        .or_else(|| own.text("openai/outputTemplate"))
}
