//! Linux: a systemd user unit.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::entry_file::MARK;
use super::launch::Launch;
use super::manager::{Manager, ask, folder_from};

const UNIT: &str = "mcp-console.service";

pub struct Systemd {
    path: PathBuf,
}

impl Systemd {
    pub fn new(home: &Path) -> Self {
        let config = folder_from("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        Self {
            path: config.join("systemd/user").join(UNIT),
        }
    }
}

impl Manager for Systemd {
    fn entry_path(&self) -> &Path {
        &self.path
    }

    fn entry_text(&self, launch: &Launch) -> Result<String> {
        unit(launch)
    }

    fn enable(&self) -> Result<()> {
        ask("systemctl", &["--user", "daemon-reload"])?;
        ask("systemctl", &["--user", "enable", UNIT])
    }

    fn disable(&self) -> Result<()> {
        ask("systemctl", &["--user", "disable", UNIT])
    }

    fn start(&self) -> Result<()> {
        ask("systemctl", &["--user", "start", UNIT])
    }

    fn stop(&self) -> Result<bool> {
        ask("systemctl", &["--user", "stop", UNIT])?;
        Ok(true)
    }

    fn log_hint(&self, _: &Launch) -> String {
        format!("journalctl --user -u {UNIT}")
    }
}

fn unit(launch: &Launch) -> Result<String> {
    ensure!(
        !launch.program.contains(['"', '\'', '\\']),
        "systemd runs no program with a quote or a backslash in its path; move {}",
        launch.program
    );
    // systemd expands `$` in the arguments, but not in the program's path or in `Environment`.
    let mut command = quoted(&launch.program);
    for argument in &launch.arguments {
        command += " ";
        command += &quoted(&argument.replace('$', "$$"));
    }
    let mut environment = String::new();
    for (name, value) in &launch.variables {
        environment += &format!("Environment={}\n", quoted(&format!("{name}={value}")));
    }
    // This setting takes no quotes. The slash after it keeps a final space or backslash in the name.
    let folder = launch
        .working_folder
        .trim_end_matches('/')
        .replace('%', "%%");
    Ok(format!(
        "\
# {MARK}
[Unit]
Description=mcp-console

[Service]
Type=exec
WorkingDirectory={folder}/
{environment}ExecStart={command}
Restart=on-failure
RestartSec=5
# Only the console is asked to stop, so that calls in flight can finish.
KillMode=mixed
# A service that runs out of memory must not take the console down with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
"
    ))
}

fn quoted(word: &str) -> String {
    let escaped = word
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('%', "%%");
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_setting_is_escaped_by_its_own_rules() {
        let mut launch = Launch::awkward();
        launch.arguments.push("a\"b".into());
        let text = unit(&launch).unwrap();
        let expected = r#"
WorkingDirectory=/麦麦 & <co>/$A%%h/
Environment="PATH=/a b:/$c%%d%%&<"
Environment="EMPTY="
ExecStart="/my apps/$1 100%%/mcp-console" "serve" "--config" "/麦麦 & <co>/$${A}%%h\\" "a\"b"
"#;
        assert!(text.contains(expected), "{text}");
    }

    #[test]
    fn a_program_that_systemd_would_refuse_is_refused_first() {
        let mut launch = Launch::awkward();
        launch.program = "/mai's/mcp-console".into();
        assert!(unit(&launch).unwrap_err().to_string().contains("a quote"));
    }
}
