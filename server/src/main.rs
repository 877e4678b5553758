//! The binary: its command line, and start-up.

mod browser;
mod cli;
mod commands;
mod double_click;
mod help;
mod listen;
mod logging;
mod login;
mod remote;
mod running;
mod state;
#[cfg(feature = "ui")]
mod ui;
mod words;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use model::Code;
use model::api::Failure;
use tracing::level_filters::LevelFilter;

use crate::commands::{Cli, Command};

const NOT_FOUND: u8 = 3;
const NO_CONSOLE: u8 = 4;

fn main() -> ExitCode {
    if double_click::is_how_it_started() {
        let code = reported(double_click::command().and_then(|command| start(command, 0)));
        double_click::wait_if_failed(code);
        return code;
    }
    let matches = help::in_users_language(Cli::command()).get_matches();
    let Cli { command, verbose } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    reported(start(command, verbose))
}

fn start(command: Command, verbose: u8) -> anyhow::Result<ExitCode> {
    let _log = match command {
        Command::Serve(_) => Some(logging::start(LevelFilter::INFO, verbose)),
        // Scripts read what the other commands print, so a RUST_LOG that is meant for something else adds nothing.
        _ => (verbose > 0).then(|| logging::start(LevelFilter::OFF, verbose)),
    };
    run(command)
}

fn reported(outcome: anyhow::Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        for line in words::explain(&error).lines() {
            eprintln!("{}", model::printable(line));
        }
        exit_code(&error)
    })
}

fn exit_code(error: &anyhow::Error) -> ExitCode {
    let failure = error.downcast_ref::<Failure>();
    match failure.map(|failure| failure.reason.code) {
        Some(Code::NoSuchService | Code::NoSuchVersion) => NOT_FOUND.into(),
        _ if error.is::<remote::NoConsole>() => NO_CONSOLE.into(),
        _ => ExitCode::FAILURE,
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(options) => commands::serve::run(options)?,
        Command::Service(action) => commands::at_login::run(action)?,
        Command::Open(options) => commands::open::run(&options)?,
        Command::Check(files) => return commands::check::run(&files),
        Command::Stdio { url } => commands::stdio::run(url)?,
        Command::List(target) => commands::services::list(&target)?,
        Command::Add(options) => commands::edit::add(options)?,
        Command::Enable(options) => commands::edit::switch(options, true)?,
        Command::Disable(options) => commands::edit::switch(options, false)?,
        Command::Remove(options) => commands::edit::remove(options)?,
        Command::Restart(options) => commands::services::restart(&options)?,
        Command::Logs(options) => commands::services::logs(&options)?,
        Command::History(options) => commands::edit::history(&options)?,
        Command::Undo(options) => commands::edit::undo(options)?,
        Command::Secret(action) => commands::secret::run(action)?,
        Command::Completions { shell } => clap_complete::generate(
            shell,
            &mut Cli::command(),
            "mcp-console",
            &mut std::io::stdout(),
        ),
        Command::Import(options) => commands::import::run(options)?,
        Command::Export(options) => commands::export::run(&options)?,
        Command::Connect(options) => commands::connect::connect(&options)?,
        Command::Disconnect(choice) => commands::connect::disconnect(&choice)?,
        Command::Tools(options) => commands::tools::list(&options)?,
        Command::Call(options) => return commands::tools::call(&options),
        Command::ExampleServer => commands::example_server::run()?,
        Command::Reaper => process::reaper::run(),
    }
    Ok(ExitCode::SUCCESS)
}
