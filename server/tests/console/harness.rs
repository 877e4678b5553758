use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

pub use reqwest::Method;
use reqwest::{Client, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
pub use serde_json::{Value, json};
pub use tempfile::TempDir;

pub const TOKEN: &str = "admin-token-for-tests";
const BINARY: &str = env!("CARGO_BIN_EXE_mcp-console");

static NOWHERE: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
    let (held, port) = reserved_port();
    std::mem::forget(held);
    format!("http://127.0.0.1:{port}")
});

/// A running console with a folder of its own.
pub struct TestApp {
    pub dir: TempDir,
    pub url: String,
    pub link: String,
    pub process: Child,
    pub http: Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    pub text: String,
    pub json: Value,
}

impl TestApp {
    pub fn start(config: &str) -> Self {
        Self::with_settings(config, "")
    }

    pub fn with_settings(config: &str, settings: &str) -> Self {
        Self::launch(folder(config, settings), &[], &[])
    }

    pub fn launch(dir: TempDir, args: &[&str], env: &[(&str, &str)]) -> Self {
        let started = serve(&dir, args, env);
        Self::of(dir, started)
    }

    /// Through a wrapper, which is given the binary's path as its last argument.
    pub fn wrapped(dir: TempDir, wrapper: &[&str]) -> Self {
        let started = until_listening(
            &dir,
            isolated(wrapper[0], &dir).args(&wrapper[1..]).arg(BINARY),
        );
        Self::of(dir, started)
    }

    /// A number from the process's status, such as `VmRSS` in KiB. Linux only.
    pub fn process_status(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        status
            .split_whitespace()
            .skip_while(|word| *word != format!("{field}:"))
            .nth(1)
            .unwrap()
            .parse()
            .unwrap()
    }

    fn of(dir: TempDir, (process, link): (Child, String)) -> Self {
        let url = link.split("/login").next().unwrap().to_owned();
        Self {
            dir,
            url,
            link,
            process,
            http: client(),
        }
    }

    pub fn restart(&mut self, signal: Signal) {
        self.stop(signal);
        (self.process, self.link) = serve(&self.dir, &[], &[]);
        self.url = self.link.split("/login").next().unwrap().to_owned();
    }

    /// Clients keep their URL across this one.
    pub async fn restart_in_place(&mut self, signal: Signal) {
        self.stop(signal);
        let address = self.url.trim_start_matches("http://");
        (self.process, self.link) = serve(&self.dir, &["--listen", address], &[]);
        // The client's pool needs a turn to notice that its connections have closed.
        tokio::time::sleep(Duration::from_millis(50)).await;
    }

