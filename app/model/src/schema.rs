//! The `[mcp]` section, with MaiBot's keys and defaults.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Secret;
use crate::secret::{self, Place};

/// `[mcp]` without its services.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Mcp {
    pub enable: bool,
    pub client: Client,
}

impl Default for Mcp {
    fn default() -> Self {
        Self {
            enable: true,
            client: Client::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Client {
    pub client_name: String,
    pub client_version: String,
    pub roots: Roots,
    pub sampling: Sampling,
    pub elicitation: Elicitation,
}

impl Default for Client {
    fn default() -> Self {
        Self {
            client_name: "MaiBot".into(),
            client_version: "1.0.0".into(),
            roots: Roots::default(),
            sampling: Sampling {
                enable: false,
                task_name: "planner".into(),
                include_context_support: false,
                tool_support: false,
            },
            elicitation: Elicitation {
                enable: false,
                allow_form: true,
                allow_url: false,
            },
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Roots {
    pub enable: bool,
    pub items: Vec<Root>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Root {
    pub enabled: bool,
    pub uri: String,
    pub name: String,
}

impl Default for Root {
    fn default() -> Self {
        Self {
            enabled: true,
            uri: String::new(),
            name: String::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Sampling {
    pub enable: bool,
    pub task_name: String,
    pub include_context_support: bool,
    pub tool_support: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Elicitation {
    pub enable: bool,
    pub allow_form: bool,
    pub allow_url: bool,
}

/// One `[[mcp.servers]]` entry. `T` is the type of the texts that may hold a credential: a stored
/// `Service<Secret>` cannot be serialised until it is masked or revealed into a `Service<String>`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Service<T> {
    pub name: String,
    pub enabled: bool,
    pub transport: Transport,
    pub command: T,
    pub args: Vec<T>,
    pub env: IndexMap<String, T>,
    pub url: T,
    pub headers: IndexMap<String, T>,
    pub http_timeout_seconds: f64,
    pub read_timeout_seconds: f64,
    pub authorization: Authorization<T>,
}

impl<T: Default> Default for Service<T> {
    fn default() -> Self {
        Self {
            name: String::new(),
            enabled: true,
            transport: Transport::Stdio,
            command: T::default(),
            args: Vec::new(),
            env: IndexMap::new(),
            url: T::default(),
            headers: IndexMap::new(),
            http_timeout_seconds: 30.0,
            read_timeout_seconds: 300.0,
            authorization: Authorization::default(),
        }
    }
}

impl<T> Service<T> {
    /// Returns each text that may hold a credential with its field, such as `args.2`, in the order of `map_texts`.
    pub fn texts(&self) -> Vec<(String, &T)> {
        let mut texts = Vec::new();
        for (table, values) in [("env", &self.env), ("headers", &self.headers)] {
            texts.extend(
                values
                    .iter()
                    .map(|(name, value)| (format!("{table}.{name}"), value)),
            );
        }
        texts.push(("command".to_owned(), &self.command));
        let args = self.args.iter().enumerate();
        texts.extend(args.map(|(index, word)| (format!("args.{index}"), word)));
        texts.push(("url".to_owned(), &self.url));
        let token = &self.authorization.bearer_token;
        texts.push(("authorization.bearer_token".to_owned(), token));
        texts
    }

    /// The name as MaiBot compares it, and as the settings file and the API know it.
    pub fn key(&self) -> &str {
        self.name.trim()
    }
}

impl Service<Secret> {
    /// A copy in which each secret part is what `hide` makes of it.
    pub fn hidden(&self, hide: &mut dyn FnMut(&str) -> String) -> Service<String> {
        self.map_texts(&mut |text, place| secret::hide(text, place, hide))
    }

    pub fn revealed(&self) -> Service<String> {
        self.map_texts(&mut |text, _| text.to_owned())
    }

    /// Every secret part, for masks to be resolved against and logs to be cleaned of.
    pub fn secrets(&self) -> Vec<Secret> {
        let mut found = Vec::new();
        self.hidden(&mut |secret| {
            found.push(secret.to_owned().into());
            String::new()
        });
        found
    }

    /// Rewrites each text that may hold a credential.
    pub fn map_texts<U>(&self, map: &mut dyn FnMut(&str, Place<'_>) -> U) -> Service<U> {
        let mut values = |table: &IndexMap<String, Secret>| {
            table
                .iter()
                .map(|(name, value)| (name.clone(), map(value.expose(), Place::Value)))
                .collect()
        };
        let env = values(&self.env);
        let headers = values(&self.headers);
        let words = self.args.iter().map(Secret::expose);
        let previous_words = std::iter::once("").chain(words.clone());
        let args = words.zip(previous_words);
        Service {
            name: self.name.clone(),
            enabled: self.enabled,
            transport: self.transport,
            command: map(self.command.expose(), Place::Argument { previous: "" }),
            args: args
                .map(|(word, previous)| map(word, Place::Argument { previous }))
                .collect(),
            env,
            url: map(self.url.expose(), Place::Url),
            headers,
            http_timeout_seconds: self.http_timeout_seconds,
            read_timeout_seconds: self.read_timeout_seconds,
            authorization: Authorization {
                mode: self.authorization.mode,
                bearer_token: map(self.authorization.bearer_token.expose(), Place::Value),
            },
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Authorization<T> {
    pub mode: AuthMode,
    pub bearer_token: T,
}

/// An enum that files spell as one word.
pub trait Choice: Copy + PartialEq + 'static {
    const ALL: &'static [Self];

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|choice| choice.word() == word)
    }
}

/// Defines a [`Choice`] whose first variant is its default.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $first:ident = $first_word:literal $(, $variant:ident = $word:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        #[serde(rename_all = "snake_case")]
        pub enum $name {
            #[default]
            $first,
            $($variant,)*
        }

        impl $crate::Choice for $name {
            const ALL: &'static [Self] = &[Self::$first $(, Self::$variant)*];

            fn word(self) -> &'static str {
                match self {
                    Self::$first => $first_word,
                    $(Self::$variant => $word,)*
                }
            }
        }
    };
}
pub(crate) use choice;

/// Gives each type the derives that a body of the API needs.
macro_rules! bodies {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        $item
    )*};
}
pub(crate) use bodies;

choice!(Transport { Stdio = "stdio", StreamableHttp = "streamable_http", Sse = "sse" });
choice!(AuthMode { None = "none", Bearer = "bearer" });
