//! URLs, GitHub and catalogs, against a server on loopback.

mod bundled;
mod registry;

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::get;
use axum::{Json, Router};
use mcp_console_import::{Endpoints, Found, Importer};
use model::Code;
use model::api::Source;
use serde_json::{Value, json};

fn config(name: &str) -> String {
    json!({"mcpServers": {name: {"command": name}}}).to_string()
}

/// A size may be larger than the content that follows.
fn archive(files: &[(&str, String, Option<u64>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    for (path, text, size) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(size.unwrap_or(text.len() as u64));
        builder
            .append_data(&mut header, format!("o-r-abc/{path}"), text.as_bytes())
            .unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

fn registry(query: &HashMap<String, String>) -> Value {
    let package = json!({
        "registryType": "npm", "identifier": "@me/weather", "version": "1.2.0", "transport": {"type": "stdio"},
        "packageArguments": [{"type": "named", "name": "--units", "default": "si"}, {"type": "positional", "valueHint": "city", "isRequired": true}],
        "environmentVariables": [{"name": "KEY", "isRequired": true, "isSecret": true}, {"name": "OPTIONAL"}],
    });
    let remote = json!({"type": "streamable-http", "url": "https://{tenant}.example/mcp", "variables": {"tenant": {"default": "eu"}}});
    match query.get("cursor") {
        None => {
            json!({"servers": [{"server": {"name": "io.me/weather", "packages": [package]}}], "metadata": {"nextCursor": "next"}})
        }
        Some(_) => {
            json!({"servers": [{"server": {"name": "com.acme/mcp", "remotes": [remote]}}], "metadata": {}})
        }
    }
}

async fn start() -> (Importer, String) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let url = format!("http://127.0.0.1:{port}");
    let alias = format!("http://localhost:{port}/direct");
    let connectors = json!({"connectors": [
        {"name": "inline", "config": {"command": "inline"}, "github": "o/r", "url": "file:///x"},
        {"name": "repository", "github": "https://github.com/o/r", "url": "file:///x"},
        {"name": "own host", "url": format!("{url}/direct")},
        {"name": "local file", "url": "file:///etc/hostname"},
        {"name": "other private host", "url": alias},
        {"name": "redirected", "url": format!("{url}/away")},
    ]});
    let repository = || {
        archive(&[
            (".mcp.json", config("top"), None),
            (
                "sub/README.md",
                format!("```json\n{}\n```", config("readme")),
                None,
            ),
        ])
    };
    let router = Router::new()
        .route("/direct", get(async || config("direct")))
        .route("/away", get(async move || Redirect::to(&alias)))
        .route("/raw/o/r/main/a/mcp.json", get(async || config("blob")))
        .route(
            "/raw/o/r/HEAD/catalog.json",
            get(async move || Json(connectors)),
        )
        .route(
            "/repos/o/r/tarball",
            get(async || Redirect::to("/repos/o/r/tarball/feature/x")),
        )
        .route(
            "/repos/o/r/tarball/feature/x",
            get(async move || repository()),
        )
        .route(
            "/repos/o/bomb/tarball",
            get(async || archive(&[("big.json", String::new(), Some(1 << 40))])),
        )
        .route(
            "/repos/o/limited/tarball",
            get(async || {
                (
                    StatusCode::FORBIDDEN,
                    [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "0")],
                )
            }),
        )
        .route(
            "/repos/o/busy/tarball",
            get(async || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "60")])),
        )
        .route("/repos/o/r/tarball/a/b/c", get(async move || repository()))
        .route(
            "/repos/o/r/tarball/0a1b2c3",
            get(async move || repository()),
        )
        .route(
            "/v0.1/servers",
            get(async |Query(query)| Json(registry(&query))),
        );
    tokio::spawn(async { axum::serve(listener, router).await });
    (
        Importer::new(Endpoints {
            github_api: url.clone(),
            github_raw: format!("{url}/raw"),
            registry: url.clone(),
        }),
        url,
    )
}

fn names(found: &Found) -> Vec<&str> {
    found
        .drafts
        .iter()
        .map(|draft| draft.service.key())
        .collect()
}

