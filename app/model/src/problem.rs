//! What is wrong in the files, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Code, Message};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum File {
    /// `bot_config.toml`
    #[default]
    Config,
    /// `mcp-console.toml`
    Settings,
    /// `mcp-services.toml`, which has the services while MaiBot is routed through the console
    Services,
}

impl File {
    pub const ALL: [Self; 3] = [Self::Config, Self::Services, Self::Settings];
}

/// One thing that is wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Problem {
    pub file: File,
    /// The position of the service that it belongs to.
    pub service: Option<usize>,
    /// The field, dotted: inside the service if there is one, else inside `[mcp]` or the settings file.
    pub path: String,
    pub line: Option<usize>,
    pub reason: Message,
    /// `reason` in English.
    pub message: String,
}

impl Problem {
    pub fn new(file: File, path: impl Into<String>, reason: impl Into<Message>) -> Self {
        let reason = reason.into();
        Self {
            file,
            service: None,
            path: path.into(),
            line: None,
            message: reason.to_string(),
            reason,
        }
    }

    #[must_use]
    pub fn of_service(self, index: usize) -> Self {
        Self {
            service: Some(index),
            ..self
        }
    }

    pub fn is_unknown_key(&self) -> bool {
        self.reason.code == Code::UnknownKey
    }

    /// A key is unknown. Or a value cannot be read, and a default in its place would stop or restart every service,
    /// or drop every key, group or filter. Its file then counts as one that cannot be understood.
    pub fn is_fatal(&self) -> bool {
        let is_unreadable = matches!(
            self.reason.code,
            Code::McpNotTable
                | Code::ExpectedTable
                | Code::ExpectedTableList
                | Code::ExpectedSwitch
                | Code::ExpectedText
        );
        let bears_on_all = match self.file {
            // Each service is told the client's name, abilities and roots when it starts.
            File::Config | File::Services => true,
            File::Settings => matches!(
                self.path.as_str(),
                "services"
                    | "keys"
                    | "groups"
                    | "sampling"
                    | "sampling.base_url"
                    | "sampling.model"
            ),
        };
        self.is_unknown_key() || self.service.is_none() && is_unreadable && bears_on_all
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => out.write_str(&self.message),
            path => write!(out, "{path}: {}", self.message),
        }
    }
}
