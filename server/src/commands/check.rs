//! `check`: validates the files without changing anything.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use model::{Code, File, Problem};

use crate::cli::Files;
use crate::words::{t, worded};

pub fn run(files: &Files) -> Result<ExitCode> {
    let paths = files.paths()?;
    ensure!(
        paths.config.exists(),
        t!("{} does not exist", "{} 不存在", paths.config.display())
    );
    let snapshot = paths.read();
    let mut problems = snapshot
        .broken()
        .map(|broken| broken.problems)
        .unwrap_or_default();
    // An unknown key is among the faults already.
    let others = snapshot.config.problems.iter();
    problems.extend(others.filter(|one| !one.is_unknown_key()).cloned());
    for name in snapshot.config.orphaned_settings() {
        let path = format!("services.{name}");
        problems.push(Problem::new(
            File::Settings,
            path,
            Code::FilterWithoutService,
        ));
    }
    if problems.is_empty() {
        let services = &snapshot.config.services;
        let enabled = services.iter().filter(|service| service.enabled).count();
        println!(
            "{}",
            t!(
                "Valid. Services: {}, enabled: {enabled}.",
                "配置正确。共 {} 个服务，已启用 {enabled} 个。",
                services.len()
            )
        );
        return Ok(ExitCode::SUCCESS);
    }
    for problem in &problems {
        eprintln!("{}", paths.describe(&worded(problem)));
    }
    Ok(ExitCode::FAILURE)
}
