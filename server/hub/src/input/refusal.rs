//! Why a service's request gets no result.

use model::{Code, Message};
use protocol::{ErrorCode, Method, RpcError};

pub enum Refusal {
    Console(ErrorCode, Message),
    /// The calling agent answered with this error.
    Agent(RpcError),
}

impl Refusal {
    pub(crate) fn unanswered() -> Self {
        Self::Console(ErrorCode::INTERNAL_ERROR, Code::ClientSilent.into())
    }

    pub(crate) fn unsupported(method: &Method) -> Self {
        Self::Console(
            ErrorCode::METHOD_NOT_FOUND,
            Code::InputRefused.with("method", method),
        )
    }

    /// A modern service has no way to be sent an error, so its caller is told instead.
    pub(crate) fn into_message(self, method: &Method) -> Message {
        let failed = Code::InputFailed.with("method", method);
        match self {
            Self::Console(_, reason) => failed.with_message("cause", reason),
            Self::Agent(error) => failed.with("cause", error.message().unwrap_or_default()),
        }
    }

    pub(crate) fn into_error(self) -> RpcError {
        match self {
            Self::Console(code, reason) => RpcError::new(code, &reason.to_string()),
            Self::Agent(error) => error,
        }
    }
}
