//! What a sandboxed service gets besides the folders that the admin names: the system, its runtime, and a folder
//! of its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use model::{Code, Message};
use process::{Command, Sandbox};
use sha2::{Digest, Sha256};

use super::fetch::Fetch;
use super::runner::Runner;

/// Of `/proc`, only what is about the machine is here. The rest would show other processes' arguments.
const SYSTEM: &str = "/bin /sbin /lib /lib32 /lib64 /usr /etc /nix/store /snap /run/systemd/resolve /run/resolvconf \
    /dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat /proc/version /proc/loadavg /proc/uptime \
    /sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm";

/// A console that runs as root could read these.
const SYSTEMS_SECRETS: &str =
    "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private";

/// A runtime has these beside its `bin`.
const OF_RUNTIME: [&str; 5] = ["bin", "lib", "lib64", "ssl", "pyvenv.cfg"];

const CERTIFICATE_VARIABLES: [&str; 5] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
];

/// Where the console keeps things.
#[derive(Clone)]
pub struct Places {
    pub data: PathBuf,
    /// Its configuration files, which need not exist.
    pub files: Vec<PathBuf>,
}

impl Places {
    pub fn sandbox_of(&self, service: &str) -> PathBuf {
        let hash = hex::encode(&Sha256::digest(service)[..8]);
        self.data.join("sandboxes").join(hash)
    }

    /// Returns a folder that the service is given, and that has the console's own files in it. Without a sandbox,
    /// its arguments are all that tells which folders it uses. It blocks.
    pub fn reached_by(&self, command: &Command, grants: Option<&Sandbox>) -> Option<PathBuf> {
        let cwd = command.cwd.clone().unwrap_or_default();
        let of_argument = |word: &String| {
            let value = word.split_once('=').map_or(&**word, |(_, value)| value);
            dunce::canonicalize(cwd.join(value))
                .ok()
                .filter(|path| !value.is_empty() && path.is_dir())
        };
        let given: Vec<_> = match grants {
            Some(grants) => [&*grants.read, &*grants.write].concat(),
            None => command.args.iter().filter_map(of_argument).collect(),
        };
        let own = self.resolved();
        let overlaps = |folder: &PathBuf| {
            own.iter()
                .any(|own| own.starts_with(folder) || folder.starts_with(own))
        };
        given.into_iter().find(overlaps)
    }

    fn resolved(&self) -> Vec<PathBuf> {
        let own = self.files.iter().chain([&self.data]);
        own.filter_map(|path| dunce::canonicalize(path).ok())
            .collect()
    }
}

/// Puts the command in its sandbox. Returns the download that must come first, if it will have no network. It blocks.
pub fn confine(
    command: &mut Command,
    grants: Sandbox,
    service: &str,
    places: &Places,
) -> Result<Option<Fetch>, Message> {
    Sandbox::check_support().map_err(|error| Code::SandboxUnavailable.with("cause", error))?;
    if Runner::of(&command.program.to_string_lossy()) == Some(Runner::Docker) {
        return Err(Code::SandboxNotForDocker.into());
    }
    let mut private = places.resolved();
    private.extend(std::env::home_dir());
    private.extend(SYSTEMS_SECRETS.split(' ').map(PathBuf::from));
    let mut sandbox = Sandbox::default();
    let mut runtime = runtime_of(command);
    runtime.retain(|path| !is_below(path, &grants.write));
    for folder in SYSTEM.split(' ').map(PathBuf::from).chain(runtime) {
        add_without(&folder, &private, &mut sandbox.read);
    }
    sandbox.write.push("/dev/null".into());
    // They would lead to the user's own caches.
    command
        .env
        .retain(|(name, _)| !name.to_string_lossy().starts_with("XDG_"));
    if let Some(pythons) = uvs_pythons() {
        command
            .env
            .insert(0, ("UV_PYTHON_INSTALL_DIR".into(), pythons.into()));
    }

    let own = places.sandbox_of(service);
    let fetch = (!grants.network)
        .then(|| Fetch::before(command, &sandbox, &own))
        .flatten();
    let home = own.join("home");
    let temp = home.join("tmp");
    let unwritable = Code::SandboxPathMissing.with("path", temp.display());
    fs::create_dir_all(&temp).map_err(|error| unwritable.with_io_error("cause", &error))?;
    command.env.push(("HOME".into(), home.clone().into()));
    command
        .env
        .extend(["TMPDIR", "TEMP", "TMP"].map(|name| (name.into(), temp.clone().into())));
    if let Some(fetch) = &fetch {
        command.env.extend(fetch.offline_variables());
        sandbox.write.push(fetch.folder.clone());
    }
    sandbox.read.extend(grants.read);
    sandbox.write.extend(grants.write.into_iter().chain([home]));
    sandbox.network = grants.network;
    command.sandbox = Some(sandbox);
    Ok(fetch)
}

/// A path below a writable folder needs no rule of its own, and must get none: the service could make it a link to
/// anywhere.
pub(super) fn is_below(path: &Path, writable: &[PathBuf]) -> bool {
    let mut above = path.ancestors().skip(1).flat_map(dunce::canonicalize);
    above.any(|folder| writable.iter().any(|own| folder.starts_with(own)))
}

/// Returns the program, and what it, Node.js and Python need to run.
fn runtime_of(command: &Command) -> Vec<PathBuf> {
    let variable = |wanted: &str| -> Option<&OsString> {
        Some(&command.env.iter().rfind(|(name, _)| name == wanted)?.1)
    };
    let on_path = |name| which::which_in(name, variable("PATH"), "/").ok();
    let interpreters = ["node", "python3"].into_iter().filter_map(on_path);
    let mut paths = Vec::from_iter(uvs_pythons());
    for found in interpreters.chain([command.program.clone()]) {
        // A virtual environment is beside the link, and its interpreter beside the link's target.
        for program in dunce::canonicalize(&found).into_iter().chain([found]) {
            let bin = program.parent().filter(|folder| folder.ends_with("bin"));
            if let Some(prefix) = bin.and_then(Path::parent) {
                paths.extend(OF_RUNTIME.map(|part| prefix.join(part)));
            }
            paths.push(program);
        }
    }
    paths.extend(
        CERTIFICATE_VARIABLES
            .into_iter()
            .filter_map(variable)
            .map(PathBuf::from),
    );
    paths
}

/// Without the interpreters that uv has installed for the user, each sandbox would download one.
fn uvs_pythons() -> Option<PathBuf> {
    let folder = std::env::home_dir()?.join(".local/share/uv/python");
    let mut installed = fs::read_dir(&folder).ok()?.flatten();
    installed
        .any(|entry| entry.path().join("bin").is_dir())
        .then_some(folder)
}

/// A rule covers all that is below its folder. So where something private is below, the rest is added piece by piece.
fn add_without(path: &Path, private: &[PathBuf], allowed: &mut Vec<PathBuf>) {
    let Ok(path) = dunce::canonicalize(path) else {
        return;
    };
    if !private.iter().any(|own| own.starts_with(&path)) {
        allowed.push(path);
    } else if !private.contains(&path) {
        // What a link leads to is allowed, or not, where it lies.
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| !entry.path().is_symlink()) {
            add_without(&entry.path(), private, allowed);
        }
    }
}
