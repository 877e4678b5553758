//! The binary: its command line, and start-up.

mod cli;
mod commands;
mod remote;
#[cfg(feature = "ui")]
mod ui;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};

fn main() -> ExitCode {
    match run(Cli::parse().command) {
        Ok(code) => code,
        Err(error) => {
            for line in format!("error: {error:#}").lines() {
                eprintln!("{}", model::printable(line));
            }
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(options) => commands::serve::run(options)?,
        Command::Check(files) => return commands::check::run(&files),
        Command::Stdio { url } => commands::stdio::run(url)?,
        Command::Import(options) => commands::import::run(options)?,
        Command::Export(options) => commands::export::run(&options)?,
        Command::Tools(options) => commands::tools::list(&options)?,
        Command::Call(options) => return commands::tools::call(&options),
        Command::ExampleServer => commands::example_server::run()?,
        Command::Reaper => hub::reaper::run(),
    }
    Ok(ExitCode::SUCCESS)
}
