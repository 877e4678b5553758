//! Starting at login. Each system's part is built on every system, so that all are tested on one.

mod entry_file;
mod launch;
mod launchd;
mod manager;
mod markup;
mod systemd;
mod windows;

use anyhow::{Context, Result, bail};

pub use self::entry_file::EntryFile;
pub use self::launch::Launch;
pub use self::manager::Manager;
pub use self::markup::escape_markup;
use crate::words::t;

pub fn this_systems_manager() -> Result<Box<dyn Manager>> {
    let home = std::env::home_dir().context(t!("there is no home folder", "找不到用户主目录"))?;
    Ok(match std::env::consts::OS {
        "linux" => Box::new(systemd::Systemd::new(&home)),
        "macos" => Box::new(launchd::Launchd::new(&home)),
        "windows" => Box::new(windows::StartupFolder::new(&home)),
        other => bail!("starting at login is not supported on {other}"),
    })
}
