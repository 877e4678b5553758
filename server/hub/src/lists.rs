//! What a service offers. Definitions are kept as it sent them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use model::{Code, Message};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::link::Link;
use crate::protocol::headers::{MirroredArgument, mirrored_arguments};
use crate::protocol::{ErrorCode, Json, Object};

const MOST_ITEMS: usize = 20_000;
const MOST_PAGES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Tool,
    Prompt,
    Resource,
    Template,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Tool, Self::Prompt, Self::Resource, Self::Template];

    pub fn list_method(self) -> &'static str {
        [
            "tools/list",
            "prompts/list",
            "resources/list",
            "resources/templates/list",
        ][self as usize]
    }

    /// The key of the list in that method's result.
    pub fn plural(self) -> &'static str {
        ["tools", "prompts", "resources", "resourceTemplates"][self as usize]
    }

    /// The field that identifies an item.
    pub fn key(self) -> &'static str {
        ["name", "name", "uri", "uriTemplate"][self as usize]
    }
}

#[derive(Debug, PartialEq)]
pub struct Item {
    pub key: Arc<str>,
    pub definition: Json,
    pub mirrored: Vec<MirroredArgument>,
    /// Of the definition, to tell quickly whether a list has changed.
    pub hash: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Lists(pub [Vec<Arc<Item>>; 4]);

impl Lists {
    pub fn of(&self, kind: Kind) -> &[Arc<Item>] {
        &self.0[kind as usize]
    }

    pub(crate) fn of_tools(tools: Vec<Arc<Item>>) -> Self {
        Self([tools, Vec::new(), Vec::new(), Vec::new()])
    }

    pub(crate) async fn fetch(link: &Arc<Link>, limit: Duration) -> Result<Self, Message> {
        let lists =
            futures::future::try_join_all(Kind::ALL.map(|kind| fetch(link, kind, limit))).await?;
        Ok(Self(lists.try_into().expect("one list for each kind")))
    }
}

impl Item {
    /// `None` for a definition that would make a strict client reject the whole list.
    pub fn read(kind: Kind, definition: &Json) -> Option<Self> {
        if kind != Kind::Tool {
            let fields = definition
                .object()
                .filter(|fields| fields.text("name").is_some())?;
            return Some(Self::new(
                &fields.text(kind.key())?,
                definition.detached(),
                Vec::new(),
            ));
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

async fn fetch(link: &Arc<Link>, kind: Kind, limit: Duration) -> Result<Vec<Arc<Item>>, Message> {
    let offers = &link.peer.capabilities;
    let offered = match kind {
        // Some servers declare nothing at all, and have tools.
        Kind::Tool => {
            offers.tools.is_some() || offers.prompts.is_none() && offers.resources.is_none()
        }
        Kind::Prompt => offers.prompts.is_some(),
        Kind::Resource | Kind::Template => offers.resources.is_some(),
    };
    let method = kind.list_method();
    let log = &link.inbox.log;
    let (mut items, mut keys, mut cursors) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut params = offered.then(Object::default);

    while let Some(asked) = params.take() {
        let page = match link.ask(method, &asked, limit).await {
            Ok(Ok(page)) => page.object().unwrap_or_default(),
            Ok(Err(error)) => {
                let error = error.object().unwrap_or_default();
                let cause = error.text("message").unwrap_or_default();
                if kind == Kind::Tool
                    && items.is_empty()
                    && error.parse("code") != Some(ErrorCode::METHOD_NOT_FOUND.0)
                {
                    return Err(Code::ServiceRefused
                        .with("method", method)
                        .with("cause", cause));
                }
                log.note(
                    Code::LogRequestFailed
                        .with("request", method)
                        .with("cause", cause),
                );
                break;
            }
            Err(fault) if kind == Kind::Tool => return Err(fault.reason),
            Err(fault) => {
                log.note(
                    Code::LogRequestFailed
                        .with("request", method)
                        .with_message("cause", fault.reason),
                );
                break;
            }
        };
        for definition in page
            .get(kind.plural())
            .and_then(Json::items)
            .unwrap_or_default()
        {
            match Item::read(kind, &definition) {
                Some(item) if keys.insert(item.key.clone()) => items.push(Arc::new(item)),
                Some(_) => {}
                None => log.note(
                    Code::LogMalformed
                        .with("method", method)
                        .with("definition", definition),
                ),
            }
        }
        if items.len() > MOST_ITEMS || cursors.len() >= MOST_PAGES {
            log.note(
                Code::LogListCut
                    .with("method", method)
                    .with("items", MOST_ITEMS)
                    .with("pages", MOST_PAGES),
            );
            items.truncate(MOST_ITEMS);
            break;
        }
        let cursor = page
            .text("nextCursor")
            .filter(|cursor| !cursor.is_empty() && cursors.insert(cursor.clone()));
        params = cursor.map(|cursor| Object::default().with("cursor", Json::of(&cursor)));
    }
    Ok(items)
}
