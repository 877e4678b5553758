//! Setting and reading the console's cookies.

use cookie::{Cookie, SameSite};
use http::HeaderMap;
use http::header::COOKIE;

use super::site::Site;

#[derive(Clone, Copy)]
pub enum Purpose {
    SignIn,
    /// It ties a sign-in at the provider to the browser that began it.
    Provider,
}

/// Returns a value for `Set-Cookie`.
pub fn cookie(site: &Site, purpose: Purpose, value: &str, seconds: u64) -> String {
    Cookie::build((name(site, purpose), value))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(site.is_secure())
        .path(format!("{}/", site.base()))
        .max_age(cookie::time::Duration::seconds(seconds as i64))
        .to_string()
}

/// A browser may hold several under one name.
pub fn values(site: &Site, purpose: Purpose, headers: &HeaderMap) -> Vec<String> {
    let name = name(site, purpose);
    let lines = headers.get_all(COOKIE).iter();
    let lines = lines.map(|line| String::from_utf8_lossy(line.as_bytes()));
    let cookies = lines.flat_map(Cookie::split_parse).flatten();
    let own = cookies.filter(|cookie| cookie.name() == name);
    own.map(|cookie| cookie.value().to_owned()).collect()
}

/// Browsers share cookies between ports, and two consoles on one host would sign each other out.
fn name(site: &Site, purpose: Purpose) -> String {
    let public_url = site.public_url.as_ref();
    let public_port = public_url.and_then(url::Url::port_or_known_default);
    let port = public_port.unwrap_or(site.listen.port());
    match purpose {
        Purpose::SignIn => format!("mcp_console_{port}"),
        Purpose::Provider => format!("mcp_console_{port}_provider"),
    }
}
