//! What a service may ask of its client: roots, sampling and elicitation.

use futures::future::BoxFuture;
use model::Client;
use serde_json::{Value, json};

use crate::protocol::{Json, Object};
use crate::{Asker, Refusal};

pub const LIST_ROOTS: &str = "roots/list";
pub const SAMPLE: &str = "sampling/createMessage";
pub const ELICIT: &str = "elicitation/create";

/// Answers what no calling agent can.
pub trait Host: Send + Sync {
    fn abilities(&self) -> Abilities;

    /// The future is dropped when the answer is no longer wanted.
    fn answer(
        &self,
        asker: Asker,
        method: &str,
        params: Object,
    ) -> BoxFuture<'static, Result<Json, Refusal>>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities(u8);

impl Abilities {
    pub const NONE: Self = Self(0);
    pub const ROOTS: Self = Self(1);
    pub const SAMPLING: Self = Self(1 << 1);
    pub const SAMPLING_CONTEXT: Self = Self(1 << 2);
    pub const SAMPLING_TOOLS: Self = Self(1 << 3);
    pub const FORM: Self = Self(1 << 4);
    pub const URL: Self = Self(1 << 5);

    /// What `[mcp.client]` has switched on.
    pub fn switched_on(client: &Client) -> Self {
        let Client {
            roots,
            sampling,
            elicitation,
            ..
        } = client;
        Self::of([
            roots.enable,
            sampling.enable,
            sampling.enable && sampling.include_context_support,
            sampling.enable && sampling.tool_support,
            elicitation.enable && elicitation.allow_form,
            elicitation.enable && elicitation.allow_url,
        ])
    }

    /// What a client's capabilities declare. A bare `elicitation: {}` means forms.
    pub fn declared(capabilities: &Value) -> Self {
        let (sampling, elicitation) = (&capabilities["sampling"], &capabilities["elicitation"]);
        Self::of([
            capabilities["roots"].is_object(),
            sampling.is_object(),
            sampling["context"].is_object(),
            sampling["tools"].is_object(),
            elicitation["form"].is_object()
                || elicitation.is_object() && !elicitation["url"].is_object(),
            elicitation["url"].is_object(),
        ])
    }

    /// What answering this request takes; `None` for a method that no client answers.
    pub fn needed_for(method: &str, params: &Object) -> Option<Self> {
        match method {
            LIST_ROOTS => Some(Self::ROOTS),
            SAMPLE if params.get("tools").or(params.get("toolChoice")).is_some() => {
                Some(Self::SAMPLING | Self::SAMPLING_TOOLS)
            }
            SAMPLE => Some(Self::SAMPLING),
            ELICIT if params.text("mode").as_deref() == Some("url") => Some(Self::URL),
            ELICIT => Some(Self::FORM),
            _ => None,
        }
    }

    pub fn has(self, needed: Self) -> bool {
        self & needed == needed
    }

    pub fn capabilities(self, modern: bool) -> Value {
        let mut declared = json!({});
        if self.has(Self::ROOTS) {
            declared["roots"] = if modern {
                json!({})
            } else {
                json!({"listChanged": true})
            };
        }
        if self.has(Self::SAMPLING) {
            declared["sampling"] = json!({});
        }
        let parts = [
            (Self::SAMPLING_CONTEXT, "sampling", "context"),
            (Self::SAMPLING_TOOLS, "sampling", "tools"),
            (Self::FORM, "elicitation", "form"),
            (Self::URL, "elicitation", "url"),
        ];
        for (_, capability, part) in parts.into_iter().filter(|(ability, ..)| self.has(*ability)) {
            declared[capability][part] = json!({});
        }
        declared
    }

    fn of(switches: [bool; 6]) -> Self {
        Self(
            switches
                .into_iter()
                .enumerate()
                .map(|(bit, on)| u8::from(on) << bit)
                .sum(),
        )
    }
}

impl std::ops::BitAnd for Abilities {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::BitOr for Abilities {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
