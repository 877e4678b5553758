//! The route behind the alerts' test button.

use axum::extract::State;
use http::StatusCode;
use model::Alerts;

use super::App;
use super::body::Body;
use crate::error::Reply;

/// Posts a test message with these settings, without saving them. A mask stands for its stored value.
#[utoipa::path(post, path = "/api/v1/alerts/test", request_body = Alerts<String>, responses((status = 204)))]
pub async fn test_alerts(State(app): State<App>, Body(draft): Body<Alerts>) -> Reply<StatusCode> {
    app.console.test_alerts(&draft).await?;
    Ok(StatusCode::NO_CONTENT)
}
