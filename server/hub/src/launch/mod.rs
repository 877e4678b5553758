//! How a service connects. Only a change to this restarts it.

mod cmd;
mod env_file;
mod fetch;
mod runner;
mod sandbox;
mod slow_file;
mod variables;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use model::secret::{Place, secrets_in};
use model::{
    AuthMode, Client, Code, Instances, Message, Mirrors, Secret, Service, ServiceSettings,
    Transport, in_home_folder,
};
use net::Trust;
use process::Command;
use protocol::{Abilities, Json};
use rmcp::model::Implementation;
use sha2::{Digest, Sha256};
use upstream::{ClientInfo, Remote, Target};
use url::Url;

use self::runner::{Runner, program_name};
use crate::secrets::Secrets;
pub use env_file::parse as parse_env_file;
pub use fetch::Fetch;
pub use sandbox::{Places, confine};
pub use variables::{Variables, is_inherited, references};

const MOST_CA_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The entry, without the fields that its transport does not use.
    service: Service<Secret>,
    cwd: Option<PathBuf>,
    env_file: Option<PathBuf>,
    ca_file: Option<PathBuf>,
    /// This is the value of `${PROJECT}`.
    project: Option<PathBuf>,
    sandbox: Option<model::Sandbox>,
    /// Relative paths in the sandbox start here.
    folder: PathBuf,
    /// These are the stored secrets that it refers to, with every key's values.
    pub secrets: Secrets,
    /// The number of the key whose instance this is.
    key: Option<u64>,
    pub instances: Instances,
    pub client: ClientInfo,
}

impl Launch {
    /// Relative paths start at `folder`.
    pub fn new(
        service: &Service<Secret>,
        settings: &ServiceSettings,
        client: &Client,
        abilities: Abilities,
        folder: &Path,
    ) -> Self {
        let Service {
            transport,
            command,
            args,
            env,
            url,
            headers,
            http_timeout_seconds,
            authorization,
            ..
        } = service.clone();
        let is_local = transport == Transport::Stdio;
        let service = if is_local {
            Service {
                command,
                args,
                env,
                ..Service::default()
            }
        } else {
            Service {
                transport,
                url,
                headers,
                http_timeout_seconds,
                authorization,
                ..Service::default()
            }
        };
        let path = |path: &String| full_path(path, folder);
        Self {
            service,
            cwd: settings.cwd.as_ref().filter(|_| is_local).map(path),
            env_file: settings.env_file.as_ref().map(path),
            ca_file: settings.ca_file.as_ref().filter(|_| !is_local).map(path),
            project: None,
            sandbox: settings.sandbox.clone().filter(|_| is_local),
            folder: folder.to_owned(),
            secrets: Secrets::default(),
            key: None,
            instances: settings.instances,
            client: ClientInfo {
                implementation: Implementation::new(&client.client_name, &client.client_version),
                abilities,
            },
        }
    }

    /// The first instance of a service that runs for each project belongs to none. It is given the
    /// first of the allowed folders, so that it can start and list its tools.
    #[must_use]
    pub fn among(mut self, project_folders: &[PathBuf]) -> Self {
        if self.instances == Instances::Project {
            self.project = project_folders.first().cloned();
        }
        self
    }

    /// Takes the secrets that it refers to, so that a change of one restarts it.
    #[must_use]
    pub fn with_secrets(mut self, all: &Secrets, settings: &ServiceSettings) -> Self {
        let texts = self
            .service
            .texts()
            .into_iter()
            .map(|(_, text)| text.expose());
        let texts = texts.chain([settings.oauth_client_secret.expose()]);
        let names: Vec<_> = texts
            .flat_map(references)
            .filter_map(|one| one.secret())
            .collect();
        self.secrets = all.named(&names);
        self
    }

    #[must_use]
    pub fn for_key(&self, key: u64) -> Self {
        Self {
            key: Some(key),
            ..self.clone()
        }
    }

    /// Returns the launch of one project's instance.
    #[must_use]
    pub fn for_project(&self, folder: &Path) -> Self {
        let mut launch = self.clone();
        launch.project = Some(folder.to_owned());
        launch.cwd = Some(folder.to_owned());
        launch.client.abilities |= Abilities::ROOTS;
        launch
    }

