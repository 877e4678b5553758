//! Makes what a service sends acceptable to a client, whatever their versions. What needs no change
//! keeps its exact text.

mod definition;
mod request;
mod result;
mod schema;

pub(crate) use definition::repaired;
pub use request::input_request;
pub use result::{completed, result};
pub(crate) use schema::has_modern_output;
