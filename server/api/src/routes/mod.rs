//! Every route. One registration gives both the router and the OpenAPI document.

mod activity;
mod agents;
mod alerts;
mod app;
mod body;
mod clients;
mod consent;
mod csv;
mod extract;
mod guard;
mod history;
mod hosting;
mod imports;
mod insight;
mod mcp;
mod oauth;
mod openapi;
mod playground;
mod routing;
mod secrets;
mod services;
mod session;
mod team;
mod waiting;

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::extract::{Request, State};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use model::Code;
use model::api::Failure;
use tower::ServiceExt;
use tower_http::compression::CompressionLayer;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::app::App;
use crate::Connection;
use crate::error::ApiError;

static DOCUMENT: LazyLock<OpenApi> =
    LazyLock::new(|| openapi::document(open_routes().merge(admin_routes())));

pub struct Routes {
    app: App,
    router: Router,
}

/// What a browser is shown. A build without pages has the default, which is none.
#[derive(Default)]
pub struct Pages {
    /// These pages need a sign-in.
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

    pub async fn respond(&self, mut request: Request, connection: &Arc<Connection>) -> Response {
        if mcp::is_endpoint(request.uri().path()) {
            return mcp::serve(&self.app, connection, request).await;
        }
        request.extensions_mut().insert(connection.clone());
        let began = Instant::now();
        let method = request.method().clone();
        let uri = request.uri().clone();
        let response = self.router.clone().oneshot(request).await.into_response();
        log_answer(&method, uri.path(), response.status(), began);
        response
    }
}

/// Queries, headers and bodies may hold secrets, so none of them is logged.
fn log_answer(method: &http::Method, path: &str, status: StatusCode, began: Instant) {
    let status = status.as_u16();
    if status == StatusCode::NOT_MODIFIED {
        // Each open page polls, and would drown the other lines.
        tracing::trace!(%method, path, status, "answered");
    } else {
        tracing::debug!(%method, path, status, took = ?began.elapsed(), "answered");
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
    let require_sign_in = from_fn_with_state(app.clone(), guard::require_sign_in);
    let show_failures = from_fn_with_state(pages.failure, guard::show_failures_as_pages);
    admin
        .route_layer(from_fn_with_state(&DOCUMENT, openapi::check_query))
        .route_layer(from_fn_with_state(app.clone(), guard::require_role))
        .merge(open_routes())
        .merge(oauth::routes())
        .route("/metrics", get(insight::get_metrics))
        .route("/login/oidc", get(session::go_to_provider))
        .route("/login/oidc/callback", get(session::return_from_provider))
        .route("/", to_panel.clone())
        .route("/mcp-settings", to_panel)
        .with_state(app.clone())
        .merge(pages.guarded.layer(require_sign_in))
        .merge(pages.public)
        .fallback(move || refuse(404))
        .method_not_allowed_fallback(move || refuse(405))
        .layer(show_failures)
        .layer(from_fn_with_state(app.clone(), guard::check_site))
        .layer(CompressionLayer::new())
}

fn open_routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(session::get_health))
        .routes(routes!(session::sign_in))
        .routes(routes!(session::join))
        .routes(routes!(hosting::finish_sign_in))
}

fn admin_routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_openapi))
        .routes(routes!(session::get_own_person, session::sign_out))
        .routes(routes!(team::list_people, team::invite))
        .routes(routes!(team::set_role, team::remove_person))
        .routes(routes!(team::invite_again))
        .routes(routes!(team::list_sign_ins))
        .routes(routes!(team::end_sign_in))
        .routes(routes!(consent::get_request, consent::allow, consent::deny))
        .routes(routes!(alerts::test_alerts))
        .routes(routes!(session::create_link))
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
        .routes(routes!(agents::patch_key, agents::revoke_key))
        .routes(routes!(
            waiting::get_waiting_call,
            waiting::answer_waiting_call
        ))
        .routes(routes!(secrets::list_secrets))
        .routes(routes!(secrets::set_secret, secrets::remove_secret))
        .routes(routes!(secrets::move_to_secret))
        .routes(routes!(hosting::answer_question))
        .routes(routes!(hosting::start_sign_in, hosting::remove_sign_in))
        .routes(routes!(playground::run_call, playground::get_call_progress))
        .routes(routes!(playground::list_offers))
        .routes(routes!(
            routing::get_routing,
            routing::route_maibot,
            routing::unroute_maibot
        ))
        .routes(routes!(routing::adopt_service))
        .routes(routes!(history::reload))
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
        .routes(routes!(activity::get_activity))
        .routes(routes!(activity::export_activity))
        .routes(routes!(activity::get_sparklines))
        .routes(routes!(activity::get_costs))
        .routes(routes!(clients::list_clients))
        .routes(routes!(clients::connect_client, clients::disconnect_client))
        .routes(routes!(imports::preview_import))
        .routes(routes!(imports::confirm_import))
        .routes(routes!(imports::get_progress))
        .routes(routes!(imports::search_catalog))
        .routes(routes!(imports::export_services))
}

/// This document.
#[utoipa::path(get, path = "/api/v1/openapi.json", responses((status = 200, body = Object)))]
async fn get_openapi() -> Json<&'static OpenApi> {
    Json(&DOCUMENT)
}
