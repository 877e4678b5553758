//! The four things that a service lists.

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

    /// Returns the kind of thing that a request with this method names, under [`Self::key`].
    pub fn named_by(method: &Method) -> Option<Self> {
        match method {
            Method::CallTool => Some(Self::Tool),
            Method::GetPrompt => Some(Self::Prompt),
            Method::ReadResource => Some(Self::Resource),
            _ => None,
        }
    }

    /// The notification that says that this list has changed.
    pub fn change_method(self) -> Method {
        match self {
            Self::Tool => Method::ToolsChanged,
            Self::Prompt => Method::PromptsChanged,
            Self::Resource | Self::Template => Method::ResourcesChanged,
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
