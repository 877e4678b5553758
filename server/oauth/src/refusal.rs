//! An error in the form that OAuth clients read.

use model::Message;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Refusal {
    pub error: &'static str,
    error_description: String,
    /// A code or refresh token of this key came a second time, which has ended its tokens.
    #[serde(skip)]
    pub stolen_from: Option<String>,
}

impl Refusal {
    pub fn new(error: &'static str, description: impl ToString) -> Self {
        Self {
            error,
            error_description: description.to_string(),
            stolen_from: None,
        }
    }

    pub fn status(&self) -> u16 {
        match self.error {
            "invalid_client" => 401,
            "server_error" => 500,
            _ => 400,
        }
    }

    pub(crate) fn of_storage(reason: Message) -> Self {
        // The cause names a path, which is not the client's business.
        tracing::warn!("{reason}");
        Self::new(
            "server_error",
            "The console cannot store its tokens. Its log says why.",
        )
    }
}
