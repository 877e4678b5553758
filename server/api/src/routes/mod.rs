//! Every route. One registration gives both the router and the OpenAPI document.

mod agents;
mod extract;
mod guard;
mod history;
mod hosting;
mod imports;
mod insight;
mod mcp;
mod playground;
mod services;
mod session;

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::header::ETAG;
use model::Code;
use model::api::Failure;
use serde::Serialize;
use tower::ServiceExt;
use tower_http::compression::CompressionLayer;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, ResponseBuilder};
use utoipa::{Modify, OpenApi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::ApiError;
use crate::{Access, Console};

#[derive(Clone)]
pub struct App {
    pub console: Arc<Console>,
    pub access: Arc<Access>,
    pub gateway: Arc<gateway::Gateway>,
}

pub struct Routes {
    app: App,
    router: Router,
}

/// What a browser is shown. A build without pages has the default, which is none.
#[derive(Default)]
pub struct Pages {
    /// They need a signed-in admin.
    pub guarded: Router,
    /// The sign-in page and the assets.
    pub public: Router,
    /// Renders the `Failure` among a request's extensions.
    pub failure: Option<Router>,
}

impl Routes {
    pub fn new(app: App, pages: Pages) -> Self {
        Self {
            router: router(&app, pages),
            app,
        }
    }

    pub async fn respond(&self, mut request: Request, peer: SocketAddr) -> Response {
        if mcp::is_endpoint(request.uri().path()) {
            return mcp::serve(&self.app, peer.ip(), request)
                .await
                .into_response();
        }
        request.extensions_mut().insert(ConnectInfo(peer));
        self.router.clone().oneshot(request).await.into_response()
    }
}

fn router(app: &App, pages: Pages) -> Router {
    let nameless = get(services::get_service)
        .patch(services::patch_service)
        .delete(services::delete_service);
    let admin = Router::from(admin_routes()).route("/api/v1/services/", nameless);
    let to_panel = get(|State(app): State<App>| async move {
        Redirect::to(&format!("{}/plugins", app.access.site.base()))
    });
    let refuse = |status| async move { ApiError::from(Failure::new(status, Code::NotFound)) };
    (admin.route_layer(from_fn_with_state(app.clone(), guard::require_admin)))
        .merge(open_routes())
        .route("/metrics", get(insight::get_metrics))
        .route("/", to_panel.clone())
        .route("/mcp-settings", to_panel)
        .with_state(app.clone())
        .merge(pages.guarded.layer(from_fn_with_state(
            app.clone(),
            guard::require_admin_on_page,
        )))
        .merge(pages.public)
        .fallback(move || refuse(404))
        .method_not_allowed_fallback(move || refuse(405))
        .layer(DefaultBodyLimit::max(extract::MOST_BODY_MIB << 20))
        .layer(from_fn_with_state(
            pages.failure,
            guard::show_failures_as_pages,
        ))
        .layer(from_fn_with_state(app.clone(), guard::check_site))
        .layer(CompressionLayer::new())
}

fn open_routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(session::get_health))
        .routes(routes!(session::sign_in))
        .routes(routes!(hosting::finish_sign_in))
}

fn admin_routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_openapi))
        .routes(routes!(session::sign_out))
        .routes(routes!(services::get_state))
        .routes(routes!(services::add_service))
        .routes(routes!(
            services::get_service,
            services::patch_service,
            services::delete_service
        ))
        .routes(routes!(services::move_service))
        .routes(routes!(services::reveal_service))
        .routes(routes!(services::restart_service))
        .routes(routes!(services::test_service))
        .routes(routes!(services::get_example))
        .routes(routes!(services::get_mcp, services::patch_mcp))
        .routes(routes!(agents::list_tools))
        .routes(routes!(agents::switch_tools))
        .routes(routes!(agents::attach_settings))
        .routes(routes!(agents::discard_settings))
        .routes(routes!(agents::get_settings, agents::patch_settings))
        .routes(routes!(agents::list_keys, agents::create_key))
        .routes(routes!(agents::revoke_key))
        .routes(routes!(hosting::answer_question))
        .routes(routes!(hosting::start_sign_in, hosting::remove_sign_in))
        .routes(routes!(playground::run_call, playground::get_call_progress))
        .routes(routes!(playground::list_offers))
        .routes(routes!(history::list_versions))
        .routes(routes!(history::get_version))
        .routes(routes!(history::restore_version))
        .routes(routes!(history::get_text, history::put_text))
        .routes(routes!(history::reveal_text))
        .routes(routes!(insight::get_status))
        .routes(routes!(insight::get_log))
        .routes(routes!(
            insight::list_tool_changes,
            insight::approve_tool_changes
        ))
        .routes(routes!(insight::get_activity))
        .routes(routes!(insight::get_sparklines))
        .routes(routes!(imports::preview_import))
        .routes(routes!(imports::confirm_import))
        .routes(routes!(imports::get_progress))
        .routes(routes!(imports::search_catalog))
        .routes(routes!(imports::export_services))
}

/// This document.
#[utoipa::path(get, path = "/api/v1/openapi.json", responses((status = 200, body = Object)))]
async fn get_openapi() -> Json<&'static openapi::OpenApi> {
    static DOCUMENT: LazyLock<openapi::OpenApi> = LazyLock::new(|| {
        let routes = OpenApiRouter::with_openapi(Document::openapi())
            .merge(open_routes())
            .merge(admin_routes());
        let mut document = routes.into_openapi();
        Document.modify(&mut document);
        document
    });
    Json(&DOCUMENT)
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "mcp-console",
        description = "A write takes `If-Match: \"<revision>\"` (412 when stale) and `?dry_run=true`. Invalid input is 422."
    ),
    security(("admin_token" = [])),
    components(schemas(Failure))
)]
struct Document;

impl Modify for Document {
    fn modify(&self, document: &mut openapi::OpenApi) {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        document
            .components
            .get_or_insert_default()
            .add_security_scheme("admin_token", bearer);
        let failure = Content::new(Some(Ref::from_schema_name("Failure")));
        let failure = ResponseBuilder::new()
            .description("What went wrong")
            .content("application/problem+json", failure)
            .build();
        for item in document.paths.paths.values_mut() {
            for operation in [
                &mut item.get,
                &mut item.post,
                &mut item.put,
                &mut item.patch,
                &mut item.delete,
            ]
            .into_iter()
            .flatten()
            {
                operation
                    .responses
                    .responses
                    .insert("default".into(), failure.clone().into());
            }
        }
    }
}

fn at_revision((body, revision): (impl Serialize, String)) -> impl IntoResponse {
    ([(ETAG, format!("\"{revision}\""))], Json(body))
}
