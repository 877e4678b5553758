//! Which service a URI is read from.

use std::sync::Arc;

use protocol::Kind;

use super::index::Catalog;
use super::offer::Offer;
use crate::service::Service;

/// Each template is tried on a URI, so only this much of a longer one is matched.
const MOST_MATCHED_BYTES: usize = 4 << 10;

impl Catalog {
    /// Returns the service that lists this URI, has it as a tool's app, or has a template for it.
    /// Any other URI can only be asked for if just one service has resources.
    pub(crate) fn service_for(&self, uri: &str) -> Option<&Arc<Service>> {
        let open = |kind| self.entries(kind).iter().filter(|entry| entry.is_open());
        let is_app = |item: &protocol::Item| item.app_uri.as_deref() == Some(uri);
        let listed = self
            .find(Kind::Resource, uri)
            .or_else(|| self.find(Kind::Template, uri))
            .or_else(|| {
                open(Kind::Tool).find(|entry| uri.starts_with("ui:") && is_app(&entry.item))
            })
            .or_else(|| {
                let start = &uri[..uri.floor_char_boundary(MOST_MATCHED_BYTES)];
                let fitting = open(Kind::Template).filter(|entry| fits(&entry.name, start));
                // Of equally close templates, this gives the first in the file.
                fitting.rev().max_by_key(|entry| fixed_length(&entry.name))
            });
        if let Some(entry) = listed {
            return Some(&entry.service);
        }
        let mut with_resources = self.offers.iter().filter(|offer| has_resources(offer));
        let only = with_resources.next()?;
        with_resources.next().is_none().then_some(&only.service)
    }
}

fn has_resources(offer: &Offer) -> bool {
    let status = offer.service.status();
    let declares = status
        .peer()
        .is_some_and(|peer| peer.capabilities.resources.is_some());
    let lists = |kind| !offer.lists.of(kind).is_empty();
    declares || lists(Kind::Resource) || lists(Kind::Template)
}

fn fixed_parts(template: &str) -> impl Iterator<Item = &str> {
    let parts = template.split('{');
    parts.map(|part| part.split_once('}').map_or(part, |(_, fixed)| fixed))
}

fn fixed_length(template: &str) -> usize {
    fixed_parts(template).map(str::len).sum()
}

/// Whether the URI has the template's fixed parts, in order. The service does the real matching.
fn fits(template: &str, uri: &str) -> bool {
    let mut parts = fixed_parts(template);
    let start = parts.next().and_then(|first| uri.strip_prefix(first));
    start
        .and_then(|rest| parts.try_fold(rest, |rest, fixed| Some(rest.split_once(fixed)?.1)))
        .is_some()
}
