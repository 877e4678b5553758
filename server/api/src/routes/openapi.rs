//! What the OpenAPI document says of every route, and holding writes to their documented parameters.

use std::sync::LazyLock;

use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use http::Method;
use model::api::Failure;
use model::{Code, File, unknown_key};
use utoipa::OpenApi;
use utoipa::openapi::path::ParameterIn;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;

use super::App;
use crate::error::{Reply, invalid_field};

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

pub fn document(routes: OpenApiRouter<App>) -> openapi::OpenApi {
    let mut document = OpenApiRouter::with_openapi(Document::openapi())
        .merge(routes)
        .into_openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("admin_token", bearer);

    let content = Content::new(Some(Ref::from_schema_name("Failure")));
    let failure = ResponseBuilder::new()
        .description("What went wrong")
        .content("application/problem+json", content)
        .build();
    for item in document.paths.paths.values_mut() {
        let operations = [
            &mut item.get,
            &mut item.post,
            &mut item.put,
            &mut item.patch,
            &mut item.delete,
        ];
        for operation in operations.into_iter().flatten() {
            let responses = &mut operation.responses.responses;
            responses.insert("default".into(), failure.clone().into());
        }
    }
    document
}

/// A misspelt `dry_run` must not let a write happen.
pub async fn check_query(
    State(document): State<&'static LazyLock<openapi::OpenApi>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Reply<Response> {
    if let Some(query) = request.uri().query()
        && let Some(known) = query_names(document, route.as_str(), request.method())
    {
        for (name, _) in url::form_urlencoded::parse(query.as_bytes()) {
            if !known.contains(&&*name) {
                let reason = unknown_key(&name, &known);
                return Err(invalid_field(File::Config, format!("?{name}"), reason).into());
            }
        }
    }
    // Some clients always send `{}`.
    let has_body = request.body().size_hint().lower() > 2;
    if request.method() == Method::DELETE && has_body {
        return Err(invalid_field(File::Config, "", Code::DeleteWithBody).into());
    }
    Ok(next.run(request).await)
}

/// Returns `None` for a method that only reads.
fn query_names(
    document: &'static LazyLock<openapi::OpenApi>,
    route: &str,
    method: &Method,
) -> Option<Vec<&'static str>> {
    if method.is_safe() {
        return None;
    }
    // A service without a name has this route.
    let route = match route {
        "/api/v1/services/" => "/api/v1/services/{name}",
        other => other,
    };
    let item = document.paths.paths.get(route)?;
    let operation = match *method {
        Method::POST => &item.post,
        Method::PUT => &item.put,
        Method::PATCH => &item.patch,
        _ => &item.delete,
    };
    let parameters = operation.as_ref()?.parameters.iter().flatten();
    let name = |parameter: &'static openapi::RefOr<openapi::path::Parameter>| match parameter {
        openapi::RefOr::T(own) if own.parameter_in == ParameterIn::Query => Some(own.name.as_str()),
        _ => None,
    };
    Some(parameters.filter_map(name).collect())
}
