//! JSON-RPC error objects.

use std::fmt;

pub use rmcp::model::ErrorCode;
use serde_json::{Value, json};

use crate::json::Json;

/// An error object. One that came from a peer is kept as it was sent, so that it can be relayed.
#[derive(Clone, Debug, PartialEq)]
pub struct RpcError(Json);

impl RpcError {
    pub fn new(code: ErrorCode, message: &str) -> Self {
        Self(Json::of(&json!({"code": code.0, "message": message})))
    }

    pub fn with_data(code: ErrorCode, message: &str, data: Value) -> Self {
        Self(Json::of(
            &json!({"code": code.0, "message": message, "data": data}),
        ))
    }

    pub fn method_not_found() -> Self {
        Self::new(ErrorCode::METHOD_NOT_FOUND, "Method not found")
    }

    /// Returns the same error under another code.
    #[must_use]
    pub fn recoded(&self, code: ErrorCode) -> Self {
        let fields = self.0.object().unwrap_or_default();
        Self(fields.with("code", Json::of(&code.0)).to_json())
    }

    pub fn code(&self) -> Option<ErrorCode> {
        self.0.object()?.parse("code").map(ErrorCode)
    }

    pub fn message(&self) -> Option<String> {
        self.0.object()?.text("message")
    }

    pub fn json(&self) -> &Json {
        &self.0
    }
}

impl From<Json> for RpcError {
    fn from(object: Json) -> Self {
        Self(object)
    }
}

impl fmt::Display for RpcError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for RpcError {}
