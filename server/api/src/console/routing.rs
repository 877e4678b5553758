//! Routing MaiBot through the console, and ending that.

use std::sync::Arc;

use config::{BLANK_STAMP, Change, Edit, Snapshot, is_stamp};
use model::api::{DirectService, Failure, RoutingStatus, Saved};
use model::{
    Code, Config, ENTRY_NAME, File, Message, REVISION_HEADER, Routing, Secret, Service, Transport,
};
use serde_json::{Value, json};
use url::Url;

use super::contact::free_name;
use super::routing_key::{maibots_key, with_key, with_key_following};
use super::services::{FORM, servers};
use super::{Console, Write};
use crate::error::{ApiError, invalid_field};

impl Console {
    /// It blocks.
    pub fn routing(&self) -> RoutingStatus {
        let now = self.snapshot();
        let config = &now.config;
        let mut status = RoutingStatus {
            address: self.direct_address(),
            asks_for_address: self
                .site
                .as_ref()
                .is_some_and(|site| !site.listen.ip().is_loopback()),
            ..RoutingStatus::default()
        };
        let Some(routing) = &config.routing else {
            return status;
        };
        status.is_routed = true;
        if let Some((_, entry)) = routing.entry() {
            status.address = entry.url.expose().trim_end_matches("/mcp").to_owned();
        }
        if let Some(key) = maibots_key(config) {
            status.is_connected = self.hub.has_stream_of(&key);
            if self.site.is_some() {
                status.last_call = self.hub.record().last_call_of(key.label());
            }
        }
        let elsewhere = || {
            self.wrong_port(&status.address)
                .or_else(|| self.out_of_reach(&status.address))
                .filter(|_| !status.is_connected)
        };
        status.entry_problem = entry_problem(config).or_else(elsewhere);
        status.write_problem = self.stamp_failure.lock().clone();
        let direct = |(index, service): (usize, &Service<Secret>)| DirectService {
            index,
            name: service.name.clone(),
            enabled: service.enabled,
        };
        status.direct = routing.direct().map(direct).collect();
        status.not_honoured = self.not_honoured(config);
        status
    }

    /// Moves the services to their own file and makes MaiBot's key. If that is done already, it
    /// mends the console's entry, and gives it `address` if there is one.
    pub async fn route_maibot(
        self: &Arc<Self>,
        address: Option<String>,
        write: Write,
    ) -> Result<Saved, Failure> {
        let url = address.as_deref().map(endpoint_at).transpose()?;
        self.write(move |console| {
            console.store.replace(&write, |now| {
                let routed = console.with_entry(now, url)?;
                Ok(with_key(&routed, None, now)?)
            })
        })
        .await
    }

    /// Moves the services back, and revokes MaiBot's key.
    pub async fn unroute_maibot(self: &Arc<Self>, write: Write) -> Result<Saved, Failure> {
        self.write(move |console| {
            console.store.replace(&write, |now| {
                require_routing(now)?;
                let unrouted = config::unrouted(now, &console.store.history())?;
                Ok(with_key_following(now, unrouted, now)?)
            })
        })
        .await
    }

    /// Moves a service that was added in MaiBot's own UI behind the console.
    pub async fn adopt_direct(
        self: &Arc<Self>,
        service: DirectService,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.write(move |console| {
            console.store.replace(&write, |now| {
                let mut direct = require_routing(now)?.direct();
                if !direct
                    .any(|(index, found)| index == service.index && found.name == service.name)
                {
                    let gone = Code::ServiceGone.with("name", &service.name);
                    return Err(Failure::new(404, gone).into());
                }
                Ok(config::adopted(now, service.index)?)
            })
        })
        .await
    }

    /// The files with the console's entry in MaiBot's, whose key may be yet to make.
    fn with_entry(&self, now: &Snapshot, url: Option<String>) -> Result<Snapshot, ApiError> {
        let usual_url = || format!("{}/mcp", self.direct_address());
        let Some(routing) = &now.config.routing else {
            if now.is_sound() && !now.config.shared_with_maibot {
                let path = self.store.paths.config.display();
                return Err(Failure::new(409, Code::NotMaibotsFile.with("path", path)).into());
            }
            let entry = new_entry(&now.config, &[], url.unwrap_or_else(usual_url));
            return Ok(config::routed(now, entry)?);
        };
        let mut change = Change::default();
        match routing.entry() {
            None => {
                let entry = new_entry(&now.config, &routing.entries, url.unwrap_or_else(usual_url));
                change.push(File::Config, Edit::Insert(servers(), 0, vec![entry]));
            }
            Some((index, entry)) => {
                let mut patch = json!({"enabled": true, "transport": Transport::StreamableHttp});
                patch["headers"][REVISION_HEADER] = BLANK_STAMP.into();
                if let Some(longer) = timeout_needed(&now.config, entry) {
                    patch["read_timeout_seconds"] = longer.into();
                }
                if url.is_some() || self.wrong_port(entry.url.expose()).is_some() {
                    patch["url"] = url.unwrap_or_else(usual_url).into();
                }
                let path = servers().index(index);
                change.merge(
                    File::Config,
                    &path,
                    now.raw(File::Config, &path),
                    &patch,
                    &FORM,
                );
            }
        }
        Ok(config::patched(now, &change)?)
    }

