//! `check`: validates the files without changing anything.

use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::cli::Files;

pub fn run(files: &Files) -> Result<ExitCode> {
    let paths = files.paths()?;
    ensure!(
        paths.config.exists(),
        "{} does not exist",
        paths.config.display()
    );
    let snapshot = paths.read();
    let mut problems = snapshot
        .broken()
        .map(|broken| broken.problems)
        .unwrap_or_default();
    problems.extend(snapshot.config.problems);
    if problems.is_empty() {
        let services = &snapshot.config.services;
        let enabled = services.iter().filter(|service| service.enabled).count();
        println!("Valid. Services: {}, enabled: {enabled}.", services.len());
        return Ok(ExitCode::SUCCESS);
    }
    for problem in &problems {
        eprintln!("{}", paths.describe(problem));
    }
    Ok(ExitCode::FAILURE)
}