    /// Tells whether stored lists came from this same command or URL.
    pub fn fingerprint(&self) -> String {
        let described = Json::of(&(
            self.service.revealed(),
            self.cwd.as_deref().map(Path::to_string_lossy),
        ));
        let mut hash = Sha256::new_with_prefix(described.as_bytes());
        // A sandbox has a package cache of its own, so its first start downloads again.
        if let Some(sandbox) = &self.sandbox {
            hash.update([u8::from(sandbox.network)]);
        }
        hex::encode(hash.finalize())
    }

    /// Says whether its first start may have to download it.
    pub fn downloads(&self) -> bool {
        let command = self.service.command.expose();
        let program = match program_name(command).as_str() {
            "node" => return false,
            "cmd" => self.service.args.get(1).map_or("", Secret::expose),
            _ => command,
        };
        Runner::of(program).is_some()
    }

    pub fn transport(&self) -> Transport {
        self.service.transport
    }

    /// Reads the env file and expands variables. Every secret met on the way is added to
    /// `secrets`. It blocks.
    pub fn resolve(&self, mirrors: &Mirrors, secrets: &mut Vec<Secret>) -> Result<Target, Message> {
        secrets.extend(self.service.secrets());
        if self.instances == Instances::Project && self.project.is_none() {
            return Err(Code::ProjectFoldersMissing.into());
        }
        let mut variables = self.variables()?;
        for (_, text) in self.service.texts() {
            variables.require_secrets(text.expose())?;
        }
        let target = match self.service.transport {
            Transport::Stdio => self
                .command(&mut variables, mirrors, secrets)
                .map(Target::Command),
            _ => self.remote(&mut variables).map(Target::Remote),
        };
        secrets.extend(variables.secrets());
        if let Ok(Target::Remote(remote)) = &target {
            secrets.extend(secrets_in(remote.url.as_str(), Place::Url));
            // A service that echoes its query does so decoded.
            let values = remote.url.query_pairs().map(|(_, value)| value);
            secrets.extend(values.map(|value| value.into_owned().into()));
        }
        target
    }

    /// Returns what its sandbox names, with every link resolved. It blocks.
    pub fn grants(&self) -> Result<Option<process::Sandbox>, Message> {
        let Some(sandbox) = &self.sandbox else {
            return Ok(None);
        };
        let named_and_real = |path: &String| {
            let path = full_path(&self.expand(path.trim())?, &self.folder);
            let missing = Code::SandboxPathMissing.with("path", path.display());
            let real = dunce::canonicalize(&path);
            Ok((
                path,
                real.map_err(|error| missing.with_io_error("cause", &error))?,
            ))
        };
        let resolve = |paths: &[String]| -> Result<Vec<_>, Message> {
            paths.iter().map(named_and_real).collect()
        };
        let (read, write) = (resolve(&sandbox.read)?, resolve(&sandbox.write)?);
        let writable: Vec<_> = write.iter().map(|(_, real)| real.clone()).collect();
        let trusted = |paths: Vec<(PathBuf, PathBuf)>| {
            let outside = paths
                .into_iter()
                .filter(|(named, _)| !sandbox::is_below(named, &writable));
            outside.map(|(_, real)| real).collect()
        };
        Ok(Some(process::Sandbox {
            read: trusted(read),
            write: trusted(write),
            network: sandbox.network,
        }))
    }

    /// Expands the variables of one more value, as for this service. It blocks.
    pub fn expand(&self, text: &str) -> Result<String, Message> {
        self.variables()?.expand(text)
    }

    /// Reads the `ca_file`. It blocks.
    pub fn trust(&self) -> Result<Trust, Message> {
        let Some(path) = &self.ca_file else {
            return Ok(Trust::default());
        };
        let unusable = Code::CaFileUnusable.with("path", path.display());
        let file = slow_file::read(path, MOST_CA_BYTES);
        let file = file.map_err(|error| unusable.clone().with_io_error("cause", &error))?;
        Trust::of_file(&file).ok_or_else(|| unusable.with_message("cause", Code::NoCertificate))
    }

    fn variables(&self) -> Result<Variables, Message> {
        let from_file = self.env_file.as_deref().map(env_file::read).transpose()?;
        let mut variables = Variables::new(from_file.unwrap_or_default());
        variables.project = self.project.as_ref().map(|path| path.display().to_string());
        variables.stored = self.secrets.clone();
        variables.key = self.key;
        Ok(variables)
    }

