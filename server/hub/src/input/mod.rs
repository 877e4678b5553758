//! Answering a service's requests for input: roots, sampling and elicitation.

mod answerer;
mod asker;
mod refusal;

pub use answerer::{Answerer, Answerers};
pub use asker::{Asker, Host};
pub use refusal::Refusal;
