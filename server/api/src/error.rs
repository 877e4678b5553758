//! The API's one error format, and the status that each error of the other crates has in it.

use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::StatusCode;
use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use model::api::Failure;
use model::{Code, File, Message, Problem};

pub type Reply<T> = Result<T, ApiError>;

pub struct ApiError(pub Failure);

impl From<Failure> for ApiError {
    fn from(failure: Failure) -> Self {
        Self(failure)
    }
}

impl From<config::Error> for ApiError {
    fn from(error: config::Error) -> Self {
        Self(config_failure(error))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(RETRY_AFTER, "1")]),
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

pub fn config_failure(error: impl Into<config::Error>) -> Failure {
    use config::Error;

    let error = error.into();
    let status = match &error {
        Error::NoSuchVersion(_) => 404,
        Error::Stale => 412,
        Error::Invalid(_) => 422,
        Error::EditRefused(file, cause) => {
            // The answer only says that the edit was refused.
            tracing::debug!(?file, "refused an edit: {cause}");
            409
        }
        Error::Broken(_)
        | Error::WholeTextNeeded
        | Error::VersionNotRestorable
        | Error::Unwritable(_)
        | Error::RivalWriter(_) => 409,
    };
    Failure::new(status, error.reason()).with(error.problems().to_vec())
}

pub fn import_failure(error: import::Error) -> Failure {
    Failure::new(422, error.reason()).with(error.problems())
}

pub fn invalid(problems: Vec<Problem>) -> Failure {
    config_failure(config::Error::Invalid(problems))
}

pub fn invalid_field(file: File, path: impl Into<String>, reason: impl Into<Message>) -> Failure {
    invalid(vec![Problem::new(file, path, reason)])
}

pub fn bad_request(cause: impl ToString) -> Failure {
    Failure::new(422, Code::BadRequest.with("cause", cause))
}

pub fn internal(cause: impl ToString) -> Failure {
    Failure::new(500, Code::Internal.with("cause", cause))
}
