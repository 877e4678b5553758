//! Reading and writing JSON-RPC messages.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::decoding::first_items;
use crate::error::{ErrorCode, RpcError};
use crate::json::{Json, Members, Object, with_guard, write_text};
use crate::method::Method;

/// What a reply carries: a result or an error object.
pub type Outcome = Result<Json, RpcError>;

/// One JSON-RPC message, from a service or a client.
#[derive(Debug)]
pub enum Incoming {
    Request {
        id: Json,
        method: Method,
        params: Object,
    },
    Notification {
        method: Method,
        params: Object,
    },
    Reply {
        id: Json,
        outcome: Outcome,
    },
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<Method>,
    #[serde(borrow)]
    params: Option<Members<'a>>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Incoming {
    /// Returns about how long its text is.
    pub fn size(&self) -> usize {
        match self {
            Self::Request { id, params, .. } => id.as_bytes().len() + params.size(),
            Self::Notification { method, params } => method.as_str().len() + params.size(),
            Self::Reply { outcome, .. } => {
                let body = outcome.as_ref().unwrap_or_else(RpcError::json);
                body.as_bytes().len()
            }
        }
    }

    /// Fails with the error object that a client would be sent.
    pub fn parse(text: &Bytes) -> Result<Self, RpcError> {
        let text = on_one_line(text)?;
        if text.trim_ascii_start().starts_with(b"[") {
            return Err(invalid("Send one message at a time, not a batch."));
        }
        // One vectorised check of the encoding is quicker than one for each string.
        let Ok(checked) = simdutf8::basic::from_utf8(&text) else {
            return Err(RpcError::new(
                ErrorCode::PARSE_ERROR,
                "Not a JSON-RPC message: it is not UTF-8.",
            ));
        };
        let envelope: Envelope<'_> =
            serde_json::from_str(checked).map_err(|error| unreadable(&error))?;
        let inside = |raw| Json::inside(&text, raw);
        let id = envelope.id.map(inside);
        if let Some(id) = &id
            && !matches!(id.as_bytes()[0], b'"' | b'-' | b'0'..=b'9')
        {
            return Err(invalid("An id must be a string or a number."));
        }
        let params = envelope.params.unwrap_or_default().inside(&text);
        match (envelope.method, id, envelope.error) {
            (Some(method), Some(id), _) => Ok(Self::Request { id, method, params }),
            (Some(method), None, _) => Ok(Self::Notification { method, params }),
            (None, id, Some(error)) => Ok(Self::Reply {
                id: id.unwrap_or(Json::NULL),
                outcome: Err(inside(error).into()),
            }),
            (None, Some(id), None) => Ok(Self::Reply {
                id,
                outcome: Ok(envelope.result.map_or(Json::EMPTY_OBJECT, inside)),
            }),
            (None, None, None) => Err(invalid("Not a JSON-RPC message.")),
        }
    }
}

/// Returns up to `most` messages of a batch, or `None` if the text is no JSON array.
pub fn batch(text: &Bytes, most: usize) -> Option<Vec<Bytes>> {
    if !text.trim_ascii_start().starts_with(b"[") {
        return None;
    }
    let messages = first_items(text, most)?;
    let inside = |message| Json::inside(text, message).into_bytes();
    Some(messages.into_iter().map(inside).collect())
}

/// Lines frame both stdio and SSE. In valid JSON a raw line break is only ever white space.
fn on_one_line(text: &Bytes) -> Result<Bytes, RpcError> {
    if memchr::memchr2(b'\n', b'\r', text.trim_ascii_end()).is_none() {
        return Ok(text.clone());
    }
    serde_json::from_slice::<serde::de::IgnoredAny>(text).map_err(|error| unreadable(&error))?;
    let flatten = |&byte: &u8| match byte {
        b'\n' | b'\r' => b' ',
        other => other,
    };
    // The original may be what counts against its sender's budget.
    Ok(with_guard(text.iter().map(flatten).collect(), text.clone()))
}

fn unreadable(error: &serde_json::Error) -> RpcError {
    let code = if error.is_data() {
        ErrorCode::INVALID_REQUEST
    } else {
        ErrorCode::PARSE_ERROR
    };
    RpcError::new(code, &format!("Not a JSON-RPC message: {error}"))
}

pub fn request(id: &Json, method: &Method, params: &Object) -> Bytes {
    call(Some(id), method, params)
}

pub fn notification(method: &Method, params: &Object) -> Bytes {
    call(None, method, params)
}

pub fn reply(id: &Json, outcome: &Outcome) -> Bytes {
    let (key, body): (&[u8], _) = match outcome {
        Ok(result) => (br#","result":"#, result),
        Err(error) => (br#","error":"#, error.json()),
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

fn invalid(message: &str) -> RpcError {
    RpcError::new(ErrorCode::INVALID_REQUEST, message)
}

fn call(id: Option<&Json>, method: &Method, params: &Object) -> Bytes {
    let method = method.as_str();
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