    fn out_of_reach(&self, address: &str) -> Option<Message> {
        let site = self
            .site
            .as_ref()
            .filter(|site| site.public_url.is_none())?;
        let is_local = net::is_loopback(&Url::parse(address).ok()?);
        (site.listen.ip().is_loopback() && !is_local).then(|| {
            let port = site.listen.port();
            Code::EntryOutOfReach
                .with("address", address)
                .with("port", port)
        })
    }

    /// The console may have been started on another port since MaiBot was routed.
    fn wrong_port(&self, address: &str) -> Option<Message> {
        let own = Url::parse(&self.direct_address())
            .ok()
            .filter(net::is_loopback)?;
        let given = Url::parse(address).ok().filter(net::is_loopback)?;
        let port = own.port().filter(|port| Some(*port) != given.port())?;
        Some(
            Code::EntryElsewhere
                .with("address", address)
                .with("port", port),
        )
    }
}

/// `others` are the entries that stay in MaiBot's file.
fn new_entry(config: &Config, others: &[Service<Secret>], url: String) -> Value {
    let name = free_name(ENTRY_NAME, |name| {
        others.iter().any(|other| other.key() == name)
    });
    let mut entry = json!({
        "name": name,
        "enabled": true,
        "transport": Transport::StreamableHttp,
        "url": url,
        "headers": {REVISION_HEADER: BLANK_STAMP},
    });
    if let Some(longer) = timeout_needed(config, &Service::default()) {
        entry["read_timeout_seconds"] = longer.into();
    }
    entry
}

/// MaiBot must wait as long as the slowest service may take. Returns that, if the entry waits less.
fn timeout_needed(config: &Config, entry: &Service<Secret>) -> Option<f64> {
    let enabled = config.services.iter().filter(|service| service.enabled);
    let timeouts = enabled.map(|service| {
        let own = config.settings_of(service).tool_timeout_seconds;
        own.unwrap_or(service.read_timeout_seconds)
    });
    timeouts
        .reduce(f64::max)
        .filter(|longest| *longest > entry.read_timeout_seconds)
}

fn entry_problem(config: &Config) -> Option<Message> {
    let Some((_, entry)) = config.routing.as_ref()?.entry() else {
        return Some(Code::EntryMissing.into());
    };
    let stamp = entry.headers.get(REVISION_HEADER);
    if !config.mcp.enable {
        Some(Code::SwitchedOff.into())
    } else if !entry.enabled {
        Some(Code::EntryDisabled.into())
    } else if maibots_key(config).is_none() {
        Some(Code::EntryKeyRevoked.into())
    } else if !stamp.is_some_and(|stamp| is_stamp(stamp.expose())) {
        Some(Code::EntryChanged.into())
    } else {
        timeout_needed(config, entry)
            .map(|_| Code::EntryImpatient.with("seconds", entry.read_timeout_seconds))
    }
}

fn require_routing(files: &Snapshot) -> Result<&Routing, Failure> {
    let routing = files.config.routing.as_ref();
    routing.ok_or_else(|| Failure::new(409, Code::NotRouted))
}

/// People give the console's address with or without its scheme and its endpoint's path.
fn endpoint_at(address: &str) -> Result<String, Failure> {
    let address = address.trim();
    let scheme = if address.contains("://") {
        ""
    } else {
        "http://"
    };
    let is_plain = |url: &Url| {
        let has_extras =
            url.query().is_some() || url.fragment().is_some() || !url.username().is_empty();
        let is_anywhere = matches!(url.host_str(), Some("0.0.0.0" | "[::]"));
        matches!(url.scheme(), "http" | "https") && !has_extras && !is_anywhere
    };
    let url = Url::parse(&format!("{scheme}{address}"))
        .ok()
        .filter(is_plain);
    let url = url.ok_or_else(|| invalid_field(File::Config, "address", Code::AddressInvalid))?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/mcp");
    Ok(format!("{}{path}/mcp", url.origin().ascii_serialization()))
}
