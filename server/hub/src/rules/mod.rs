//! What the rules on keys need remembered between calls.

mod pages;
mod rates;
mod results;
mod waiting;

pub use self::pages::{Pages, first_page};
pub use self::rates::Rates;
pub use self::results::Results;
pub use self::waiting::{Subject, Waiting};
