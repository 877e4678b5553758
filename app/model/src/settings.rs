//! `mcp-console.toml`: what MaiBot has no key for.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::schema::{bodies, choice};
use crate::{Alerts, Oidc, Secret};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub gateway: Gateway,
    pub discovery: Discovery,
    pub groups: IndexMap<String, Group>,
    pub catalog: CatalogSettings,
    pub mirrors: Mirrors,
    pub activity: ActivitySettings,
    pub sampling: SamplingSettings,
    pub alerts: Alerts<Secret>,
    pub oidc: Oidc<Secret>,
    /// `[oidc]` is set, and all of it was understood.
    pub offers_oidc: bool,
    /// How long a person has to answer a service's question.
    pub elicitation_timeout_seconds: Option<f64>,
    pub keys: IndexMap<String, ClientKey>,
    pub services: IndexMap<String, ServiceSettings>,
    /// The file could not be understood, so its filters are unknown and nothing may be exposed.
    pub unreadable: bool,
}

/// The names that MaiBot's manual gives for its own tools.
pub const BUILT_IN_TOOLS: [&str; 6] = [
    "reply",
    "no_action",
    "stop",
    "create_table",
    "list_tables",
    "view_table",
];

/// The tools that MaiBot 1.2 has besides those.
pub const NEWER_BUILT_IN_TOOLS: [&str; 9] = [
    "wait",
    "tool_search",
    "send_image",
    "send_emoji",
    "switch_chat",
    "fetch_history",
    "query_memory",
    "query_person_profile",
    "view_forward_message",
];

choice!(ToolNames { Auto = "auto", Original = "original", Prefixed = "prefixed" });

choice!(
    /// Who gets a connection of their own to a service.
    Instances { Key = "key", Shared = "shared", Session = "session", Project = "project" }
);

bodies! {
    pub struct Gateway {
        pub tool_names: ToolNames,
        /// Names that the agent's plugins already use.
        pub reserved_tools: Vec<String>,
        /// `/mcp` without a key; only honoured while the console is on loopback alone.
        pub allow_anonymous: bool,
        /// A project's folder must lie inside one of these.
        #[serde(default)]
        pub project_folders: Vec<String>,
        /// How long an access token lasts, for a client that connects by OAuth.
        pub access_token_seconds: Option<usize>,
    }

    /// `[sampling]`: a model for consoles without MaiBot, and what each service may spend.
    #[serde(default)]
    pub struct SamplingSettings {
        /// An OpenAI-compatible endpoint. When set, it is used instead of MaiBot's models.
        pub base_url: Option<String>,
        pub model: Option<String>,
        #[serde(skip)]
        pub api_key: Secret,
        pub requests_per_minute: Option<usize>,
        pub tokens_per_hour: Option<usize>,
        /// Of one answer.
        pub max_tokens: Option<usize>,
    }

    #[serde(default)]
    pub struct ActivitySettings {
        /// Keep the start of each call's arguments and result, in memory.
        pub record_payloads: bool,
        /// Record no calls. Events are still recorded.
        pub paused: bool,
        pub keep_days: Option<usize>,
        pub max_megabytes: Option<usize>,
    }

    pub struct CatalogSettings {
        /// A registry or a PyGPT catalog. Absent means the official registry.
        pub url: Option<String>,
    }

    /// `[mirrors]`: where local services download their packages.
    pub struct Mirrors {
        pub npm: Option<String>,
        pub python: Option<String>,
    }

    /// What a key or a group allows. Each pattern is a glob over `service/tool`.
    #[serde(default)]
    pub struct Rules {
        /// Absent means all tools, and empty means none.
        pub allow_tools: Option<Vec<String>>,
        pub deny_tools: Vec<String>,
        /// A call of one of these waits for an admin.
        pub ask_tools: Vec<String>,
        /// So does a call of any tool that may destroy something.
        pub ask_destructive: bool,
        /// Only tools that are approved as reading are offered.
        pub read_only: bool,
        /// For each key. A burst of that many is allowed.
        pub calls_per_minute: Option<usize>,
        pub max_result_chars: Option<usize>,
    }

    /// What a local service may touch, besides the system and a folder of its own.
    #[serde(default)]
    pub struct Sandbox {
        pub read: Vec<String>,
        /// It may read these too.
        pub write: Vec<String>,
        pub network: bool,
    }

    /// `[groups.<name>]`, served at `/mcp/<name>`.
    pub struct Group {
        pub services: Vec<String>,
        /// Absent follows `[discovery]`.
        pub discovery: Option<bool>,
        #[serde(flatten)]
        pub rules: Rules,
    }

    /// `[keys.<name>]`
    pub struct ClientKey {
        /// The key's SHA-256, in hex.
        pub sha256: String,
        /// Absent means every service.
        pub groups: Option<Vec<String>>,
        /// It may read `/metrics`.
        pub metrics: bool,
        /// MaiBot uses it, so the names of MaiBot's own tools are taken.
        pub maibot: bool,
        /// Routing made it, renews it when it mends the entry, and revokes it when it ends.
        pub routing: bool,
        /// Absent follows its groups and `[discovery]`, but for MaiBot, which has a search of its own.
        pub discovery: Option<bool>,
        /// As it is written.
        pub expires: Option<String>,
        /// `expires` in milliseconds since 1970. A time that cannot be read has passed.
        #[serde(skip)]
        pub expires_at: Option<u64>,
        #[serde(flatten)]
        pub rules: Rules,
    }
}

