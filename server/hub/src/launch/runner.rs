//! Programs that download a service before they start it.

use std::env::consts::OS;

use model::{Code, Message};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runner {
    Node,
    Uv,
    Docker,
}

impl Runner {
    /// Returns the runner that this program comes with.
    pub fn of(command: &str) -> Option<Self> {
        match program_name(command).as_str() {
            "npx" | "npm" | "node" => Some(Self::Node),
            "uvx" | "uv" => Some(Self::Uv),
            "docker" => Some(Self::Docker),
            _ => None,
        }
    }

    /// Says how to install it on this system.
    pub fn advice(self) -> Message {
        let (name, site, [windows, macos, debian]) = match self {
            Self::Node => (
                "Node.js",
                "nodejs.org",
                ["OpenJS.NodeJS.LTS", "node", "sudo apt install nodejs npm"],
            ),
            Self::Uv => (
                "uv",
                "docs.astral.sh/uv",
                ["astral-sh.uv", "uv", "pipx install uv"],
            ),
            Self::Docker => (
                "Docker",
                "docker.com",
                [
                    "Docker.DockerDesktop",
                    "--cask docker-desktop",
                    "sudo apt install docker.io",
                ],
            ),
        };
        let line = match OS {
            "windows" => format!("winget install {windows}"),
            "macos" => format!("brew install {macos}"),
            _ => debian.to_owned(),
        };
        Code::InstallRunner
            .with("name", name)
            .with("site", site)
            .with("line", line)
    }
}

/// Returns the name without its folder or its ending, as Windows compares it.
pub fn program_name(command: &str) -> String {
    let file = command
        .trim()
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default();
    let file = file.to_ascii_lowercase();
    file.trim_end_matches(".exe")
        .trim_end_matches(".cmd")
        .to_owned()
}
