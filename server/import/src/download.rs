//! Downloads that time out, stay within a size, and cannot be led to a private address.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use model::{Code, Message};
use net::{Guard, shown};
use reqwest::{Method, Request, Response};
use url::Url;

const FINISH_WITHIN: Duration = Duration::from_secs(180);
const MOST_REDIRECTS: usize = 5;

/// `trusted` are the hosts that the admin named. Every other must have only public addresses.
pub async fn download(
    url: &Url,
    trusted: &[String],
    progress: &AtomicU64,
) -> Result<Vec<u8>, Message> {
    let guard = Guard::public(trusted.to_vec());
    let mut url = url.clone();
    for _ in 0..=MOST_REDIRECTS {
        let mut request = Request::new(Method::GET, url.clone());
        *request.timeout_mut() = Some(FINISH_WITHIN);
        let response = guard.send(request).await?;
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
    let reset = number("retry-after").or(reset);
    match reset.filter(|_| matches!(response.status().as_u16(), 403 | 429)) {
        Some(seconds) => Code::RateLimited.with("minutes", seconds.div_ceil(60).max(1)),
        None => Code::DownloadRefused
            .with("path", shown(response.url()))
            .with("status", response.status().as_u16()),
    }
}
