//! Other clients' formats and catalogs to drafts, and back. It never writes a file and never runs anything.

mod archive;
mod blocking;
mod catalog;
mod catalog_rows;
mod client;
mod command_line;
mod dialect;
mod document;
mod download;
mod draft;
mod endpoints;
mod error;
mod export;
mod fetcher;
mod fields;
mod file_search;
mod folder;
mod github;
mod importer;
mod install_link;
mod markdown;
mod normalise;
mod placeholder;
mod registry;
mod registry_copy;
mod shell;
mod syntax;

pub use client::{CLIENTS, Client, Contact};
pub use document::read;
pub use draft::{Draft, Found};
pub use endpoints::Endpoints;
pub use error::Error;
pub use export::export;
pub use importer::Importer;

// Each limit is far above real use.
const MOST_FILE_MIB: u64 = 16;
const MOST_UNPACKED_MIB: u64 = 512;
const MOST_FILES: usize = 100_000;
const MOST_NESTING: usize = 64;
