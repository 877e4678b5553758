use bytes::Bytes;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::json::{Members, write_text};
use super::{ErrorCode, Json, Object};

/// One JSON-RPC message, from a service or a client.
#[derive(Debug)]
pub enum Incoming {
    Request {
        id: Json,
        method: String,
        params: Object,
    },
    Notification {
        method: String,
        params: Object,
    },
    /// A result, or an error object.
    Reply {
        id: Json,
        outcome: Result<Json, Json>,
    },
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<Members<'a>>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Incoming {
    /// Fails with the error object that a client would be sent.
    pub fn parse(text: &Bytes) -> Result<Self, Json> {
        let text = on_one_line(text)?;
        if text.trim_ascii_start().starts_with(b"[") {
            return Err(rpc_error(
                ErrorCode::INVALID_REQUEST,
                "Send one message at a time, not a batch.",
            ));
        }
        let envelope: Envelope<'_> =
            serde_json::from_slice(&text).map_err(|error| unreadable(&error))?;
        let inside = |raw| Json::inside(&text, raw);
        let id = envelope.id.map(inside);
        if id
            .as_ref()
            .is_some_and(|id| !matches!(id.as_bytes()[0], b'"' | b'-' | b'0'..=b'9'))
        {
            return Err(rpc_error(
                ErrorCode::INVALID_REQUEST,
                "An id must be a string or a number.",
            ));
        }
        let params = envelope.params.unwrap_or_default().inside(&text);
        Ok(match (envelope.method, id, envelope.error) {
            (Some(method), Some(id), _) => Self::Request { id, method, params },
            (Some(method), None, _) => Self::Notification { method, params },
            (None, id, Some(error)) => Self::Reply {
                id: id.unwrap_or(Json::NULL),
                outcome: Err(inside(error)),
            },
            (None, Some(id), None) => Self::Reply {
                id,
                outcome: Ok(envelope.result.map_or(Json::EMPTY_OBJECT, inside)),
            },
            (None, None, None) => {
                return Err(rpc_error(
                    ErrorCode::INVALID_REQUEST,
                    "Not a JSON-RPC message.",
                ));
            }
        })
    }
}

/// Lines frame both stdio and SSE. In valid JSON a raw line break is only ever white space.
fn on_one_line(text: &Bytes) -> Result<Bytes, Json> {
    if memchr::memchr2(b'\n', b'\r', text.trim_ascii_end()).is_none() {
        return Ok(text.clone());
    }
    serde_json::from_slice::<serde::de::IgnoredAny>(text).map_err(|error| unreadable(&error))?;
    Ok(text
        .iter()
        .map(|&byte| {
            if matches!(byte, b'\n' | b'\r') {
                b' '
            } else {
                byte
            }
        })
        .collect())
}

fn unreadable(error: &serde_json::Error) -> Json {
    let code = if error.is_data() {
        ErrorCode::INVALID_REQUEST
    } else {
        ErrorCode::PARSE_ERROR
    };
    rpc_error(code, &format!("Not a JSON-RPC message: {error}"))
}

pub fn request(id: &Json, method: &str, params: &Object) -> Bytes {
    call(Some(id), method, params)
}

pub fn notification(method: &str, params: &Object) -> Bytes {
    call(None, method, params)
}

pub fn reply(id: &Json, outcome: &Result<Json, Json>) -> Bytes {
    let (key, body): (&[u8], _) = match outcome {
        Ok(result) => (br#","result":"#, result),
        Err(error) => (br#","error":"#, error),
    };
    [
        br#"{"jsonrpc":"2.0","id":"#,
        id.as_bytes(),
        key,
        body.as_bytes(),
        b"}",
    ]
    .concat()
    .into()
}

pub fn rpc_error(code: ErrorCode, message: &str) -> Json {
    Json::of(&json!({"code": code.0, "message": message}))
}

fn call(id: Option<&Json>, method: &str, params: &Object) -> Bytes {
    let mut text = Vec::with_capacity(params.size() + method.len() + 72);
    text.extend_from_slice(br#"{"jsonrpc":"2.0","#);
    if let Some(id) = id {
        text.extend_from_slice(br#""id":"#);
        text.extend_from_slice(id.as_bytes());
        text.push(b',');
    }
    text.extend_from_slice(br#""method":"#);
    write_text(&mut text, method);
    text.extend_from_slice(br#","params":"#);
    params.write(&mut text);
    text.push(b'}');
    text.into()
}
