//! The first stage: from the name or URI in a request to the service that has it.

use std::sync::Arc;

use protocol::{Json, Kind, Method, Object};

use crate::catalog::{Catalog, Entry};
use crate::hub::Hub;
use crate::principal::Principal;
use crate::service::Service;

pub enum Route<'c> {
    Tool(&'c Entry),
    Prompt(&'c Entry),
    /// The request is about a resource or a task.
    Service(&'c Arc<Service>),
    /// The console answers this tool itself, as it does a search.
    Own(&'c str),
}

/// Nothing in the catalog has this name.
pub struct Unknown(pub String);

/// Afterwards `params` has the service's own name for the tool or prompt.
pub fn route<'c>(
    hub: &Hub,
    catalog: &'c Catalog,
    principal: &Principal,
    method: &Method,
    params: &mut Object,
) -> Result<Route<'c>, Unknown> {
    let by_uri = |params: &Object| {
        let uri = params.text("uri").unwrap_or_default();
        let service = service_for(hub, catalog, principal, &uri);
        service.map(Route::Service).ok_or(Unknown(uri))
    };
    match method {
        Method::CallTool => by_name(catalog, Kind::Tool, params).map(Route::Tool),
        Method::GetPrompt => by_name(catalog, Kind::Prompt, params).map(Route::Prompt),
        Method::ReadResource => by_uri(params),
        Method::Complete => {
            let mut about = params.object("ref").unwrap_or_default();
            let route = match about.get("uri") {
                Some(_) => by_uri(&about)?,
                None => Route::Prompt(by_name(catalog, Kind::Prompt, &mut about)?),
            };
            params.set("ref", about.to_json());
            Ok(route)
        }
        _ if method.is_about_task() => {
            let id = params.text("taskId").unwrap_or_default();
            let origin = hub.origins.of_task(principal, &id);
            let service = origin.and_then(|name| catalog.service_named(&name));
            let service = service.ok_or(Unknown(id))?;
            service.common.restore_task(params);
            Ok(Route::Service(service))
        }
        _ => Err(Unknown(method.to_string())),
    }
}

impl Route<'_> {
    pub fn service(&self) -> Option<&Arc<Service>> {
        match self {
            Self::Tool(entry) | Self::Prompt(entry) => Some(&entry.service),
            Self::Service(service) => Some(service),
            Self::Own(_) => None,
        }
    }

    /// Returns the name that the agent used.
    pub fn name(&self) -> &str {
        match self {
            Self::Tool(entry) | Self::Prompt(entry) => &entry.name,
            Self::Service(service) => &service.name,
            Self::Own(name) => name,
        }
    }
}

fn by_name<'c>(
    catalog: &'c Catalog,
    kind: Kind,
    params: &mut Object,
) -> Result<&'c Entry, Unknown> {
    let name = params.text("name").unwrap_or_default();
    let entry = catalog.owner(kind, &name).ok_or(Unknown(name))?;
    let given = params
        .get("name")
        .filter(|given| given.is_exactly(&entry.item.key));
    let own = given.map_or_else(|| Json::of(&*entry.item.key), Json::clone);
    params.set("name", own);
    Ok(entry)
}

/// A URI that a service has given this key is that service's, even if it is gone by now.
pub fn service_for<'c>(
    hub: &Hub,
    catalog: &'c Catalog,
    principal: &Principal,
    uri: &str,
) -> Option<&'c Arc<Service>> {
    match hub.origins.of_link(principal, uri) {
        Some(origin) => catalog.service_named(&origin),
        None => catalog.service_for(uri),
    }
}
