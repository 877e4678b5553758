//! Where a browser may be sent with a code.

use url::Url;

/// A browser would run these, or send the code in the clear.
const UNSAFE_SCHEMES: [&str; 11] = [
    "javascript",
    "vbscript",
    "data",
    "blob",
    "file",
    "filesystem",
    "about",
    "view-source",
    "ftp",
    "ws",
    "wss",
];

/// It is https, http on the browser's own machine, or an app's own scheme such as `cursor:`.
pub fn is_acceptable(uri: &str) -> bool {
    Url::parse(uri).is_ok_and(|url| {
        let is_safe = match url.scheme() {
            "http" => net::is_loopback(&url),
            scheme => !UNSAFE_SCHEMES.contains(&scheme),
        };
        is_safe && url.fragment().is_none() && url.username().is_empty() && url.password().is_none()
    })
}

/// The match is exact, but for the port of a program on the browser's machine (RFC 8252, 7.3).
pub fn matches(registered: &str, asked: &str) -> bool {
    let without_port = |uri: &str| {
        let mut url = Url::parse(uri).ok()?;
        url.set_port(None).ok()?;
        (url.scheme() == "http" && net::is_loopback(&url)).then_some(url)
    };
    registered == asked
        || without_port(registered).is_some_and(|url| Some(url) == without_port(asked))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_safe_addresses_are_taken_and_only_a_local_port_may_differ() {
        for uri in [
            "https://a.example/cb?x=1",
            "http://[::1]:9/",
            "cursor://app/cb",
        ] {
            assert!(is_acceptable(uri), "{uri}");
        }
        for uri in [
            "http://a.example/cb",
            "http://localhost.a.example/",
            " JavaScript:alert(1)",
            "https://a.example/#x",
            "https://a.example@b.example/",
            "/cb",
        ] {
            assert!(!is_acceptable(uri), "{uri}");
        }
        assert!(matches("http://localhost/cb", "http://localhost:5000/cb"));
        assert!(!matches(
            "http://localhost/cb",
            "http://localhost:5000/cb/more"
        ));
        assert!(!matches(
            "https://a.example/cb",
            "https://a.example:8443/cb"
        ));
        assert!(!matches("https://a.example/cb", "https://a.example/cb?x"));
    }
}
