//! The documents by which a client finds its way. `base` is the console's URL, without a final slash.

use model::is_plain_name;
use serde_json::{Value, json};

pub const RESOURCE_PATH: &str = "/.well-known/oauth-protected-resource";

/// Returns `/mcp` or `/mcp/GROUP`, if that is what the path means.
pub fn endpoint(path: &str) -> Option<&str> {
    match path.trim_end_matches('/') {
        "" | "/mcp" => Some("/mcp"),
        other => is_plain_name(other.strip_prefix("/mcp/")?).then_some(other),
    }
}

/// The `WWW-Authenticate` of a 401 from this path.
pub fn challenge(base: &str, path: &str, has_token: bool) -> String {
    let error = if has_token {
        r#"error="invalid_token", "#
    } else {
        ""
    };
    let path = endpoint(path).unwrap_or("/mcp");
    format!(r#"Bearer {error}resource_metadata="{base}{RESOURCE_PATH}{path}""#)
}

/// RFC 9728.
pub fn resource(base: &str, endpoint: &str) -> Value {
    json!({
        "resource": format!("{base}{endpoint}"),
        "resource_name": "MCP Console",
        "authorization_servers": [base],
        "bearer_methods_supported": ["header"],
    })
}

/// RFC 8414.
pub fn server(base: &str) -> Value {
    json!({
        "issuer": base,
        "authorization_endpoint": format!("{base}/oauth/authorize"),
        "token_endpoint": format!("{base}/oauth/token"),
        "registration_endpoint": format!("{base}/oauth/register"),
        "revocation_endpoint": format!("{base}/oauth/revoke"),
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none", "client_secret_post", "client_secret_basic"],
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    })
}

/// Under a proxy's path, OpenID's is the only one of a client's guesses that reaches the console.
/// Clients then insist on these fields, though no ID token is ever issued.
pub fn server_as_openid(base: &str) -> Value {
    let mut document = server(base);
    document["jwks_uri"] = format!("{base}/oauth/keys").into();
    document["subject_types_supported"] = json!(["public"]);
    document["id_token_signing_alg_values_supported"] = json!(["RS256"]);
    document
}
