//! What a client can do for a server: roots, sampling, elicitation, and the extensions.

use serde_json::{Value, json};

use crate::era::Era;
use crate::json::Object;
use crate::method::Method;

pub const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";
pub const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Abilities: u8 {
        const ROOTS = 1;
        const SAMPLING = 1 << 1;
        const SAMPLING_CONTEXT = 1 << 2;
        const SAMPLING_TOOLS = 1 << 3;
        const FORM = 1 << 4;
        const URL = 1 << 5;
        /// It shows the pages of MCP Apps.
        const APPS = 1 << 6;
        /// It follows the tasks of the modern era, which a server starts unasked.
        const TASKS = 1 << 7;
    }
}

impl Abilities {
    /// Reads a client's capabilities. A malformed part declares nothing, and spoils no other part.
    pub fn declared(capabilities: &Value) -> Self {
        let sampling = &capabilities["sampling"];
        let elicitation = &capabilities["elicitation"];
        let takes_urls = elicitation["url"].is_object();
        // A bare `elicitation: {}` means forms.
        let is_bare = elicitation.is_object() && !takes_urls;

        let mut declared = Self::empty();
        declared.set(Self::ROOTS, capabilities["roots"].is_object());
        declared.set(Self::SAMPLING, sampling.is_object());
        declared.set(Self::SAMPLING_CONTEXT, sampling["context"].is_object());
        declared.set(Self::SAMPLING_TOOLS, sampling["tools"].is_object());
        declared.set(Self::FORM, is_bare || elicitation["form"].is_object());
        declared.set(Self::URL, takes_urls);
        let extensions = &capabilities["extensions"];
        declared.set(Self::APPS, extensions[APPS_EXTENSION].is_object());
        declared.set(Self::TASKS, extensions[TASKS_EXTENSION].is_object());
        declared
    }

    /// Returns what answering this request takes, or `None` for a method that no client answers.
    pub fn needed_for(method: &Method, params: &Object) -> Option<Self> {
        let uses_tools = || params.get("tools").or(params.get("toolChoice")).is_some();
        match method {
            Method::ListRoots => Some(Self::ROOTS),
            Method::Sample if uses_tools() => Some(Self::SAMPLING | Self::SAMPLING_TOOLS),
            Method::Sample => Some(Self::SAMPLING),
            Method::Elicit if params.text("mode").as_deref() == Some("url") => Some(Self::URL),
            Method::Elicit => Some(Self::FORM),
            _ => None,
        }
    }

    /// Returns the capabilities that declare these abilities to a server.
    pub fn capabilities(self, era: Era) -> Value {
        let mut declared = json!({});
        if self.contains(Self::ROOTS) {
            declared["roots"] = match era {
                Era::Modern => json!({}),
                Era::Legacy => json!({"listChanged": true}),
            };
        }
        if self.contains(Self::SAMPLING) {
            declared["sampling"] = json!({});
        }
        let parts = [
            (Self::SAMPLING_CONTEXT, "sampling", "context"),
            (Self::SAMPLING_TOOLS, "sampling", "tools"),
            (Self::FORM, "elicitation", "form"),
            (Self::URL, "elicitation", "url"),
        ];
        for (ability, capability, part) in parts {
            if self.contains(ability) {
                declared[capability][part] = json!({});
            }
        }
        if self.contains(Self::APPS) {
            declared["extensions"][APPS_EXTENSION] =
                json!({"mimeTypes": ["text/html;profile=mcp-app"]});
        }
        if self.contains(Self::TASKS) && era == Era::Modern {
            declared["extensions"][TASKS_EXTENSION] = json!({});
        }
        declared
    }
}
