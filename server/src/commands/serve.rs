//! `serve`: runs the console until it is told to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use api::{Access, App, Console, Routes, Site};
use clap::Args;
use hub::reaper::Reaper;
use reqwest::Url;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::cli::{Files, TOKEN_VARIABLE};
use crate::running::Presence;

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

pub fn run(options: Serve) -> Result<()> {
    #[cfg(unix)]
    crate::listen::raise_descriptor_limit();
    // Freeing a large block raises glibc's thresholds for mapping and trimming (see mallopt(3)). Without that, each
    // large message takes its pages from the kernel anew, which is most of the cost of relaying it.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 << 20)));
    super::block_on(serve(options))
}

async fn serve(options: Serve) -> Result<()> {
    let Serve {
        files,
        listen,
        public_url,
        trusted_host,
    } = options;
    let stop = stop_requested()?;
    let listener = TcpListener::bind(listen)
        .await
        .with_context(|| format!("cannot listen on {listen}"))?;
    let site = Site {
        listen: listener.local_addr()?,
        public_url,
        trusted_hosts: trusted_host,
        routed_host: Default::default(),
    };
    let files = files.without_search();
    let paths = files.paths()?;
    let data = files.data_folder()?;
    let token = std::env::var(TOKEN_VARIABLE).ok();
    let access = Arc::new(Access::new(site.clone(), token, &data)?);

    let presence = Presence::announce(&paths, &data, &site);
    let greeting = format!(
        "Configuration: {}\nSign in: {}",
        paths.config.display(),
        access.sign_in_link()
    );
    if listen.ip().is_unspecified() && site.public_url.is_none() && site.trusted_hosts.is_empty() {
        tracing::warn!(
            "only requests for localhost are served; name this machine with --trusted-host or --public-url"
        );
    }
    let console = Console::open(api::Options {
        paths,
        data,
        reaper: start_reaper(),
        site: Some(site),
    })?;
    println!("{greeting}");
    tokio::spawn(console.clone().watch());

    let gateway = gateway::Gateway::new(console.hub.clone(), access.admin_token());
    tokio::spawn(gateway.clone().keep_up());
    tokio::spawn(console.clone().keep_maibot_listing(gateway.clone()));
    let app = App {
        console: console.clone(),
        access,
        gateway: gateway.clone(),
    };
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

async fn finish_calls(hub: &hub::Hub) {
    while hub.calls_in_flight() > 0 {
        sleep(Duration::from_millis(20)).await;
    }
}

fn start_reaper() -> Option<Reaper> {
    let started = std::env::current_exe().and_then(|program| {
        let mut command = std::process::Command::new(program);
        command.arg("reaper");
        Reaper::start(command)
    });
    started
        .inspect_err(|error| tracing::warn!("services may outlive a killed console: {error}"))
        .ok()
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
