//! Request parts, with refusals in the API's one error format.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, Query};
use http::Method;
use http::header::{AUTHORIZATION, IF_MATCH, USER_AGENT};
use http::request::Parts;
use model::api::{Failure, Origin};
use model::{Address, Code};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use crate::access::Device;
use crate::error::{ApiError, bad_request};
use crate::{Connection, Pick, Visitor, Write};

pub struct Params<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let Query(params) = Query::try_from_uri(&parts.uri).map_err(bad_request)?;
        Ok(Self(params))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WriteParams {
    /// Answer with the masked diff, and write nothing.
    #[serde(default)]
    dry_run: bool,
}

impl<S: Send + Sync> FromRequestParts<S> for Visitor {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let unknown = || Failure::new(401, Code::SignInRequired).into();
        parts.extensions.get().cloned().ok_or_else(unknown)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Device {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let connection = parts.extensions.get::<Arc<Connection>>();
        let browser = parts
            .headers
            .get(USER_AGENT)
            .and_then(|value| value.to_str().ok());
        Ok(Self {
            address: connection
                .map(|one| one.peer.ip().to_string())
                .unwrap_or_default(),
            browser: browser.unwrap_or_default().chars().take(200).collect(),
        })
    }
}

pub struct Writing(pub Write);

impl<S: Send + Sync> FromRequestParts<S> for Writing {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Params(WriteParams { dry_run }) = Params::from_request_parts(parts, state).await?;
        let origin = if parts.headers.contains_key(AUTHORIZATION) {
            Origin::Api
        } else {
            Origin::Browser
        };
        let visitor = Visitor::from_request_parts(parts, state).await?;
        Ok(Self(Write {
            by: Some(visitor.person.name),
            revision: revision(parts),
            dry_run,
            origin,
        }))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PickParams {
    /// The name, instead of the one in the path, which can then be `-`. Browsers and proxies leave a query as it is.
    service: Option<String>,
    /// Of entries that share a name, picks the one with this `fingerprint`, wherever it is by now.
    entry: Option<String>,
    /// Picks the entry by its position instead of its name. A change then needs `If-Match`.
    index: Option<usize>,
}

impl<S: Send + Sync> FromRequestParts<S> for Pick {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let Params(PickParams {
            service,
            entry,
            index,
        }) = Params::from_request_parts(parts, state).await?;
        let in_path = Option::<Path<String>>::from_request_parts(parts, state).await;
        let in_path = in_path.map_err(bad_request)?.map(|Path(name)| name);
        let name = service.or(in_path).unwrap_or_default();
        if entry.is_some() {
            return Ok(Self::Entry(Address {
                entry,
                ..Address::named(&name)
            }));
        }
        let is_position_safe = parts.method == Method::GET || revision(parts).is_some();
        match index {
            Some(index) if is_position_safe => Ok(Self::Index(index)),
            _ => Ok(Self::Name(name)),
        }
    }
}

/// The revision that `If-Match` names. `*` names none.
fn revision(parts: &Parts) -> Option<String> {
    let sent = String::from_utf8_lossy(parts.headers.get(IF_MATCH)?.as_bytes());
    let revision = sent.trim().trim_start_matches("W/").trim_matches('"');
    (revision != "*").then(|| revision.to_owned())
}

/// A browser takes `//host` and `/\host` for another site.
pub fn is_own_path(path: &str) -> bool {
    let is_plain = path
        .bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    is_plain && path.starts_with('/') && !path.starts_with("//")
}
