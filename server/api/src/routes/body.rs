//! Request bodies: limited in size and time, and refused if they have a key that we do not know.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use model::api::Failure;
use model::{Code, File, Problem, unknown_key};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::error::{ApiError, bad_request, invalid};

const MOST_BYTES: usize = 16 << 20;
const BODY_WITHIN: Duration = Duration::from_secs(120);

/// A body of JSON. A route that needs no sign-in must give a small limit.
pub struct Body<T, const MOST: usize = MOST_BYTES>(pub T);

/// A body that is passed on undecoded.
pub struct RawBody<const MOST: usize = MOST_BYTES>(pub Bytes);

impl<S, T, const MOST: usize> FromRequest<S> for Body<T, MOST>
where
    S: Send + Sync,
    T: DeserializeOwned + Serialize,
{
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        Ok(Self(decode(&read(request, MOST).await?)?))
    }
}

impl<S: Send + Sync, const MOST: usize> FromRequest<S> for RawBody<MOST> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        Ok(Self(read(request, MOST).await?))
    }
}

async fn read(request: Request, most: usize) -> Result<Bytes, Failure> {
    let reading = axum::body::to_bytes(request.into_body(), most);
    let read = timeout(BODY_WITHIN, reading).await;
    read.map_err(|_| Failure::new(408, Code::TimedOut))?
        .map_err(|_| Failure::new(413, Code::BodyTooLarge.with("most", most >> 10)))
}

fn decode<T: DeserializeOwned + Serialize>(bytes: &[u8]) -> Result<T, Failure> {
    if !protocol::is_cheap_to_decode(bytes) {
        return Err(Failure::new(
            413,
            Code::TooManyValues.with("most", protocol::MOST_VALUES),
        ));
    }
    let mut unknown = None;
    let mut json = serde_json::Deserializer::from_slice(bytes);
    let note = |path: serde_ignored::Path<'_>| {
        unknown.get_or_insert_with(|| path.to_string().replace(".?", ""));
    };
    let body = serde_ignored::deserialize(&mut json, note).map_err(bad_request)?;
    json.end().map_err(bad_request)?;
    match unknown {
        Some(path) => Err(invalid(vec![unknown_at(&path, &body)])),
        None => Ok(body),
    }
}

/// The keys that could have been meant are those beside it in what was understood.
fn unknown_at(path: &str, understood: &impl Serialize) -> Problem {
    let (table, key) = path.rsplit_once('.').unwrap_or(("", path));
    let pointer = format!("/{}", table.replace('.', "/"));
    let understood = serde_json::to_value(understood).unwrap_or_default();
    let table = understood.pointer(pointer.trim_end_matches('/'));
    let neighbours = table.and_then(|table| table.as_object());
    let names: Vec<_> = neighbours.into_iter().flat_map(|all| all.keys()).collect();
    Problem::new(File::Config, path, unknown_key(key, &names))
}
