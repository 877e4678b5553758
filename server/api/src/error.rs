use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::StatusCode;
use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use model::api::Failure;
use model::{Code, Problem};

pub type Reply<T> = Result<T, ApiError>;

pub struct ApiError(Failure);

impl From<Failure> for ApiError {
    fn from(failure: Failure) -> Self {
        Self(failure)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(RETRY_AFTER, "60")]),
            _ => None,
        };
        // The extension lets a browser be given a page instead.
        let headers = [(CONTENT_TYPE, "application/problem+json")];
        (
            status,
            advice,
            headers,
            Extension(self.0.clone()),
            Json(self.0),
        )
            .into_response()
    }
}

pub fn invalid(problems: Vec<Problem>) -> Failure {
    Failure::new(422, Code::Invalid).with(problems)
}

pub fn bad_request(cause: impl ToString) -> Failure {
    Failure::new(422, Code::BadRequest.with("cause", cause))
}

pub fn internal(cause: impl ToString) -> Failure {
    Failure::new(500, Code::Internal.with("cause", cause))
}
