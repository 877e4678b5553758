//! `service install` and `service uninstall`: start the console at login, or stop doing so.

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use api::Access;
use clap::{Args, Subcommand};

use super::print::print_text;
use super::serve::Serve;
use crate::cli::{TOKEN_VARIABLE, given_token};
use crate::login::{EntryFile, Launch, Manager, this_systems_manager};
use crate::words::t;
use crate::{running, state};

#[derive(Subcommand)]
pub enum Action {
    /// Run `serve` with these options, in this folder and with this PATH, now and at each login
    Install(Box<Install>),
    /// Stop that console, and start it no more. Its files stay
    Uninstall {
        /// Name the entry, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub struct Install {
    #[command(flatten)]
    serve: Serve,
    /// Print the entry, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(action: Action) -> Result<()> {
    let manager = this_systems_manager()?;
    match action {
        Action::Install(options) => install(&*manager, *options),
        Action::Uninstall { dry_run } => uninstall(&*manager, dry_run),
    }
}

fn install(manager: &dyn Manager, Install { mut serve, dry_run }: Install) -> Result<()> {
    serve.files = serve.files.without_search();
    let path = manager.entry_path().display();
    let entry = EntryFile::open(manager.entry_path())?;
    if dry_run {
        let launch = launch(&serve, &serve.files.data_path()?)?;
        print_text(&format!("{path}:\n{}", manager.entry_text(&launch)?));
        return Ok(());
    }
    let data = serve.files.data_folder()?;
    let data_path = running::path_of(&data);
    let launch = launch(&serve, &data_path)?;
    let token_file = data.path(Access::TOKEN_FILE);
    let token = token_to_keep(&token_file)?;

    entry.write(&manager.entry_text(&launch)?)?;
    if let Err(error) = manager.enable() {
        entry.restore()?;
        return Err(error.context(t!("nothing was installed", "未安装任何内容")));
    }
    let mut report = vec![
        t!("Installed {path}", "已安装 {path}"),
        t!(
            "Configuration: {}",
            "配置文件：{}",
            serve.files.paths()?.config.display()
        ),
        t!("Log: {}", "日志：{}", manager.log_hint(&launch)),
    ];
    if entry.existed() {
        report.push(t!(
            "It replaces your earlier entry. If the port is another, connect your clients again.",
            "它替换了之前的启动项。如果端口变了，请重新接入各客户端。"
        ));
    }
    if let Some(token) = token {
        let file = token_file.display();
        data.write(Access::TOKEN_FILE, token.as_bytes())
            .with_context(|| {
                t!(
                    "{path} is installed, but {file} cannot be written",
                    "已安装 {path}，但无法写入 {file}"
                )
            })?;
        report.push(t!(
            "The token in {TOKEN_VARIABLE} is now kept in {file}",
            "{TOKEN_VARIABLE} 中的令牌现已保存到 {file}"
        ));
    }
    let outcome = start_afresh(manager, &entry, serve.listen, &data_path);
    print_text(&report.join("\n"));
    print_text(&outcome.context(t!(
        "the console is installed, but did not start",
        "控制台已安装，但未能启动"
    ))?);
    Ok(())
}

/// Replaces the console of an earlier entry, but leaves any other alone. Says what came of it.
fn start_afresh(
    manager: &dyn Manager,
    entry: &EntryFile<'_>,
    listen: SocketAddr,
    data: &Path,
) -> Result<String> {
    if entry.existed() {
        manager.stop()?;
    }
    let obstacle = if let Some(url) = running::address(data) {
        t!(
            "a console already runs on these files, at {url}",
            "已有控制台在 {url} 使用这些文件"
        )
    } else if let Err(error) = TcpListener::bind(listen) {
        t!(
            "{listen} cannot be listened on: {error}",
            "无法监听 {listen}：{error}"
        )
    } else {
        manager.start()?;
        return Ok(t!(
            "Started. `mcp-console open` signs you in.",
            "已启动。运行 `mcp-console open` 即可登录。"
        ));
    };
    Ok(t!(
        "Not started now, since {obstacle}\nIt starts at your next login, or when you install again.",
        "暂未启动：{obstacle}\n它会在下次登录或重新安装时启动。"
    ))
}

fn uninstall(manager: &dyn Manager, dry_run: bool) -> Result<()> {
    let path = manager.entry_path().display();
    let entry = EntryFile::open(manager.entry_path())?;
    if !entry.existed() {
        print_text(&t!("Nothing is installed at {path}", "{path} 处没有启动项"));
        return Ok(());
    }
    if dry_run {
        print_text(&t!("Would remove {path}", "将删除 {path}"));
        return Ok(());
    }
    let still_there = || t!("{path} is still installed", "{path} 仍未卸载");
    let stopped = manager.stop().with_context(still_there)?;
    manager.disable().with_context(still_there)?;
    entry.remove()?;
    print_text(&t!("Removed {path}", "已删除 {path}"));
    if !stopped {
        print_text(&t!(
            "A console that it started goes on until you close its window.",
            "它已启动的控制台会继续运行，直到你关闭其窗口。"
        ));
    }
    Ok(())
}

/// Every path is spelled out, so that a file which appears later cannot change what is served.
fn launch(serve: &Serve, data: &Path) -> Result<Launch> {
    let paths = serve.files.paths()?;
    let mut options = vec![
        ("--config", Launch::text(&paths.config)?),
        ("--settings", Launch::text(&paths.settings)?),
        ("--data-dir", Launch::text(data)?),
        ("--listen", serve.listen.to_string()),
    ];
    if let Some(url) = &serve.public_url {
        options.push(("--public-url", url.to_string()));
    }
    for host in &serve.trusted_host {
        options.push(("--trusted-host", Launch::text(host)?));
    }
    let mut arguments = vec!["serve".to_owned()];
    for (name, value) in options {
        arguments.extend([name.to_owned(), value]);
    }

    // An empty token means the stored one, whatever the manager's own environment holds.
    let mut variables = vec![(TOKEN_VARIABLE, String::new())];
    // Commands look for the console in the state folder, so both must mean the same one.
    for name in ["PATH", state::VARIABLE] {
        if let Some(value) = env::var_os(name) {
            variables.push((name, Launch::text(value)?));
        }
    }
    Ok(Launch {
        program: Launch::text(env::current_exe()?)?,
        arguments,
        working_folder: Launch::text(env::current_dir()?)?,
        variables,
        log_file: Launch::text(data.join("console.log"))?,
    })
}

/// An entry is not private, so a token from the environment goes into the data folder. It replaces no other.
fn token_to_keep(file: &Path) -> Result<Option<String>> {
    let Some(given) = given_token() else {
        return Ok(None);
    };
    api::Access::check_usable(&given, TOKEN_VARIABLE)?;
    if !file.exists() {
        return Ok(Some(given));
    }
    let path = file.display();
    let stored =
        fs::read_to_string(file).with_context(|| t!("cannot read {path}", "无法读取 {path}"))?;
    if stored.trim() != given {
        bail!(t!(
            "{TOKEN_VARIABLE} differs from the token in {path}, which the console would use at login; \
             unset the variable to keep that token, or delete the file to keep this one",
            "{TOKEN_VARIABLE} 与控制台登录启动时将使用的 {path} 中的令牌不同；取消该变量可保留原令牌，删除该文件则改用此令牌"
        ));
    }
    Ok(None)
}
