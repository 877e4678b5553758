//! From a launch to an open link: resolves variables, lends tokens, and enforces the startup
//! timeout.

use std::sync::Arc;
use std::time::Duration;

use http::header::AUTHORIZATION;
use model::{Code, Message};
use protocol::Era;
use upstream::{Connected, Connector, LogSink, Target, within};

use super::setup::{Common, Setup};
use crate::credentials::{Borrower, Route, Tokens};
use crate::launch::{Fetch, Launch, confine};

const LONGEST_DOWNLOAD: Duration = Duration::from_secs(10 * 60);

/// Connects one launch, as often as it is asked to.
pub struct Connection {
    pub launch: Arc<Launch>,
    setup: Arc<Setup>,
    connector: Connector,
}

impl Connection {
    pub fn new(launch: Arc<Launch>, setup: Arc<Setup>) -> Self {
        let launch = match setup.folder() {
            Some(folder) => Arc::new(launch.for_project(&folder)),
            None => launch,
        };
        // The first instance may serve others too, so it never has a key's own secrets.
        let launch = match setup.owner.load().as_deref().filter(|_| !setup.is_first) {
            Some(owner) => Arc::new(launch.for_key(owner.principal.number())),
            None => launch,
        };
        let connector = Connector::new(
            launch.transport(),
            launch.client.clone(),
            setup.clone(),
            setup.service.account.clone(),
            setup.service.shared.options.reaper.clone(),
        );
        Self {
            launch,
            setup,
            connector,
        }
    }

    pub fn expect(&self, era: Era) {
        self.connector.expect(era);
    }

    pub fn is_modern_only(&self) -> bool {
        self.connector.is_modern_only()
    }

    /// A service that has connected before has its package already.
    pub fn may_download(&self) -> bool {
        let listing = &self.setup.service.listing;
        self.launch.downloads()
            && self.setup.is_first
            && listing.era_of(&self.launch.fingerprint()).is_none()
    }

    pub async fn open(&self) -> Result<Connected, Message> {
        let log = &self.setup.service.log;
        let tuning = self.setup.service.tuning.load_full();
        let limit = match tuning.settings.startup_timeout_seconds {
            None if self.may_download() => LONGEST_DOWNLOAD,
            _ => tuning.startup_timeout,
        };
        let first_line = log.last_number();
        let cause = match within(limit, self.connect(limit)).await {
            Ok(Ok(connected)) => return Ok(connected),
            Ok(Err(cause)) => cause,
            Err(_) => Code::StartupTimeout
                .with("seconds", limit.as_secs_f64())
                .with("stderr", self.setup.last_words(first_line)),
        };
        Err(log.cleaned(cause))
    }

    pub async fn close(&self) {
        self.connector.close().await;
    }

    async fn connect(&self, limit: Duration) -> Result<Connected, Message> {
        let launch = self.launch.clone();
        let setup = self.setup.clone();
        let resolved = tokio::task::spawn_blocking(move || resolve(&launch, &setup)).await;
        let (mut target, fetch) =
            resolved.map_err(|error| Code::Internal.with("cause", error))??;
        if let Some(fetch) = fetch {
            let service = &self.setup.service;
            let _turn = service.fetching.lock().await;
            fetch
                .run(&*self.setup, service.shared.options.reaper.clone())
                .await?;
        }
        self.lend_tokens(&mut target);
        if let Target::Command(command) = &mut target
            && self.may_download()
        {
            // Without a terminal, npx says nothing of what it fetches.
            command
                .env
                .insert(0, ("npm_config_loglevel".into(), "http".into()));
        }
        let on_unclaimed = |link: &_, message| self.setup.take_unclaimed(link, message);
        self.connector.connect(&target, limit, &on_unclaimed).await
    }

    /// A service with an `Authorization` header of its own has no use for a sign-in.
    fn lend_tokens(&self, target: &mut Target) {
        let Common { borrower, log, .. } = &*self.setup.service;
        let settings = &self.setup.service.tuning.load().settings;
        let mut route = Route {
            accepted_urls: settings.oauth_accepted_urls.clone(),
            ..Route::default()
        };
        let mut url = None;
        if let Target::Remote(remote) = target
            && !remote.headers.contains_key(AUTHORIZATION)
        {
            remote.tokens = Some(Tokens::new(borrower.clone(), &remote.url, log.clone()));
            route.trust = remote.trust.clone();
            url = Some(&remote.url);
        }
        if let Borrower::Service(credential) = borrower {
            credential.bind(url, route);
        }
    }
}

/// Does all the reading of files that connecting needs.
fn resolve(launch: &Launch, setup: &Setup) -> Result<(Target, Option<Fetch>), Message> {
    let service = &setup.service;
    // Since the folder was allowed, it may have become a link to one that is not.
    if let Some(folder) = setup.folder()
        && dunce::canonicalize(&folder).ok().as_deref() != Some(&folder)
    {
        return Err(Code::ProjectRefused.with("folder", folder.display()));
    }
    let mut secrets = Vec::new();
    let target = launch.resolve(&service.shared.mirrors.load(), &mut secrets);
    service.log.add_secrets(&secrets);
    let mut target = target?;
    let mut risky_folder = None;
    let mut fetch = None;
    match &mut target {
        Target::Remote(remote) => {
            if (service.shared.options.is_own_url)(remote.url.as_str()) {
                return Err(Code::UrlIsConsole.into());
            }
            // The first client reads the system's certificates, which are kept for the connection's own.
            net::client_for(&remote.url, remote.timeout, &remote.trust)?;
        }
        Target::Command(command) => {
            let places = &service.shared.options.places;
            let grants = launch.grants()?;
            risky_folder = places.reached_by(command, grants.as_ref());
            if let Some(grants) = grants {
                fetch = confine(command, grants, &service.name, places)?;
            }
        }
    }
    if setup.is_first {
        *service.risky_folder.lock() = risky_folder;
    }
    Ok((target, fetch))
}
