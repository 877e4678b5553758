//! `serve`: runs the console until it is told to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use api::{Access, App, Console, Routes, Site};
use clap::Args;
use gateway::Gateway;
use hub::reaper::Reaper;
use reqwest::Url;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::browser;
use crate::cli::{Files, given_token};
use crate::running::{self, Presence};
use crate::words::t;

/// After SIGTERM or Ctrl-C, calls in flight have this long.
const FINISH_WITHIN: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    pub files: Files,
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8741")]
    pub listen: SocketAddr,
    /// The URL that people use when a proxy stands in front, such as https://example.com/hub/
    #[arg(long, value_name = "URL")]
    pub public_url: Option<Url>,
    /// A further host name or address under which the console may be reached; may be repeated
    #[arg(long, value_name = "HOST")]
    pub trusted_host: Vec<String>,
}

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    serve: Serve,
    /// Open the console in a browser, signed in
    #[arg(long)]
    open: bool,
}

pub fn run(options: Options) -> Result<()> {
    #[cfg(unix)]
    crate::listen::raise_descriptor_limit();
    // Freeing a large block raises glibc's thresholds for mapping and trimming (see mallopt(3)). Without that, each
    // large message takes its pages from the kernel anew, which is most of the cost of relaying it.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
    super::block_on(serve(options))
}

async fn serve(options: Options) -> Result<()> {
    let Serve {
        files,
        listen,
        public_url,
        trusted_host,
    } = options.serve;
    let stop = stop_requested()?;
    let listener = TcpListener::bind(listen)
        .await
        .map_err(|error| cannot_listen(listen, error))?;
    let site = Site {
        listen: listener.local_addr()?,
        public_url,
        trusted_hosts: trusted_host,
        routed_host: Default::default(),
    };
    let files = files.without_search();
    let paths = files.paths()?;
    let data = files.data_folder()?;
    let access = Arc::new(Access::new(site.clone(), given_token(), &data)?);

    let presence = Presence::announce(&paths, &data, &site);
    let greeting = t!(
        "Configuration: {}\nSign in: {}",
        "配置文件：{}\n登录链接：{}",
        paths.config.display(),
        access.sign_in_link()
    );
    let data_path = running::path_of(&data);
    if listen.ip().is_unspecified() && site.public_url.is_none() && site.trusted_hosts.is_empty() {
        tracing::warn!(
            "only requests for localhost are served; name this machine with --trusted-host or --public-url"
        );
    }
    // On Windows each service is in a job, which the system ends with the console.
    let reaper = cfg!(unix).then(Reaper::default);
    let console = Console::open(api::Options {
        paths,
        data,
        reaper: reaper.clone(),
        site: Some(site),
    })?;
    println!("{greeting}");
    if options.open {
        println!(
            "{}",
            t!(
                "Keep this window open. Closing it stops the console and its services.",
                "请保持此窗口打开。关闭窗口会停止控制台及其服务。"
            )
        );
        let link = access.one_time_link(api::Who::AdminToken, &http::HeaderMap::new());
        tokio::task::spawn_blocking(move || browser::show(&link, Some(&data_path)));
    }
    let gateway = Gateway::new(console.hub.clone(), access.admin_token());
    start_background_tasks(&console, &gateway, reaper);
    let app = App {
        console: console.clone(),
        access,
        gateway: gateway.clone(),
    };
    app.follow_other_consoles();
    #[cfg(feature = "ui")]
    let pages = crate::ui::pages(&app);
    #[cfg(not(feature = "ui"))]
    let pages = api::Pages::default();
    tokio::select! {
        never = crate::listen::serve(listener, Routes::new(app, pages)) => match never {},
        () = stop => {}
    }
    // The port is free from here on, and another program may take it.
    drop(presence);
    let _ = timeout(FINISH_WITHIN, finish_calls(&console.hub)).await;
    tokio::join!(console.hub.stop(), gateway.store());
    Ok(())
}

fn cannot_listen(address: SocketAddr, error: std::io::Error) -> anyhow::Error {
    let advice = t!(
        "cannot listen on {address}. If another console has that port, close it; or run `mcp-console serve --listen 127.0.0.1:PORT` with another",
        "无法监听 {address}。如果另一个控制台占用了该端口，请先关闭它；也可以运行 `mcp-console serve --listen 127.0.0.1:端口` 换一个端口"
    );
    anyhow::Error::new(error).context(advice)
}

async fn finish_calls(hub: &hub::Hub) {
    while hub.calls_in_flight() > 0 {
        sleep(Duration::from_millis(20)).await;
    }
}

fn start_background_tasks(console: &Arc<Console>, gateway: &Arc<Gateway>, reaper: Option<Reaper>) {
    let hub = &console.hub;
    if let Some(reaper) = reaper {
        // After an upgrade has replaced the program, the system no longer knows this path.
        let program = std::env::current_exe().unwrap_or_default();
        hub.keep_running("reaper", move || {
            let mut command = tokio::process::Command::new(&program);
            command.arg("reaper");
            reaper.clone().keep_helper(command)
        });
    }
    console.watch();
    let own_gateway = gateway.clone();
    hub.keep_running("sessions", move || own_gateway.clone().keep_up());
    let own_gateway = gateway.clone();
    hub.keep_running("index", move || own_gateway.clone().keep_indexing());
    let console = console.clone();
    let gateway = gateway.clone();
    hub.keep_running("routing", move || {
        console.clone().keep_maibot_listing(gateway.clone())
    });
}

#[cfg(unix)]
fn stop_requested() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_requested() -> Result<impl Future<Output = ()>> {
    Ok(async {
        let _ = tokio::signal::ctrl_c().await;
    })
}