    fn command(
        &self,
        variables: &mut Variables,
        mirrors: &Mirrors,
        secrets: &mut Vec<Secret>,
    ) -> Result<Command, Message> {
        let mut env = variables.inherited(mirrors);
        // The URL of a mirror or proxy may hold a password, which a package manager then prints.
        let values = env.iter().filter_map(|(_, value)| value.to_str());
        for url in values.filter(|value| value.contains("://")) {
            secrets.extend(secrets_in(url, Place::Url));
        }
        for (name, value) in &self.service.env {
            env.push((name.into(), variables.expand(value.expose())?.into()));
        }
        if let Some(missing) = self.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
            return Err(Code::FolderMissing.with("path", missing.display()));
        }
        let mut command = variables.expand(&with_home(self.service.command.expose().trim()))?;
        let is_path =
            |name: &OsString| name == "PATH" || cfg!(windows) && name.eq_ignore_ascii_case("PATH");
        let path = env
            .iter()
            .rev()
            .find(|(name, _)| is_path(name))
            .map(|(_, path)| path.clone())
            .unwrap_or_default();
        let cwd = self
            .cwd
            .clone()
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
        let args = self.service.args.iter();
        let mut args: Vec<_> = args
            .map(|argument| variables.expand_leniently(&with_home(argument.expose())))
            .collect();
        // A secret may be part text and part variable.
        let previous_words = std::iter::once("").chain(args.iter().map(String::as_str));
        for (word, previous) in args.iter().zip(previous_words) {
            secrets.extend(secrets_in(word, Place::Argument { previous }));
        }
        // `which` knows PATHEXT, so `npx` finds `npx.cmd` on Windows.
        let find = |command: &str| which::which_in(command, Some(&path), &cwd);
        if cfg!(windows)
            && let Some(inner) = cmd::only_program(&command, &args, &env)
            && (find(inner).is_ok() || Runner::of(inner).is_some())
        {
            command = inner.to_owned();
            args.drain(..2);
        }
        let program = find(&command).map_err(|_| not_found(&command, &path, &cwd))?;
        Ok(Command {
            program,
            args,
            env,
            cwd: self.cwd.clone(),
            sandbox: None,
        })
    }

    fn remote(&self, variables: &mut Variables) -> Result<Remote, Message> {
        let url = Url::parse(&variables.expand(self.service.url.expose())?).ok();
        let url = url
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or(Code::UrlInvalid)?;
        let mut headers = HeaderMap::new();
        let mut add = |name: &str, value: &str| {
            let header = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::try_from(value.trim()).ok());
            let (name, mut value) = header.ok_or_else(|| Code::HeaderInvalid.with("name", name))?;
            value.set_sensitive(true);
            headers.insert(name, value);
            Ok::<_, Message>(())
        };
        for (name, value) in &self.service.headers {
            add(name, &variables.expand(value.expose())?)?;
        }
        if self.service.authorization.mode == AuthMode::Bearer {
            let token = variables.expand(self.service.authorization.bearer_token.expose())?;
            add(AUTHORIZATION.as_str(), &format!("Bearer {}", token.trim()))?;
        }
        Ok(Remote {
            url,
            headers,
            trust: self.trust()?,
            tokens: None,
            timeout: Duration::from_secs_f64(self.service.http_timeout_seconds),
        })
    }
}

/// Resolves a path as the admin wrote it: `~` is the home folder, and a relative one starts at
/// `folder`.
pub fn full_path(path: &str, folder: &Path) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.components().chain(rest.components()).collect(),
        _ => folder.join(path),
    }
}

/// Expands a leading `~`, as the shell would have done that the command was written for.
fn with_home(text: &str) -> String {
    match (in_home_folder(text), std::env::home_dir()) {
        (Some(rest), Some(home)) => format!("{}{rest}", home.display()),
        _ => text.to_owned(),
    }
}

fn not_found(command: &str, path: &OsString, cwd: &Path) -> Message {
    let named = cwd.join(command);
    if command.contains(std::path::is_separator) && named.exists() {
        return Code::NotExecutable.with("command", command);
    }
    let (code, advice) = match Runner::of(command) {
        Some(runner) if !command.contains(' ') => (Code::CommandNotFound, Some(runner.advice())),
        _ if command.contains(' ') => (Code::CommandHasSpaces, Some(Code::SplitCommand.into())),
        _ => (Code::CommandNotFound, None),
    };
    let mut summary = Code::CommandMissing.with("command", command);
    if let Some(advice) = advice {
        summary = summary.with_message("advice", advice);
    }
    code.with("command", command)
        .with("path", path.display())
        .with_message("summary", summary)
}
