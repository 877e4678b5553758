//! What the OpenAPI document says of every route: how to sign in, and what a failure looks like.

use model::api::Failure;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;

use super::App;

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
