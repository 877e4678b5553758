//! What kind of place a URL or an address is.

use std::net::{IpAddr, Ipv4Addr};

use url::{Host, Url};

/// Where a URL from someone else may lead. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Reach {
    Public,
    OwnNetwork,
    ThisMachine,
}

impl Reach {
    /// Returns `None` for an address that nothing may be led to, such as a cloud's metadata service.
    pub fn of(address: IpAddr) -> Option<Self> {
        match address.to_canonical() {
            address if address.is_loopback() => Some(Self::ThisMachine),
            IpAddr::V4(v4) => match v4.octets() {
                [0 | 224.., ..] | [169, 254, ..] | [192, 0, 0, _] | [100, 100, 100, 200] => None,
                [100, 64..=127, ..] => Some(Self::OwnNetwork),
                _ if v4.is_private() => Some(Self::OwnNetwork),
                _ => Some(Self::Public),
            },
            IpAddr::V6(v6) => match v6.segments() {
                [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
                    Self::of(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
                }
                [0xfd00, 0xec2, ..] => None,
                _ if v6.is_unique_local() => Some(Self::OwnNetwork),
                [first, ..] => (first & 0xe000 == 0x2000).then_some(Self::Public),
            },
        }
    }
}

/// A URL that a service supplies must be https, or http on this machine.
pub fn is_secure(url: &str) -> bool {
    Url::parse(url)
        .is_ok_and(|url| url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url))
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub fn host_and_port(url: &Url) -> String {
    format!(
        "{}:{}",
        url.host_str().unwrap_or_default(),
        url.port_or_known_default().unwrap_or_default()
    )
}

/// Returns the URL without its credentials and query, which may be secret.
pub fn shown(url: &Url) -> String {
    let authority = &url[url::Position::BeforeHost..url::Position::AfterPort];
    format!("{}://{authority}{}", url.scheme(), url.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_address_has_its_reach() {
        for (addresses, expected) in [
            (
                "93.184.216.34 2606:4700::1 ::ffff:8.8.8.8",
                Some(Reach::Public),
            ),
            (
                "10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1",
                Some(Reach::OwnNetwork),
            ),
            ("127.0.0.1 ::1 2002:7f00:1::", Some(Reach::ThisMachine)),
            (
                "0.0.0.0 169.254.169.254 100.100.100.200 224.0.0.1 :: fe80::1 fd00:ec2::254",
                None,
            ),
        ] {
            for address in addresses.split(' ') {
                assert_eq!(Reach::of(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
