use std::net::SocketAddr;
use std::path::{Path, PathBuf, absolute};

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use config::{DataFolder, Paths};
use reqwest::Url;
use sha2::{Digest, Sha256};

use crate::commands::{edit, export, import, services, tools};
use crate::remote::Target;

pub const TOKEN_VARIABLE: &str = "MCP_CONSOLE_TOKEN";

/// Manages MCP services in a browser, and offers their tools to any agent on one endpoint.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 done, 1 failed, 2 bad usage, 3 no such service or version, 4 no console answers."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the console. MCP_CONSOLE_TOKEN sets the admin token; without it one is generated and kept
    Serve(Serve),
    /// Validate the configuration: exit 0, or 1 with file, line and cause
    Check(Files),
    /// Bridge a client that only starts commands to a running console. The key is in MCP_CONSOLE_TOKEN
    Stdio {
        /// The console's endpoint, or a group's
        #[arg(long, default_value = "http://127.0.0.1:8741/mcp")]
        url: Url,
    },
    /// List the services, with their states if a console is running
    List(Target),
    /// Add a service: `add NAME -- COMMAND ARGS...` or `add NAME --url URL`
    Add(edit::Add),
    /// Enable a service
    Enable(edit::Named),
    /// Disable a service
    Disable(edit::Named),
    /// Remove a service and its settings
    Remove(edit::Named),
    /// Connect to a service again
    Restart(services::Named),
    /// Print a service's log
    Logs(services::Logs),
    /// List the versions of the files, or show one
    History(edit::History),
    /// Take back the last change, or go back to a version
    Undo(edit::Undo),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Add services, disabled, from another client's configuration
    Import(import::Options),
    /// Print services in another client's format
    Export(export::Options),
    /// List or search the tools of a running console
    Tools(tools::List),
    /// Call a tool through a running console; exit 1 if it fails
    Call(tools::Call),
    /// Run a small MCP service on stdio, to try the console with
    ExampleServer,
    #[command(hide = true)]
    Reaper,
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    pub files: Files,
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8741")]
    pub listen: SocketAddr,
    /// The URL that people use when a proxy stands in front, such as https://example.com/hub/
    #[arg(long, value_name = "URL")]
    pub public_url: Option<Url>,
    /// A further host name or address under which the console may be reached; may be repeated
    #[arg(long, value_name = "HOST")]
    pub trusted_host: Vec<String>,
}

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

impl Files {
    pub fn paths(&self) -> Result<Paths> {
        let maibots = Path::new("config/bot_config.toml");
        let default = if maibots.exists() {
            maibots
        } else {
            Path::new("bot_config.toml")
        };
        let config = absolute(self.config.as_deref().unwrap_or(default))?;
        let settings = self
            .settings
            .as_ref()
            .map_or(Ok(config.with_file_name("mcp-console.toml")), absolute)?;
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

    /// Beside the config or, where that folder is read-only, in the user's state folder.
    pub fn data_folder(&self) -> Result<DataFolder> {
        if let Some(given) = &self.data_dir {
            return Ok(DataFolder::open(&absolute(given)?)?);
        }
        let config = self.paths()?.config;
        let beside = DataFolder::open(&config.with_file_name(".mcp-console"));
        let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
        match (
            beside,
            state.or_else(|| Some(std::env::home_dir()?.join(".local/state"))),
        ) {
            (Err(failure), Some(state)) if failure.code == model::Code::FileUnwritable => {
                let name = hex::encode(&Sha256::digest(config.as_os_str().as_encoded_bytes())[..8]);
                Ok(DataFolder::open(&state.join("mcp-console").join(name))?)
            }
            (beside, _) => Ok(beside?),
        }
    }
}
