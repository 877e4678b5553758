//! The registry's descriptions of servers, and searching them.

use axum::routing::get;
use axum::{Json, Router};
use mcp_console_import::{Endpoints, Found, Importer};
use model::api::Source;
use serde_json::{Value, json};

async fn importer_of(router: Router) -> Importer {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    Importer::new(Endpoints {
        github_api: url.clone(),
        github_raw: url.clone(),
        registry: url,
    })
}

async fn read(mut server: Value) -> Found {
    server["name"] = "io.me/tool".into();
    let importer = importer_of(Router::new()).await;
    importer
        .read(Source::Text(server.to_string()))
        .await
        .unwrap()
}

/// Returns the first way, as JSON, with these inputs given.
fn filled(found: &Found, inputs: &[(&str, &str)]) -> Value {
    let value = |&(name, value): &(&str, &str)| (format!("${{input:{name}}}"), value.to_owned());
    json!(
        found.drafts[0]
            .filled(&inputs.iter().map(value).collect())
            .unwrap()
            .0
    )
}

#[tokio::test]
async fn an_optional_header_can_be_given_or_left_out_and_http_comes_first() {
    let header = json!({"name": "Authorization", "isSecret": true});
    let found = read(json!({"remotes": [
        {"type": "sse", "url": "https://h.example/sse"},
        {"type": "streamable-http", "url": "https://h.example/mcp", "headers": [header]},
    ]}))
    .await;
    let without = filled(&found, &[]);
    assert_eq!(
        (&without["transport"], &without["headers"]),
        (&json!("streamable_http"), &json!({}))
    );
    let with = filled(&found, &[("Authorization", "Bearer a")]);
    assert_eq!(with["headers"]["Authorization"], "Bearer a");
}

#[tokio::test]
async fn flags_come_out_as_a_person_would_type_them() {
    let flag =
        |name| json!({"type": "named", "name": name, "format": "boolean", "default": "true"});
    let package = json!({
        "registryType": "oci", "registryBaseUrl": "https://images.example", "identifier": "me/tool", "version": "1.0",
        "runtimeArguments": [flag("-i"), flag("--rm"), flag("--init")],
        "packageArguments": [{"type": "named", "name": "--stdio"}, {"type": "named", "name": "--port", "format": "number"}],
        "environmentVariables": [{"name": "LEVEL"}],
    });
    let found = read(json!({"packages": [package]})).await;
    let line = |inputs| {
        let words: Vec<String> =
            serde_json::from_value(filled(&found, inputs)["args"].take()).unwrap();
        words.join(" ")
    };
    assert_eq!(
        line(&[("port", "80"), ("LEVEL", "1")]),
        "run -i --rm -e LEVEL --init images.example/me/tool:1.0 --stdio --port 80"
    );
    assert!(line(&[]).ends_with("tool:1.0 --stdio"));
}

#[tokio::test]
async fn a_skipped_server_keeps_its_name() {
    let server =
        json!({"name": "io.me/tool", "packages": [{"registryType": "mcpb", "identifier": "x"}]});
    let importer = importer_of(Router::new()).await;
    let refusal = importer.read(Source::Text(server.to_string())).await.err();
    assert_eq!(refusal.unwrap().problems()[0].path, "tool");
}

#[tokio::test]
async fn a_search_finds_descriptions_on_every_page() {
    let page = async |uri: axum::http::Uri| {
        let is_first = !uri.to_string().contains("cursor");
        let (name, description) = if is_first {
            ("io.me/one", "Notes")
        } else {
            ("io.me/two", "Xq tide tables")
        };
        let server = json!({"name": name, "description": description, "remotes": [{"type": "sse", "url": "https://h.example"}]});
        Json(
            json!({"servers": [{"server": server}], "metadata": {"nextCursor": is_first.then_some("next")}}),
        )
    };
    let importer = importer_of(Router::new().route("/v0.1/servers", get(page))).await;
    for query in ["tide", "xq"] {
        let entries = importer.catalog(None, query, None).await.unwrap().entries;
        assert_eq!(entries.len(), 1, "{query}");
        assert_eq!(entries[0].description, "Xq tide tables");
    }
}

#[tokio::test]
async fn a_silent_registry_does_not_hold_back_the_bundled_entries() {
    let importer = importer_of(Router::new().fallback(std::future::pending::<()>)).await;
    let page = importer.catalog(None, "", None).await.unwrap();
    assert_eq!(page.loading, Some(0));
    assert!(page.entries.len() >= 15);
}
