//! Tools, groups and keys.

use indexmap::IndexMap;

use crate::api::Saved;
use crate::schema::{bodies, choice};
use crate::{ActivitySettings, CatalogSettings, Discovery, ExactJson, Gateway, Group, Message};

choice!(
    /// An admin's answer to a call that waits. `hour` covers that key's later calls of the tool, with any arguments.
    Verdict { Refuse = "refuse", Once = "once", Hour = "hour" }
);

choice!(
    /// Whether a key was made for a client that connects by OAuth, and whether that still has tokens.
    OauthState { None = "none", Granted = "granted", Ended = "ended" }
);

bodies! {
    pub struct ToolRow {
        pub service: String,
        /// As the service calls it.
        pub name: String,
        /// As agents see it.
        pub exposed_name: String,
        pub description: String,
        pub read_only: bool,
        pub destructive: bool,
        /// The filters let it through.
        pub allowed: bool,
        /// An agent can call it now.
        pub offered: bool,
        /// Who has its name instead. It may still be offered, under a prefixed name.
        pub conflict: Option<Message>,
        /// With a conflict, a legal name for `rename_tools` that nothing has.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub free_name: Option<String>,
        /// Why it is not offered.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub why_not: Option<Message>,
        /// Why a call of it waits for an admin.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub why_asks: Option<Message>,
        /// The names of the arguments that the admin has fixed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub presets: Vec<String>,
        pub always_listed: bool,
        /// Only when one tool was asked for by name.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Value>))]
        pub input_schema: Option<ExactJson>,
    }

    pub struct ToolPage {
        pub total: usize,
        /// How many of `total` are offered.
        #[serde(default)]
        pub offered: usize,
        /// The agent is shown tools for searching instead of these.
        #[serde(default)]
        pub discovery: bool,
        pub tools: Vec<ToolRow>,
        /// The size of the list that an agent receives without discovery, and with it.
        pub list_bytes: usize,
        pub discovery_bytes: usize,
    }

    pub struct ToolSwitch {
        /// As the service calls them. If absent, `enabled` is for every tool, present or future, and
        /// `always_listed` for those that the service lists now.
        pub tools: Option<Vec<String>>,
        pub enabled: Option<bool>,
        pub always_listed: Option<bool>,
    }

    pub struct CallProgress {
        pub progress: f64,
        pub total: Option<f64>,
        pub message: Option<String>,
    }

    pub struct Attach {
        /// The name in `orphaned_settings`.
        pub settings: String,
    }

    /// The parts of `mcp-console.toml` that belong to no one service or key.
    pub struct SettingsForm {
        pub gateway: Gateway,
        pub discovery: Discovery,
        pub groups: IndexMap<String, Group>,
        pub catalog: CatalogSettings,
        #[serde(default)]
        pub mirrors: crate::Mirrors,
        pub activity: ActivitySettings,
        pub alerts: crate::Alerts,
        pub oidc: crate::Oidc,
    }

    pub struct KeyRow {
        pub name: String,
        /// Absent means every service.
        pub groups: Option<Vec<String>>,
        /// It may read `/metrics`.
        #[serde(default)]
        pub metrics: bool,
        /// MaiBot uses it, so the names of MaiBot's own tools are taken.
        #[serde(default)]
        pub maibot: bool,
        /// The start of its hash, which tells it from an earlier key of the same name. A request needs none.
        #[serde(default)]
        pub fingerprint: String,
        /// A request needs none.
        #[serde(default)]
        pub oauth: OauthState,
        /// A date, or a time with its zone.
        pub expires: Option<String>,
        #[serde(flatten)]
        pub rules: crate::Rules,
    }

    /// A call that waits for an admin.
    pub struct WaitingCall {
        pub id: String,
        pub key: String,
        pub service: String,
        /// As the service calls it.
        pub tool: String,
        /// The rule that asks.
        pub reason: Option<Message>,
        /// When it is refused, if nobody has answered.
        pub until: u64,
    }

    pub struct CallArguments {
        /// JSON, exactly as the service will get it but for the spacing.
        pub text: String,
    }

    pub struct CallAnswer {
        pub verdict: Verdict,
    }

    /// A stored secret. Its value is never sent.
    pub struct SecretRow {
        pub name: String,
        /// Absent means every key that has no value of its own.
        pub key: Option<String>,
    }

    pub struct NewSecret {
        pub key: Option<String>,
        pub value: String,
    }

    pub struct SecretMove {
        /// Such as `env.API_KEY`, `headers.Authorization`, `authorization.bearer_token`, `url` or `args.2`.
        pub field: String,
        pub name: String,
    }

    pub struct SecretMoved {
        /// The files still have the same value in another place.
        pub remains: bool,
        #[serde(flatten)]
        pub saved: Saved,
    }

    pub struct NewKey {
        /// Shown this once; only its hash is stored.
        pub key: String,
        pub fingerprint: String,
        #[serde(flatten)]
        pub saved: Saved,
    }
}

impl crate::draft::FormValue for SettingsForm {}

impl crate::draft::FormValue for KeyRow {}

impl crate::draft::FormValue for SecretMove {}
