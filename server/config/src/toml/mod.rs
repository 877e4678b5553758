//! Edits TOML text and knows nothing of what a setting means.
//!
//! toml_edit parses, and says where each key and value stands; an edit is then a splice into the original text.
//! Printing its document instead would drop carriage returns and regroup dotted keys.

mod comment;
mod dialect;
mod edit;
mod inline;
mod layout;
mod lines;
mod list;
mod owners;
mod patch;
mod rename;
mod render;
mod splice;
mod text;

pub use dialect::line_of_newer_syntax;
pub use edit::{Edit, Path, Refused, Step, apply_to_value, same};
pub use layout::{Kind, Layout, Node, SyntaxError, line_number};
pub use lines::past_trailing_comments;
pub use list::List;
pub use patch::{parse_value, patch};
pub use text::{BOM, Splice, newline_of, spliced};
