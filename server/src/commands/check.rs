use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::cli::Files;

pub fn run(files: &Files) -> Result<ExitCode> {
    let paths = files.paths()?;
    ensure!(paths.config.exists(), "{} does not exist", paths.config.display());
    let problems = match paths.read() {
        Ok(snapshot) if snapshot.config.problems.is_empty() => {
            let services = &snapshot.config.services;
            let enabled = services.iter().filter(|service| service.enabled).count();
            println!("Valid. Services: {}, enabled: {enabled}.", services.len());
            return Ok(ExitCode::SUCCESS);
        }
        Ok(snapshot) => snapshot.config.problems,
        Err(broken) => broken.problems,
    };
    for problem in &problems {
        eprintln!("{}", paths.describe(problem));
    }
    Ok(ExitCode::FAILURE)
}
