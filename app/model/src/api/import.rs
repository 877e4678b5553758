//! Import, the catalog, and export.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::forms::ServiceForm;
use crate::schema::{bodies, choice};
use crate::{Language, Message};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A configuration, a README, a fragment or a command line.
    Text(String),
    File {
        name: String,
        base64: String,
    },
    /// A file or folder on the console's machine.
    Path(String),
    /// A GitHub repository, tree or file, or any direct URL.
    Url(String),
    /// The usual configuration files of the clients on the console's machine.
    Machine,
    /// Ids from the catalog.
    Catalog(Vec<String>),
}

choice!(Standing { New = "new", Present = "present", Clash = "clash" });

choice!(Format {
    Claude = "claude",
    Cursor = "cursor",
    Vscode = "vscode",
    Codex = "codex",
    Opencode = "opencode",
    Gemini = "gemini",
    Maibot = "maibot"
});

bodies! {
    /// What a source holds. Nothing is saved until it is confirmed.
    pub struct Preview {
        pub id: String,
        pub services: Vec<Candidate>,
        pub skipped: Vec<Skipped>,
    }

    pub struct Candidate {
        /// Masked.
        pub form: ServiceForm,
        pub standing: Standing,
        /// The name under which it is present, or else a free name for it.
        pub name: String,
        /// The name under which it can be added, even if it is present.
        #[serde(default)]
        pub free_name: String,
        /// It is another way to run the service before it, such as with Docker. Add only one of them.
        #[serde(default)]
        pub is_variant: bool,
        pub placeholders: Vec<Placeholder>,
        pub variables: Vec<VariableUse>,
        /// Kept in the settings for reference, and never acted on.
        pub vendor_fields: Vec<String>,
    }

    pub struct Placeholder {
        /// As it stands in the values, such as `${input:id}`.
        pub text: String,
        pub description: String,
        pub secret: bool,
        /// The import is refused without a value.
        pub required: bool,
        /// Without a value, its variable, header or argument is left out.
        #[serde(default)]
        pub optional: bool,
        /// It is the value of the flag before it, which is left out with it.
        #[serde(skip)]
        pub follows_flag: bool,
        pub default: String,
    }

    pub struct VariableUse {
        pub name: String,
        /// The host or the command that gets its value.
        pub sent_to: String,
    }

    pub struct Skipped {
        pub name: String,
        pub source: String,
        pub why: Option<Message>,
        /// `why` in English.
        pub reason: String,
    }

    pub struct Confirmation {
        pub services: Vec<Accepted>,
    }

    pub struct Accepted {
        /// Its position in the preview.
        pub index: usize,
        pub name: String,
        /// By the placeholder's text.
        #[serde(default)]
        pub values: IndexMap<String, String>,
        /// Take the sandbox that the catalog offers for it.
        #[serde(default)]
        pub sandbox: bool,
    }

    pub struct Progress {
        /// Of the download that is running, or ran last.
        pub bytes: u64,
    }

    pub struct CatalogPage {
        pub entries: Vec<CatalogEntry>,
        pub next_cursor: Option<String>,
        /// Why there are only the bundled entries, and none of the registry's.
        pub fallback: Option<Message>,
        /// While the registry is still being read for a search: how many of its entries have been. Ask again.
        #[serde(default)]
        pub loading: Option<usize>,
    }

    pub struct CatalogEntry {
        pub id: String,
        pub name: String,
        pub description: String,
        pub publisher: String,
        /// Absent if the catalog has no Chinese wording of its own.
        pub chinese_name: Option<String>,
        pub chinese_description: Option<String>,
    }

    pub struct ExportRequest {
        /// Absent means all, but for disabled ones where the client cannot switch a service off.
        pub services: Option<Vec<String>>,
        pub format: Format,
        /// Write secrets out instead of `${NAME}`.
        #[serde(default)]
        pub secrets: bool,
    }

    pub struct Export {
        pub file_name: String,
        pub text: String,
        pub warnings: Vec<Message>,
        /// What must be set in the client's environment.
        #[serde(default)]
        pub variables: Vec<ExportedVariable>,
    }

    pub struct ExportedVariable {
        pub name: String,
        pub service: String,
        /// Where its value stands in the service, such as `env.API_KEY`.
        pub field: String,
    }
}

impl Format {
    pub fn client(self) -> &'static str {
        match self {
            Self::Claude => "Claude",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Opencode => "OpenCode",
            Self::Gemini => "Gemini CLI",
            Self::Maibot => "MaiBot",
        }
    }
}

impl Skipped {
    pub fn new(name: &str, source: &str, why: Message) -> Self {
        Self {
            name: name.to_owned(),
            source: source.to_owned(),
            reason: why.to_string(),
            why: Some(why),
        }
    }
}

impl CatalogEntry {
    /// Puts that language's wording in `name` and `description`, where there is one.
    pub fn in_language(mut self, language: Language) -> Self {
        if language == Language::Chinese {
            self.name = self.chinese_name.take().unwrap_or(self.name);
            self.description = self.chinese_description.take().unwrap_or(self.description);
        }
        self
    }
}

impl ExportedVariable {
    pub fn advice(&self) -> Message {
        let advice = crate::Code::ExportSet.with("variable", &self.name);
        advice
            .with("field", &self.field)
            .with("name", &self.service)
    }
}