    pub fn stop(&mut self, signal: Signal) {
        if self.process.try_wait().unwrap().is_none() {
            send_signal(self.process.id(), signal);
            self.process.wait().unwrap();
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn config(&self) -> String {
        self.read("bot_config.toml")
    }

    pub fn settings(&self) -> String {
        self.read("mcp-console.toml")
    }

    pub fn log(&self) -> String {
        self.read("log")
    }

    /// The log has a thread of its own, so a line may come after what it tells of.
    pub async fn until_logged(&self, part: &str) {
        until(async || self.log(), |log| log.contains(part)).await;
    }

    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub fn api(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, &format!("/api/v1{path}"))
            .bearer_auth(TOKEN)
    }

    pub async fn get(&self, path: &str) -> Value {
        send(self.api(Method::GET, path)).await.ok()
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        send(self.api(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        send(self.api(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        send(self.api(Method::DELETE, path)).await
    }

    pub async fn row(&self, name: &str) -> Value {
        let state = self.get("/state").await;
        state["services"]
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["name"] == name)
            .cloned()
            .unwrap_or_default()
    }

    pub async fn until_row(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        until(async || self.row(name).await, holds).await
    }

    pub async fn connected(&self, name: &str) -> Value {
        self.until_row(name, |row| row["state"] == "connected")
            .await
    }

    /// The service's error.
    pub async fn failed(&self, name: &str) -> String {
        self.until_row(name, |row| row["state"] == "error").await["error"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// The process ids that a testkit wrote to its `starts_file`.
    pub fn starts(&self, file: &str) -> Vec<u32> {
        self.read(file)
            .lines()
            .map(|pid| pid.parse().unwrap())
            .collect()
    }
}

impl Drop for TestApp {
    fn drop(&mut self) {
        self.stop(Signal::KILL);
        if std::thread::panicking() {
            eprintln!("--- the console's log\n{}", self.log());
        }
    }
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(
            (200..300).contains(&self.status),
            "{}: {}",
            self.status,
            self.text
        );
        self.json
    }

    /// The field and code of each problem of a 422.
    #[track_caller]
    pub fn problems(&self) -> Vec<(&str, &str)> {
        assert_eq!(self.status, 422, "{}", self.text);
        let problems = self.json["problems"].as_array().unwrap().iter();
        problems
            .map(|problem| {
                (
                    problem["path"].as_str().unwrap(),
                    problem["reason"]["code"].as_str().unwrap(),
                )
            })
            .collect()
    }
}

pub fn client() -> Client {
    let builder = Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none());
    builder.build().unwrap()
}

pub async fn send(request: RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let text = response.text().await.unwrap();
    Answer {
        status,
        headers,
        json: serde_json::from_str(&text).unwrap_or_default(),
        text,
    }
}

/// Looks until the value is as wanted. The deadline only ends a hang; it measures nothing.
pub async fn until<T: std::fmt::Debug>(look: impl AsyncFn() -> T, holds: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + Duration::from_secs(45);
    loop {
        let value = look().await;
        if holds(&value) {
            return value;
        }
        assert!(Instant::now() < deadline, "still {value:?}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub fn folder(config: &str, settings: &str) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, text) in [("bot_config.toml", config), ("mcp-console.toml", settings)] {
        if !text.is_empty() {
            fs::write(dir.path().join(name), text).unwrap();
        }
    }
    dir
}

pub fn command(dir: &TempDir) -> Command {
    isolated(BINARY, dir)
}

fn isolated(program: &str, dir: &TempDir) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(dir)
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("HOME", dir.path());
    command.env("MCP_CONSOLE_TOKEN", TOKEN).stdin(Stdio::null());
    // No test may reach the real ones, whichever route it calls.
    for variable in [
        "MCP_CONSOLE_REGISTRY",
        "MCP_CONSOLE_GITHUB_API",
        "MCP_CONSOLE_GITHUB_RAW",
    ] {
        command.env(variable, &*NOWHERE);
    }
    command
}

/// Puts a shell script in the folder's `bin`, to stand in for a program of the system. Returns that folder.
pub fn stand_in(dir: &TempDir, name: &str, script: &str) -> PathBuf {
    let bin = dir.path().join("bin");
    fs::create_dir_all(&bin).unwrap();
    // Another process writes it. A file that this one held open during a neighbour's fork could not be run.
    let written = Command::new("sh")
        .args([
            "-c",
            r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#,
        ])
        .arg(bin.join(name))
        .arg(script)
        .status();
    assert!(written.unwrap().success());
    bin
}

/// Runs a command to its end: exit code, stdout and stderr.
pub fn run(dir: &TempDir, args: &[&str]) -> (i32, String, String) {
    finish(command(dir).args(args))
}

pub fn finish(command: &mut Command) -> (i32, String, String) {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    (
        status.code().unwrap(),
        String::from_utf8(stdout).unwrap(),
        String::from_utf8(stderr).unwrap(),
    )
}

/// The process and its sign-in link.
pub fn serve(dir: &TempDir, args: &[&str], env: &[(&str, &str)]) -> (Child, String) {
    let mut command = command(dir);
    command.arg("serve").args(args).envs(env.iter().copied());
    if !args.contains(&"--listen") {
        command.args(["--listen", "127.0.0.1:0"]);
    }
    until_listening(dir, &mut command)
}

fn until_listening(dir: &TempDir, command: &mut Command) -> (Child, String) {
    let log = fs::File::options()
        .create(true)
        .append(true)
        .open(dir.path().join("log"))
        .unwrap();
    let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let link = lines.find_map(|line| line.strip_prefix("Sign in: ").map(str::to_owned));
    (
        process,
        link.unwrap_or_else(|| panic!("{}", fs::read_to_string(dir.path().join("log")).unwrap())),
    )
}

pub fn testkit() -> String {
    PathBuf::from(BINARY)
        .with_file_name("examples/testkit")
        .display()
        .to_string()
}

/// A `[[mcp.servers]]` entry that runs the testkit on stdio.
pub fn local(name: &str, script: Value) -> String {
    format!(
        "[[mcp.servers]]\nname = {}\ncommand = {}\nargs = [{}]\n",
        json!(name),
        json!(testkit()),
        json!(script.to_string())
    )
}

/// Settings with these client keys. Each one's name is also its secret.
pub fn keys(names: &[&str]) -> String {
    let key = |name: &&str| format!("[keys.{name}]\nsha256 = '{}'\n", gateway::hash_key(name));
    names.iter().map(key).collect()
}

pub fn remote(name: &str, transport: &str, url: &str) -> String {
    format!(
        "[[mcp.servers]]\nname = {}\ntransport = {}\nurl = {}\n",
        json!(name),
        json!(transport),
        json!(url)
    )
}

/// The testkit on a port.
pub struct HttpKit {
    process: Child,
    pub port: u16,
}

impl HttpKit {
    pub fn start(script: Value) -> Self {
        Self::on(0, script)
    }

    pub fn on(port: u16, mut script: Value) -> Self {
        script["port"] = port.into();
        let mut process = Command::new(testkit())
            .arg(script.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let port = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap()
            .parse()
            .unwrap();
        Self { process, port }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }
}

impl Drop for HttpKit {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A port that is ours, and refuses connections until a server binds it too.
pub fn reserved_port() -> (tokio::net::TcpSocket, u16) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

/// Serves a router on loopback for as long as the test runs, and returns its URL.
pub async fn mock(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

pub fn send_signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// A zombie counts as gone: an orphan is reaped by init, which is not ours to test.
pub fn is_running(pid: u32) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", &pid.to_string()])
        .output()
        .unwrap()
        .stdout;
    !state.trim_ascii().is_empty() && !state.trim_ascii().starts_with(b"Z")
}

pub async fn until_gone(pid: u32) {
    until(async || is_running(pid), |running| !running).await;
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

pub fn query_of(url: &str) -> std::collections::HashMap<String, String> {
    let url = reqwest::Url::parse(url).unwrap();
    url.query_pairs().into_owned().collect()
}
