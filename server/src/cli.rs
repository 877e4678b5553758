//! What several commands are told on the command line: where the files are, and how to save.

use std::path::{Path, PathBuf, absolute};

use anyhow::Result;
use clap::Args;
use config::{DataFolder, Paths};

use sha2::{Digest, Sha256};

pub const TOKEN_VARIABLE: &str = "MCP_CONSOLE_TOKEN";

#[derive(Args, Clone)]
pub struct Files {
    /// The file with [mcp] [default: config/bot_config.toml if it exists, else bot_config.toml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The console's own settings [default: mcp-console.toml beside the config]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Where the console keeps its state [default: .mcp-console beside the config]
    #[arg(long, value_name = "FOLDER")]
    pub data_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct Saving {
    #[command(flatten)]
    pub files: Files,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Saving {
    pub fn write(&self) -> api::Write {
        api::Write {
            revision: None,
            dry_run: self.dry_run,
            origin: model::api::Origin::Terminal,
        }
    }
}

impl Files {
    pub fn paths(&self) -> Result<Paths> {
        let maibots = Path::new("config/bot_config.toml");
        let default = if maibots.exists() {
            maibots
        } else {
            Path::new("bot_config.toml")
        };
        let config = absolute(self.config.as_deref().unwrap_or(default))?;
        let settings = match &self.settings {
            Some(given) => absolute(given)?,
            None => config.with_file_name("mcp-console.toml"),
        };
        Ok(Paths { config, settings })
    }

    /// A console that edits the files and starts nothing. A running one notices, as it does a hand edit.
    pub fn editor(&self) -> Result<std::sync::Arc<api::Console>> {
        Ok(api::Console::open(api::Options {
            paths: self.paths()?,
            data: self.data_folder()?,
            reaper: None,
            site: None,
        })?)
    }

    /// The data folder is beside the config or, where that folder is read-only, in the user's state folder.
    pub fn data_folder(&self) -> Result<DataFolder> {
        if let Some(given) = &self.data_dir {
            return Ok(DataFolder::open(&absolute(given)?)?);
        }
        let config = self.paths()?.config;
        let beside = DataFolder::open(&config.with_file_name(".mcp-console"));
        let is_read_only = beside
            .as_ref()
            .is_err_and(|reason| reason.code == model::Code::FileUnwritable);
        if is_read_only && let Some(state) = state_folder() {
            let hash = Sha256::digest(config.as_os_str().as_encoded_bytes());
            let own = state.join("mcp-console").join(hex::encode(&hash[..8]));
            return Ok(DataFolder::open(&own)?);
        }
        Ok(beside?)
    }
}

fn state_folder() -> Option<PathBuf> {
    match std::env::var_os("XDG_STATE_HOME") {
        Some(given) => Some(given.into()),
        None => Some(std::env::home_dir()?.join(".local/state")),
    }
}
