//! Ranks tools for a query: BM25F, plus how much of a tool's name, and of its service's, the query covers.
//! It knows nothing of where the tools come from.

mod document;
mod index;
mod query;
mod words;

pub use document::Document;
pub use index::Index;
