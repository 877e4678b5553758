//! Downloads that time out, stay within a size, and cannot be led to a private address.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use model::{Code, Message};
use reqwest::Response;
use reqwest::redirect::Policy;
use url::Url;

use crate::blocking::blocking;

const CONNECT_WITHIN: Duration = Duration::from_secs(8);
const SILENT_FOR: Duration = Duration::from_secs(20);
const FINISH_WITHIN: Duration = Duration::from_secs(180);
const MOST_REDIRECTS: usize = 5;

/// `trusted` are the hosts that the admin named. Every other must have only public addresses.
pub async fn download(
    url: &Url,
    trusted: &[String],
    progress: &AtomicU64,
) -> Result<Vec<u8>, Message> {
    let mut url = url.clone();
    for _ in 0..=MOST_REDIRECTS {
        let response = get(&url, trusted).await?;
        let location = response
            .headers()
            .get("location")
            .filter(|_| response.status().is_redirection());
        match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
            Some(next) => url = next,
            None if response.status().is_success() => return body(response, progress).await,
            None => return Err(refusal(&response)),
        }
    }
    Err(Code::DownloadRefused
        .with("path", shown(&url))
        .with("status", "3xx"))
}

/// The URL without its credentials and query, which may be secret.
pub fn shown(url: &Url) -> String {
    format!(
        "{}://{}{}",
        url.scheme(),
        &url[url::Position::BeforeHost..url::Position::AfterPort],
        url.path()
    )
}

async fn get(url: &Url, trusted: &[String]) -> Result<Response, Message> {
    let refused = || Code::AddressRefused.with("path", shown(url));
    let host = url
        .host_str()
        .filter(|_| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(refused)?;
    let mut builder = net::builder_for(url)
        .redirect(Policy::none())
        .connect_timeout(CONNECT_WITHIN)
        .read_timeout(SILENT_FOR);
    if !trusted.iter().any(|known| known == host) {
        let looked_up = tokio::net::lookup_host((host.trim_matches(['[', ']']), 0)).await;
        let addresses: Vec<SocketAddr> = looked_up
            .map_err(|error| {
                Code::Unreachable
                    .with("host", host)
                    .with_io_error("cause", &error)
            })?
            .collect();
        if !addresses.iter().all(|address| is_public(address.ip())) {
            return Err(refused());
        }
        // The addresses that were checked are the ones used, whatever DNS says next.
        builder = builder.resolve_to_addrs(host, &addresses);
    }
    // Building a client reads the system's certificates.
    let target = url.clone();
    let client = blocking(move || {
        builder
            .build()
            .map_err(|error| net::failure(&target, &error).reason)
    })
    .await?;
    let request = client.get(url.clone()).timeout(FINISH_WITHIN);
    request
        .send()
        .await
        .map_err(|error| net::failure(url, &error).reason)
}

async fn body(mut response: Response, progress: &AtomicU64) -> Result<Vec<u8>, Message> {
    let url = response.url().clone();
    let announced = response.content_length().unwrap_or(0) as usize;
    let mut bytes = Vec::new();
    while bytes.len().max(announced) <= net::MOST_MESSAGE_BYTES {
        progress.store(bytes.len() as u64, Relaxed);
        let chunk = response.chunk().await;
        match chunk.map_err(|error| net::failure(&url, &error).reason)? {
            Some(chunk) => bytes.extend_from_slice(&chunk),
            None => return Ok(bytes),
        }
    }
    Err(Code::FileTooLarge
        .with("path", shown(&url))
        .with("most", net::MOST_MESSAGE_MIB))
}

fn refusal(response: &Response) -> Message {
    let number = |name| {
        response
            .headers()
            .get(name)?
            .to_str()
            .ok()?
            .parse::<u64>()
            .ok()
    };
    let now = model::now_ms() / 1000;
    let reset = number("x-ratelimit-reset")
        .filter(|_| number("x-ratelimit-remaining") == Some(0))
        .map(|at| at.saturating_sub(now));
    match reset.filter(|_| matches!(response.status().as_u16(), 403 | 429)) {
        Some(seconds) => Code::RateLimited.with("minutes", seconds.div_ceil(60).max(1)),
        None => Code::DownloadRefused
            .with("path", shown(response.url()))
            .with("status", response.status().as_u16()),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let special = matches!(
                v4.octets(),
                [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _]
            );
            !(special || v4.is_private() || v4.is_loopback() || v4.is_link_local())
        }
        IpAddr::V6(v6) => match v6.segments() {
            [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => first & 0xe000 == 0x2000,
        },
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_public_addresses_count_as_public() {
        let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 224.0.0.1 \
                       ::1 :: fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1::";
        for (addresses, expected) in [
            (private, false),
            ("93.184.216.34 2606:4700::1 ::ffff:8.8.8.8", true),
        ] {
            for address in addresses.split_whitespace() {
                assert_eq!(
                    super::is_public(address.parse().unwrap()),
                    expected,
                    "{address}"
                );
            }
        }
    }
}
