//! What a service offers. Definitions are kept as it sent them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::headers::{MirroredArgument, mirrored_arguments};
use crate::json::Json;
use crate::method::Method;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Tool,
    Prompt,
    Resource,
    Template,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Tool, Self::Prompt, Self::Resource, Self::Template];

    pub fn list_method(self) -> Method {
        match self {
            Self::Tool => Method::ListTools,
            Self::Prompt => Method::ListPrompts,
            Self::Resource => Method::ListResources,
            Self::Template => Method::ListTemplates,
        }
    }

    /// The key of the list in that method's result.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Tool => "tools",
            Self::Prompt => "prompts",
            Self::Resource => "resources",
            Self::Template => "resourceTemplates",
        }
    }

    /// The field that identifies an item.
    pub fn key(self) -> &'static str {
        match self {
            Self::Tool | Self::Prompt => "name",
            Self::Resource => "uri",
            Self::Template => "uriTemplate",
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Item {
    pub key: Arc<str>,
    pub definition: Json,
    pub mirrored: Vec<MirroredArgument>,
    /// The hash of the definition tells quickly whether a list has changed.
    pub hash: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Lists(pub [Vec<Arc<Item>>; 4]);

impl Lists {
    pub fn of(&self, kind: Kind) -> &[Arc<Item>] {
        &self.0[kind as usize]
    }

    pub fn of_tools(tools: Vec<Arc<Item>>) -> Self {
        Self([tools, Vec::new(), Vec::new(), Vec::new()])
    }
}

impl Item {
    /// Returns `None` for a definition that would make a strict client reject the whole list.
    pub fn read(kind: Kind, definition: &Json) -> Option<Self> {
        if kind != Kind::Tool {
            let fields = definition.object()?;
            fields.text("name")?;
            let key = fields.text(kind.key())?;
            return Some(Self::new(&key, definition.detached(), Vec::new()));
        }
        let tool: ToolShape<'_> = definition
            .parse()
            .filter(|tool: &ToolShape<'_>| !tool.name.is_empty())?;
        let definition = match tool.input_schema.r#type.as_deref() {
            Some("object") => definition.detached(),
            Some(_) => return None,
            // `{}` is common for a tool without arguments, and the TypeScript client refuses it.
            None => {
                let fields = definition.object()?;
                let schema = fields
                    .object("inputSchema")?
                    .with("type", Json::of("object"));
                fields.with("inputSchema", schema.to_json()).to_json()
            }
        };
        let mirrored = mirrored_arguments(&definition)?;
        Some(Self::new(&tool.name, definition, mirrored))
    }

    fn new(key: &str, definition: Json, mirrored: Vec<MirroredArgument>) -> Self {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&definition);
        Self {
            key: key.into(),
            definition,
            mirrored,
            hash,
        }
    }

    pub fn description(&self) -> String {
        self.definition
            .object()
            .and_then(|fields| fields.text("description"))
            .unwrap_or_default()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "decoding checks the fields' types")]
struct ToolShape<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    description: Option<String>,
    input_schema: SchemaShape,
    annotations: Option<HashMap<String, IgnoredAny>>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "decoding checks the fields' types")]
struct SchemaShape {
    r#type: Option<String>,
    properties: Option<HashMap<String, IgnoredAny>>,
    required: Option<Vec<String>>,
}