#[tokio::test]
async fn github_pages_and_direct_urls_are_read() {
    let (importer, url) = start().await;
    let read = async |url: &str| importer.read(Source::Url(url.into())).await;
    assert_eq!(
        names(&read("https://github.com/o/r.git").await.unwrap()),
        ["top"]
    );
    assert_eq!(
        names(&read("github.com/o/r/tree/feature/x/sub").await.unwrap()),
        ["readme"]
    );
    assert_eq!(
        names(
            &read("https://github.com/o/r/blob/main/a/mcp.json")
                .await
                .unwrap()
        ),
        ["blob"]
    );
    for page in ["tree/a/b/c", "commit/0a1b2c3"] {
        let found = read(&format!("https://github.com/o/r/{page}")).await;
        assert_eq!(names(&found.unwrap()), ["top"]);
    }
    let direct = read(&format!("{url}/direct?token=secret")).await.unwrap();
    assert_eq!(
        direct.drafts[0].settings.source,
        Some(format!("{url}/direct"))
    );

    for (repository, code) in [
        ("limited", Code::RateLimited),
        ("busy", Code::RateLimited),
        ("bomb", Code::FileTooLarge),
        ("missing", Code::GithubNotFound),
    ] {
        assert_eq!(
            read(&format!("https://github.com/o/{repository}"))
                .await
                .err()
                .unwrap()
                .reason()
                .code,
            code
        );
    }
}

#[tokio::test]
async fn a_catalog_leads_to_no_file_and_no_other_private_host() {
    let (importer, url) = start().await;
    let page = importer
        .catalog(Some(&format!("{url}/raw/o/r/HEAD/catalog.json")), "", None)
        .await
        .unwrap();
    let found = importer
        .read(Source::Catalog(
            page.entries.into_iter().map(|entry| entry.id).collect(),
        ))
        .await
        .unwrap();
    assert_eq!(names(&found), ["inline", "top", "direct"]);
    assert_eq!(
        found
            .skipped
            .iter()
            .map(|entry| entry.why.as_ref().unwrap().code)
            .collect::<Vec<_>>(),
        [Code::AddressRefused; 3]
    );
    assert_eq!(
        importer
            .catalog(Some("https://github.com/o/r/catalog.json"), "OWN", None)
            .await
            .unwrap()
            .entries
            .len(),
        1
    );
}

#[tokio::test]
async fn the_registry_is_paged_and_asks_for_required_values() {
    let (importer, _) = start().await;
    let first = importer.catalog(None, "", None).await.unwrap();
    let second = importer
        .catalog(None, "", first.next_cursor.as_deref())
        .await
        .unwrap();
    let found = importer
        .read(Source::Catalog(vec![
            first.entries.last().unwrap().id.clone(),
            second.entries[0].id.clone(),
        ]))
        .await
        .unwrap();
    assert_eq!(names(&found), ["weather", "acme"]);

    let values = |pairs: &[(&str, &str)]| {
        pairs
            .iter()
            .map(|(name, value)| (format!("${{input:{name}}}"), (*value).to_owned()))
            .collect()
    };
    assert_eq!(
        found.drafts[0]
            .filled(&values(&[("KEY", "k")]))
            .err()
            .unwrap()
            .code,
        Code::ValueRequired
    );
    let (weather, _) = found.drafts[0]
        .filled(&values(&[("KEY", "k"), ("city", "Oslo")]))
        .unwrap();
    assert_eq!(
        json!([weather.command, weather.args, weather.env]),
        json!(["npx", ["-y", "@me/weather@1.2.0", "--units", "si", "Oslo"], {"KEY": "k"}])
    );
    assert_eq!(
        (
            found.drafts[1].service.url.expose(),
            &*found.drafts[1].placeholders[0].default
        ),
        ("https://${input:tenant}.example/mcp", "eu")
    );
}

#[tokio::test]
async fn only_the_default_source_falls_back_to_the_bundled_catalog() {
    let (_, url) = start().await;
    let gone = format!("{url}/gone/servers");
    let importer = Importer::new(Endpoints {
        github_api: url.clone(),
        github_raw: url,
        registry: gone.clone(),
    });
    assert_eq!(
        importer
            .catalog(Some(&gone), "", None)
            .await
            .unwrap_err()
            .code,
        Code::DownloadRefused
    );

    let page = importer.catalog(None, "", None).await.unwrap();
    assert!(page.fallback.is_some() && page.entries.len() >= 15);
    let found = importer
        .read(Source::Catalog(
            page.entries.iter().map(|entry| entry.id.clone()).collect(),
        ))
        .await
        .unwrap();
    assert_eq!(
        (found.drafts.len(), found.skipped.len()),
        (page.entries.len(), 0)
    );
}
