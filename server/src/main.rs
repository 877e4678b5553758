//! The binary: its command line, and start-up.

mod cli;
mod commands;
mod listen;
mod remote;
#[cfg(feature = "ui")]
mod ui;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use model::Code;

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(code) => code,
        Err(error) => {
            for line in format!("error: {error:#}").lines() {
                eprintln!("{}", model::printable(line));
            }
            match error.downcast_ref::<model::api::Failure>() {
                Some(failure)
                    if matches!(
                        failure.reason.code,
                        Code::NoSuchService | Code::NoSuchVersion
                    ) =>
                {
                    3.into()
                }
                _ if error.is::<remote::NoConsole>() => 4.into(),
                _ => ExitCode::FAILURE,
            }
        }
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(options) => commands::serve::run(options)?,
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
        Command::Completions { shell } => clap_complete::generate(
            shell,
            &mut Cli::command(),
            "mcp-console",
            &mut std::io::stdout(),
        ),
        Command::Import(options) => commands::import::run(options)?,
        Command::Export(options) => commands::export::run(&options)?,
        Command::Tools(options) => commands::tools::list(&options)?,
        Command::Call(options) => return commands::tools::call(&options),
        Command::ExampleServer => commands::example_server::run()?,
        Command::Reaper => hub::reaper::run(),
    }
    Ok(ExitCode::SUCCESS)
}
