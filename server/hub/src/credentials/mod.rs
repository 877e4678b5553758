//! Sign-ins to services. A refresh token may work only once, so each has one owner: the service's
//! [`Credential`]. Every connection borrows its tokens from there.

mod browser;
mod credential;
mod discovery;
mod stored;
mod tokens;
mod transport;

pub use browser::{BrowserFlow, ClientSettings};
pub use credential::Credential;
pub use tokens::{Borrower, Tokens};
pub use transport::Route;