impl Settings {
    /// Whether any client may be shown the search tools.
    pub fn has_discovery(&self) -> bool {
        let of_groups = self.groups.values().map(|group| group.discovery);
        let mut own = of_groups.chain(self.keys.values().map(|key| key.discovery));
        self.discovery.enabled || own.any(|own| own == Some(true))
    }

    /// Yields the rules of each key and group, with the table that it is in and its name there.
    pub fn all_rules(&self) -> impl Iterator<Item = (&'static str, &str, &Rules)> {
        let of_keys = self
            .keys
            .iter()
            .map(|(name, key)| ("keys", &**name, &key.rules));
        let of_groups = self
            .groups
            .iter()
            .map(|(name, group)| ("groups", &**name, &group.rules));
        of_keys.chain(of_groups)
    }
}

impl ActivitySettings {
    pub fn days(&self) -> u64 {
        self.keep_days.unwrap_or(30) as u64
    }

    pub fn most_bytes(&self) -> u64 {
        self.max_megabytes.unwrap_or(100) as u64 * 1_000_000
    }
}

impl Rules {
    /// Returns each list of patterns, with its key.
    pub fn lists(&self) -> [(&'static str, &[String]); 3] {
        [
            (
                "allow_tools",
                self.allow_tools.as_deref().unwrap_or_default(),
            ),
            ("deny_tools", &self.deny_tools),
            ("ask_tools", &self.ask_tools),
        ]
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Returns milliseconds since 1970. A date alone stands for its start, in UTC.
pub fn parse_expiry(text: &str) -> Option<u64> {
    let parse = |text: &str| chrono::DateTime::parse_from_rfc3339(text).ok();
    let time = parse(text.trim()).or_else(|| parse(&format!("{}T00:00:00Z", text.trim())))?;
    Some(time.timestamp_millis().max(0).unsigned_abs())
}

impl ClientKey {
    pub fn fingerprint(&self) -> String {
        self.sha256.chars().take(8).collect()
    }
}

/// With this on, agents are shown tools for searching instead of every tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Discovery {
    pub enabled: bool,
    pub max_search_results: usize,
    pub use_bm25: bool,
    pub use_regex: bool,
}

impl Default for Discovery {
    fn default() -> Self {
        Self {
            enabled: false,
            max_search_results: 5,
            use_bm25: true,
            use_regex: false,
        }
    }
}

/// `[services.<name>]`. Relative paths start at the settings file's folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ServiceSettings {
    pub cwd: Option<String>,
    pub env_file: Option<String>,
    /// Certificates of authorities that are believed for this service, besides the system's.
    pub ca_file: Option<String>,
    pub startup_timeout_seconds: Option<f64>,
    /// Defaults to the service's `read_timeout_seconds`.
    pub tool_timeout_seconds: Option<f64>,
    /// Globs. Absent means all tools, and empty means none.
    pub allow_tools: Option<Vec<String>>,
    /// Globs; they win over `allow_tools`.
    pub deny_tools: Vec<String>,
    /// By tool, the arguments that the admin has fixed.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub arguments: Presets,
    pub max_result_chars: Option<usize>,
    pub sandbox: Option<Sandbox>,
    /// The name under which a tool is offered instead of its own.
    pub rename_tools: IndexMap<String, String>,
    /// Tools that are listed even with discovery on.
    pub always_listed: Vec<String>,
    /// New and changed tools are withheld until the admin approves them.
    pub pinned: bool,
    pub instances: Instances,
    /// It runs only from a call until it has been idle.
    pub on_demand: bool,
    pub idle_timeout_seconds: Option<f64>,
    /// For an authorisation server that lets no client register itself.
    pub oauth_client_id: Option<String>,
    #[serde(skip)]
    pub oauth_client_secret: Secret,
    /// A client ID metadata document, for servers that accept one.
    pub oauth_client_metadata_url: Option<String>,
    /// Asked for instead of what the service names.
    pub oauth_scopes: Vec<String>,
    /// Sign-in servers that break a rule, and that the admin has accepted for this service.
    pub oauth_accepted_urls: Vec<String>,
    /// Where it was imported from.
    pub source: Option<String>,
    /// Tells that the same entry is being imported again, however it has been edited since.
    pub import_id: Option<String>,
}

pub type Presets = IndexMap<String, IndexMap<String, serde_json::Value>>;

impl ServiceSettings {
    /// Whether losing these settings would let an agent or the service do more.
    pub fn has_filter(&self) -> bool {
        self.allow_tools.is_some()
            || !self.deny_tools.is_empty()
            || !self.arguments.is_empty()
            || self.sandbox.is_some()
    }
}

/// What every model provider accepts as a tool's name. Groups and keys are named the same way.
pub fn is_plain_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

pub const MOST_KEPT_DAYS: usize = 3650;
pub const MOST_KEPT_MEGABYTES: usize = 10_000;

pub const DEFAULT_STARTUP_TIMEOUT_SECONDS: f64 = 60.0;
pub const DEFAULT_IDLE_TIMEOUT_SECONDS: f64 = 300.0;
/// A further instance holds an agent's state, so it is given longer.
pub const DEFAULT_INSTANCE_IDLE_SECONDS: f64 = 1800.0;

/// Returns what follows the `~` of a path that starts at the home folder.
pub fn in_home_folder(path: &str) -> Option<&str> {
    let rest = path.strip_prefix('~')?;
    (rest.is_empty() || rest.starts_with(['/', '\\'])).then_some(rest)
}
