//! What several commands are told on the command line: where the files are, and how to save.

use std::path::{Path, PathBuf, absolute};
use std::sync::OnceLock;

use anyhow::{Result, bail};
use clap::Args;
use config::{DataFolder, Paths};

use crate::running::{self, Record};
use crate::state;
use crate::words::t;

pub const TOKEN_VARIABLE: &str = "MCP_CONSOLE_TOKEN";
const DATA_FOLDER: &str = ".mcp-console";

#[derive(Args, Clone, Default)]
pub struct Files {
    /// The file with [mcp] [default: config/bot_config.toml if it exists, else bot_config.toml; if
    /// neither does, commands other than `serve` and `service` take your running console's]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The console's own settings [default: mcp-console.toml beside the config]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Where the console keeps its state [default: .mcp-console beside the config]
    #[arg(long, value_name = "FOLDER")]
    pub data_dir: Option<PathBuf>,
    /// The search is made once, so that a command keeps to the same files while consoles come and go.
    #[arg(skip)]
    search: OnceLock<Option<Box<Files>>>,
}

#[derive(Args, Clone)]
pub struct Saving {
    #[command(flatten)]
    pub files: Files,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Saving {
    pub fn or_last_started(&self) -> Result<Self> {
        Ok(Self {
            files: self.files.or_last_started()?,
            ..self.clone()
        })
    }

    pub fn write(&self) -> api::Write {
        api::Write {
            revision: None,
            dry_run: self.dry_run,
            origin: model::api::Origin::Terminal,
            by: ["USER", "USERNAME"]
                .into_iter()
                .find_map(|name| std::env::var(name).ok()),
        }
    }
}

impl Files {
    pub fn paths(&self) -> Result<Paths> {
        self.located()?.own_paths()
    }

    /// What the options and the present folder say, whatever consoles run.
    pub fn without_search(&self) -> Self {
        Self {
            search: OnceLock::from(None),
            ..self.clone()
        }
    }

    /// The files of the running console that is meant, or else these.
    pub fn located(&self) -> Result<&Self> {
        if self.search.get().is_none() {
            let found = self.running_console()?.map(Self::of).map(Box::new);
            self.search.get_or_init(|| found);
        }
        let found = self.search.get().and_then(Option::as_deref);
        Ok(found.unwrap_or(self))
    }

    /// Like `located`, but a console that has stopped is still meant. A client that was connected to
    /// new files in the present folder would reach no console at all.
    pub fn or_last_started(&self) -> Result<Self> {
        if !self.is_settled(&self.own_paths()?)
            && running::consoles().is_empty()
            && let Some(last) = running::last_started()
        {
            note(&t!(
                "using the console that was started last: {last}",
                "使用最近启动过的控制台：{last}"
            ));
            return Ok(Self::of(last));
        }
        self.located().cloned()
    }

    pub fn of(console: Record) -> Self {
        Self {
            config: Some(console.config),
            settings: Some(console.settings),
            data_dir: Some(console.data),
            search: OnceLock::from(None),
        }
    }

    fn running_console(&self) -> Result<Option<Record>> {
        let here = self.own_paths()?;
        let (mut ours, mut others): (Vec<_>, Vec<_>) = running::consoles()
            .into_iter()
            .partition(|console| self.fits(&here, console));
        if ours.len() == 1 {
            return Ok(ours.pop());
        }
        if !ours.is_empty() || self.is_settled(&here) {
            return Ok(None);
        }
        if others.len() > 1 {
            let lines: Vec<_> = others.iter().map(Record::to_string).collect();
            let list = lines.join("\n  ");
            bail!(t!(
                "several consoles are running; choose one with --config:\n  {list}",
                "有多个控制台正在运行；请用 --config 选择一个：\n  {list}"
            ));
        }
        let found = others.pop();
        if let Some(console) = &found {
            note(&t!(
                "using the running console: {console}",
                "使用运行中的控制台：{console}"
            ));
        } else if let Some(last) = running::last_started() {
            note(&t!(
                "the console of {} has stopped, so this uses {}",
                "{} 的控制台已停止，因此使用 {}",
                last.config.display(),
                here.config.display()
            ));
        }
        Ok(found)
    }

    /// Whether a console runs on this config, and no option says otherwise about its other files.
    fn fits(&self, here: &Paths, console: &Record) -> bool {
        let allows =
            |given: &Option<PathBuf>, used| given.as_ref().is_none_or(|given| is_same(given, used));
        is_same(&here.config, &console.config)
            && allows(&self.settings, &console.settings)
            && allows(&self.data_dir, &console.data)
    }

    /// Whether an option or the present folder says which files are meant. A folder in which a console has run
    /// does, even if its config was never saved or is lost.
    fn is_settled(&self, here: &Paths) -> bool {
        let options = [&self.config, &self.settings, &self.data_dir];
        options.into_iter().any(Option::is_some)
            || here.config.symlink_metadata().is_ok()
            || here.settings.exists()
            || running::has_run_in(&here.config.with_file_name(DATA_FOLDER))
    }

    fn own_paths(&self) -> Result<Paths> {
        let maibots = Path::new("config/bot_config.toml");
        let default = if maibots.exists() {
            maibots
        } else {
            Path::new("bot_config.toml")
        };
        let config = absolute(self.config.as_deref().unwrap_or(default))?;
        let settings = match &self.settings {
            Some(given) => absolute(given)?,
            None => config.with_file_name("mcp-console.toml"),
        };
        Ok(Paths { config, settings })
    }

    /// A console that edits the files and starts nothing. A running one notices, as it does a hand edit.
    pub fn editor(&self) -> Result<std::sync::Arc<api::Console>> {
        Ok(api::Console::open(api::Options {
            paths: self.paths()?,
            data: self.data_folder()?,
            reaper: None,
            site: None,
        })?)
    }

    /// The data folder is beside the config or, where that folder is read-only, in the user's state folder.
    pub fn data_folder(&self) -> Result<DataFolder> {
        if let Some(given) = &self.located()?.data_dir {
            return Ok(DataFolder::open(&absolute(given)?)?);
        }
        let config = self.paths()?.config;
        let beside = DataFolder::open(&config.with_file_name(DATA_FOLDER));
        let is_read_only = beside
            .as_ref()
            .is_err_and(|reason| reason.code == model::Code::FileUnwritable);
        if is_read_only && let Some(own) = state::data_folder_for(&config) {
            return Ok(DataFolder::open(&own)?);
        }
        Ok(beside?)
    }

    /// Where the data folder is, or would first be tried. Unlike `data_folder`, this creates nothing.
    pub fn data_path(&self) -> Result<PathBuf> {
        if let Some(given) = &self.located()?.data_dir {
            return Ok(absolute(given)?);
        }
        let config = self.paths()?.config;
        let beside = config.with_file_name(DATA_FOLDER);
        if beside.exists() || state::data_folder_for(&config).is_some_and(|own| own.exists()) {
            return Ok(running::path_of(&self.data_folder()?));
        }
        Ok(beside)
    }
}

/// The admin token that the environment gives, if any.
pub fn given_token() -> Option<String> {
    let token = std::env::var(TOKEN_VARIABLE).ok()?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

/// This goes to standard error, since scripts read the output.
fn note(text: &str) {
    eprintln!("{}", t!("note: {}", "提示：{}", model::printable(text)));
}

/// Links are followed where they can be. A file that is not there yet is known by its path.
fn is_same(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().or_else(|_| absolute(path)).ok();
    resolved(a) == resolved(b)
}
