//! The first stage: from the name or URI in a request to the service that has it.

use std::sync::Arc;

use protocol::{Json, Kind, Method, Object};

use crate::catalog::{Catalog, Entry};
use crate::service::Service;

pub enum Route<'c> {
    Tool(&'c Entry),
    Prompt(&'c Entry),
    Resource(&'c Arc<Service>),
    /// The console answers this tool itself, as it does a search.
    Own(&'c str),
}

/// Nothing in the catalog has this name.
pub struct Unknown(pub String);

/// Afterwards `params` has the service's own name for the tool or prompt.
pub fn route<'c>(
    catalog: &'c Catalog,
    method: &Method,
    params: &mut Object,
) -> Result<Route<'c>, Unknown> {
    match method {
        Method::CallTool => by_name(catalog, Kind::Tool, params).map(Route::Tool),
        Method::GetPrompt => by_name(catalog, Kind::Prompt, params).map(Route::Prompt),
        Method::ReadResource => by_uri(catalog, params),
        Method::Complete => {
            let mut about = params.object("ref").unwrap_or_default();
            let route = match about.get("uri") {
                Some(_) => by_uri(catalog, &about)?,
                None => Route::Prompt(by_name(catalog, Kind::Prompt, &mut about)?),
            };
            params.set("ref", about.to_json());
            Ok(route)
        }
        _ => Err(Unknown(method.to_string())),
    }
}

impl Route<'_> {
    pub fn service(&self) -> Option<&Arc<Service>> {
        match self {
            Self::Tool(entry) | Self::Prompt(entry) => Some(&entry.service),
            Self::Resource(service) => Some(service),
            Self::Own(_) => None,
        }
    }

    /// The record names the tool, or the method for anything else.
    pub fn subject(&self, method: &Method) -> Arc<str> {
        match self {
            Self::Tool(entry) => entry.name.clone(),
            Self::Own(name) => (*name).into(),
            Self::Prompt(_) | Self::Resource(_) => method.as_str().into(),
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
    params.set("name", Json::of(&*entry.item.key));
    Ok(entry)
}

fn by_uri<'c>(catalog: &'c Catalog, params: &Object) -> Result<Route<'c>, Unknown> {
    let uri = params.text("uri").unwrap_or_default();
    let service = catalog.service_for(&uri).ok_or(Unknown(uri))?;
    Ok(Route::Resource(service))
}
