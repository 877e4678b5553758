//! Server-side rendering: the document around the app.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT_LANGUAGE, CONTENT_SECURITY_POLICY, COOKIE, HeaderName};
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::{ResponseOptions, render_app_async_with_context};
use leptos_router::location::RequestUrl;
use leptos_router::{PathSegment, RouteList};
use model::Language;
use model::api::{Failure, Person, Role, State};

use crate::ui::Page;
use crate::{App, Boot};

type UrlFor = dyn Fn(&HeaderMap) -> String + Send + Sync;

/// What rendering needs from the server.
pub struct Site {
    pub base: String,
    /// The assets' folder, with their hash in it.
    pub assets: String,
    pub url: Box<UrlFor>,
    pub state: Box<dyn Fn(Role) -> State + Send + Sync>,
    pub offers_oidc: Box<dyn Fn() -> bool + Send + Sync>,
}

/// The pages that show the console's state. The caller guards them.
pub fn router(site: Arc<Site>) -> Router {
    let page = get(move |Extension(person): Extension<Person>, request| {
        render(
            &site,
            Page::Console((site.state)(person.role).into()),
            request,
        )
    });
    let signed_in = Boot {
        page: Page::Console(Box::default()),
        ..Boot::default()
    };
    // `generate_route_list` does the same, but prints a warning unless its file server is compiled in.
    let routes = Owner::new().with(|| {
        provide_context(RequestUrl::new(""));
        RouteList::generate(move || view! { <App boot=signed_in /> })
    });
    let routes = routes.expect("the app has a router").into_inner();
    routes.iter().fold(Router::new(), |router, route| {
        let path: String = route.path().iter().map(axum_segment).collect();
        router.route(&path, page.clone())
    })
}

fn axum_segment(segment: &PathSegment) -> String {
    match (segment, segment.as_raw_str().trim_start_matches('/')) {
        (_, "") => String::new(),
        (PathSegment::Param(_), name) => format!("/{{{name}}}"),
        (_, word) => format!("/{word}"),
    }
}

pub fn sign_in_router(site: Arc<Site>) -> Router {
    let own = site.clone();
    let sign_in = move |request| {
        let offers_oidc = (own.offers_oidc)();
        render(&own, Page::SignIn { offers_oidc }, request)
    };
    let join = move |request| render(&site, Page::Join, request);
    Router::new()
        .route("/login", get(sign_in))
        .route("/join", get(join))
}

/// Says why an address that a browser went to led nowhere.
pub fn failure_router(site: Arc<Site>) -> Router {
    Router::new().fallback(move |Extension(failure): Extension<Failure>, request| {
        render(&site, Page::Failure(failure), request)
    })
}

fn render(
    site: &Site,
    page: Page,
    request: Request,
) -> impl Future<Output = Response> + Send + use<> {
    let _ = any_spawner::Executor::init_tokio();
    let headers = request.headers();
    let boot = Boot {
        base: site.base.clone(),
        url: (site.url)(headers),
        language: language(headers),
        page,
        person: request.extensions().get().cloned(),
    };
    let assets = format!("{}{}", site.base, site.assets);
    let theme = cookie(headers, "theme").map(str::to_owned);
    // A proxy strips the base from the path, but the router expects it.
    let url = format!(
        "http://console{}{}",
        site.base,
        request
            .uri()
            .path_and_query()
            .map_or("", |path| path.as_str())
    );
    let context = move || provide_context(RequestUrl::new(&url));
    render_app_async_with_context(context, move || {
        document(boot.clone(), &assets, theme.clone())
    })(request)
}

fn document(boot: Boot, assets: &str, theme: Option<String>) -> impl IntoView + use<> {
    let policy = format!(
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'nonce-{}'; style-src 'self'; img-src 'self' data:; \
         media-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        use_nonce()
            .map(|nonce| nonce.to_string())
            .unwrap_or_default()
    );
    if let Ok(policy) = policy.try_into() {
        expect_context::<ResponseOptions>().insert_header(CONTENT_SECURITY_POLICY, policy);
    }
    // With "<" escaped, nothing that a service said can end the element.
    let json = serde_json::to_string(&boot)
        .unwrap_or_default()
        .replace('<', "\\u003c");
    let language = crate::words::language_tag(boot.language);
    let asset = |name| format!("{assets}/{name}");
    view! {
        <!DOCTYPE html>
        <html lang=language data-theme=theme>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>"MCP Console"</title>
                <link rel="icon" href=asset("icon.svg") />
                <link rel="stylesheet" href=asset("style.css") />
                <link rel="modulepreload" href=asset("console.js") />
                <link
                    rel="preload"
                    href=asset("console_bg.wasm")
                    r#as="fetch"
                    type="application/wasm"
                    crossorigin=""
                />
                <script type="application/json" id=Boot::ELEMENT inner_html=json></script>
                <script type="module" src=asset("start.js")></script>
            </head>
            <body>
                <App boot />
            </body>
        </html>
    }
}

fn language(headers: &HeaderMap) -> Language {
    let wanted = cookie(headers, "language").unwrap_or_else(|| header(headers, &ACCEPT_LANGUAGE));
    if wanted.starts_with("zh") {
        Language::Chinese
    } else {
        Language::English
    }
}

fn cookie<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    let name = format!("mcp_console_{name}=");
    header(headers, &COOKIE)
        .split(';')
        .find_map(|pair| pair.trim().strip_prefix(&name))
}

fn header<'h>(headers: &'h HeaderMap, name: &HeaderName) -> &'h str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}
