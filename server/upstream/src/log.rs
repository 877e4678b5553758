//! Where a connection writes what its server says.

use model::Message;
use model::api::LogSource;

/// The sink knows the secrets, and hides them in all that it keeps or returns.
pub trait LogSink: Send + Sync {
    /// Adds a line that the server wrote.
    fn push(&self, source: LogSource, text: &str);

    /// Adds one of the console's own lines.
    fn note(&self, message: Message);

    /// Returns the start of a text, without secrets.
    fn excerpt(&self, text: &str, most_bytes: usize) -> String;

    /// Returns the number of the latest line.
    fn last_number(&self) -> u64;

    /// Returns the last few things that the process printed since line `number`.
    fn last_words(&self, number: u64) -> String;
}
