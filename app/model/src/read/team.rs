//! Reads `[oidc]` and `[alerts]`.

use super::Fields;
use crate::{Alerts, Code, Oidc, Secret};

pub fn oidc(table: &mut Fields<'_, '_>) -> Oidc<Secret> {
    let oidc = Oidc {
        issuer: table.url("issuer"),
        client_id: table.filled("client_id"),
        client_secret: table.text("client_secret").unwrap_or_default(),
        admins: people(table, "admins"),
        viewers: people(table, "viewers"),
    };
    if oidc.issuer.is_some() && oidc.client_id.is_none() {
        table.report("client_id", Code::OidcNeedsClient);
    }
    oidc
}

fn people(table: &mut Fields<'_, '_>, key: &str) -> Vec<String> {
    let entries: Vec<String> = table.texts(key).unwrap_or_default();
    if let Some(entry) = entries.iter().find(|entry| !names_someone(entry.trim())) {
        table.report(key, Code::OidcEntryInvalid.with("name", entry));
    }
    entries
}

fn names_someone(entry: &str) -> bool {
    let is_plain = |part: &str| !part.is_empty() && !part.contains(['*', '@', ',', ';', ' ']);
    match (entry.strip_prefix("sub:"), entry.split_once('@')) {
        (Some(subject), _) => !subject.is_empty(),
        (_, Some((user, domain))) => (user == "*" || is_plain(user)) && is_plain(domain),
        _ => false,
    }
}

pub fn alerts(table: &mut Fields<'_, '_>) -> Alerts<Secret> {
    let webhook_url = if table.peek("webhook_url").starts_with("${") {
        table.filled("webhook_url")
    } else {
        table.url("webhook_url")
    };
    Alerts {
        webhook_url: webhook_url.unwrap_or_default().into(),
        signing_secret: table.text("signing_secret").unwrap_or_default(),
        after_seconds: table.seconds("after_seconds"),
        format: table.choice("format").unwrap_or_default(),
        language: table.choice("language").unwrap_or_default(),
    }
}
