//! Downloads the package of a service that will have no network. That runs in a sandbox too, which has the network,
//! but none of the service's folders or secrets.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use model::api::LogSource;
use model::{Code, Message};
use process::{Command, Process, Reaper, Sandbox};
use sha2::{Digest, Sha256};
use tokio::fs;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use upstream::LogSink;

use super::runner::program_name;
use super::variables::is_inherited;

/// Any other flag of npx or uvx takes the next word as its value.
const SWITCHES: &str = "-y --yes -q --quiet --silent -v --verbose -n --isolated --offline --refresh --native-tls \
    --prefer-offline --prefer-online --ignore-scripts --";

const MOST_PRINTED_BYTES: u64 = 4 << 20;

pub struct Fetch {
    command: Command,
    /// This is the package cache.
    pub folder: PathBuf,
}

impl Fetch {
    /// Returns `None` unless the command is npx or uvx. `base` has the system and the runtime.
    pub(super) fn before(service: &Command, base: &Sandbox, own_folder: &Path) -> Option<Self> {
        let args = fetching_args(
            &program_name(&service.program.to_string_lossy()),
            &service.args,
        )?;
        let hash = hex::encode(&Sha256::digest(args.join("\0"))[..6]);
        let folder = own_folder.join(format!("packages-{hash}"));
        let is_for_runner = |name: &str| {
            let name = name.to_ascii_uppercase();
            is_inherited(&name) || name.starts_with("NPM_CONFIG_") || name.starts_with("UV_")
        };
        let mut env = service.env.clone();
        env.retain(|(name, _)| is_for_runner(&name.to_string_lossy()));
        env.extend(["HOME", "TMPDIR"].map(|name| (name.into(), folder.clone().into())));
        env.extend(cache_variables(&folder));
        let mut sandbox = base.clone();
        sandbox.network = true;
        sandbox.write.push(folder.clone());
        let command = Command {
            program: service.program.clone(),
            args,
            env,
            cwd: Some(folder.clone()),
            sandbox: Some(sandbox),
        };
        Some(Self { command, folder })
    }

    pub(super) fn offline_variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let offline = ["npm_config_offline", "UV_OFFLINE"].map(|name| (name.into(), "true".into()));
        cache_variables(&self.folder).into_iter().chain(offline)
    }

    /// It happens once, and into an empty folder: what the service has left there must never run with a network.
    pub async fn run(&self, log: &dyn LogSink, reaper: Option<Reaper>) -> Result<(), Message> {
        let done = self.folder.with_extension("fetched");
        if fs::metadata(&done).await.is_ok() && fs::metadata(&self.folder).await.is_ok() {
            return Ok(());
        }
        let first_line = log.last_number();
        let fetching = async {
            let _ = fs::remove_dir_all(&self.folder).await;
            fs::create_dir_all(&self.folder).await?;
            let (mut process, pipes) = Process::spawn(&self.command, reaper).await?;
            drop(pipes.stdin);
            let mut lines = BufReader::new(pipes.stderr.take(MOST_PRINTED_BYTES)).split(b'\n');
            while let Some(line) = lines.next_segment().await? {
                log.push(LogSource::Stderr, &String::from_utf8_lossy(&line));
            }
            let has_worked = process.exited().await?.success();
            if has_worked {
                fs::write(&done, "").await?;
            }
            Ok(has_worked)
        };
        match fetching.await {
            Ok(true) => Ok(()),
            Ok(false) => Err(Code::DownloadFailed.with("stderr", log.last_words(first_line))),
            Err(error) => {
                let failed = Code::SpawnFailed.with("command", self.command.program.display());
                Err(failed.with_io_error("cause", &error))
            }
        }
    }
}

fn cache_variables(folder: &Path) -> [(OsString, OsString); 2] {
    [("npm_config_cache", "npm"), ("UV_CACHE_DIR", "uv")]
        .map(|(name, cache)| (name.into(), folder.join(cache).into()))
}

/// Returns the arguments with which the runner installs the same package, and then runs nothing of it.
fn fetching_args(runner: &str, args: &[String]) -> Option<Vec<String>> {
    let (naming_flags, idle): (&[&str], &[&str]) = match runner {
        "npx" => (&["--package", "-p"], &["--yes", "--call", "true"]),
        "uvx" => (&["--from"], &["python", "-c", ""]),
        _ => return None,
    };
    let mut words = args.iter();
    let mut fetching = Vec::new();
    let mut has_package = false;
    let first_name = loop {
        let word = words.next()?;
        if !word.starts_with('-') {
            break word;
        }
        has_package |= naming_flags.contains(&word.split('=').next()?);
        fetching.extend((word != "--").then(|| word.clone()));
        let is_switch =
            word.starts_with("--no-") || SWITCHES.split(' ').any(|switch| switch == word);
        if !is_switch && !word.contains('=') {
            fetching.push(words.next()?.clone());
        }
    };
    if !has_package {
        fetching.push(format!("{}={first_name}", naming_flags[0]));
    }
    fetching.extend(idle.iter().map(|&word| word.to_owned()));
    Some(fetching)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runners_own_arguments_are_used() {
        for (runner, args, expected) in [
            (
                "npx",
                "-y @a/b --token t",
                "-y --package=@a/b --yes --call true",
            ),
            ("npx", "-p a -- b /notes", "-p a --yes --call true"),
            (
                "uvx",
                "--with c -q a@1 --db x",
                "--with c -q --from=a@1 python -c ",
            ),
            ("uvx", "--from=a b", "--from=a python -c "),
        ] {
            let args: Vec<_> = args.split(' ').map(str::to_owned).collect();
            assert_eq!(fetching_args(runner, &args).unwrap().join(" "), expected);
        }
    }
}
