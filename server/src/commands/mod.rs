//! The command line, and a module for each group of commands.

pub mod at_login;
pub mod check;
pub mod connect;
pub mod edit;
pub mod example_server;
pub mod export;
pub mod import;
mod maibot;
pub mod open;
mod print;
mod saving;
pub mod secret;
pub mod serve;
pub mod services;
pub mod stdio;
pub mod tools;

use clap::{ArgAction, Parser, Subcommand};
use reqwest::Url;

use crate::cli::Files;
use crate::remote::Target;

/// Manages MCP services in a browser, and offers their tools to any agent on one endpoint.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 done, 1 failed, 2 bad usage, 3 no such service or version, 4 no console answers."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Log what the console does to standard error; twice logs more. RUST_LOG chooses by module
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the console. MCP_CONSOLE_TOKEN sets the admin token; without it one is generated and kept
    Serve(serve::Options),
    /// Start the console whenever you log in, or stop doing so
    #[command(subcommand)]
    Service(at_login::Action),
    /// Open the running console in a browser, signed in
    Open(open::Options),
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
    /// Enable services, in one save
    Enable(edit::Switch),
    /// Disable services, in one save
    Disable(edit::Switch),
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
    /// Store, list or delete the secrets that services refer to
    #[command(subcommand)]
    Secret(secret::Action),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Add services, disabled, from another client's configuration
    Import(import::Options),
    /// Print services in another client's format
    Export(export::Options),
    /// Give a client a key, and write the console into its own configuration file
    Connect(connect::Connect),
    /// Take `connect` back, and revoke the client's key
    Disconnect(connect::Choice),
    /// List or search the tools of a running console
    Tools(tools::List),
    /// Call a tool through a running console; exit 1 if it fails
    Call(tools::Call),
    /// Run a small MCP service on stdio, to try the console with
    ExampleServer,
    #[command(hide = true)]
    Reaper,
}

/// The runtime has one thread: relaying is mostly waiting, and handing each call between threads
/// costs more than the work does.
fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    // Waiting would hang on a read of stdin.
    runtime.shutdown_background();
    result
}
