//! HTTP clients, and their failures in words that a person can act on.

use std::error::Error;
use std::time::Duration;

use model::{Code, Message};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Response, StatusCode};
use url::Url;

use crate::Fault;
use crate::address::{host_and_port, is_loopback};
use crate::trust::Trust;

/// An HTTP/2 connection carries every request, so a dead one must be noticed.
const HTTP2_PING_EVERY: Duration = Duration::from_secs(20);

/// Returns a client that follows redirects only inside one origin, so that credentials never leave
/// it. It has connections of its own. The first call for each trust blocks.
pub fn client_for(url: &Url, connect_timeout: Duration, trust: &Trust) -> Result<Client, Message> {
    let same_origin = Policy::custom(|attempt| {
        let stays = attempt
            .previous()
            .first()
            .is_some_and(|first| first.origin() == attempt.url().origin());
        let keeps_body = matches!(
            attempt.status(),
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
        );
        if stays && keeps_body && attempt.previous().len() < 5 {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let builder = builder_for(url, trust)?
        .connect_timeout(connect_timeout)
        .redirect(same_origin);
    // The idle timeout is shorter than Node's and uvicorn's five seconds: a call sent as they hang
    // up could not be repeated.
    builder
        .pool_idle_timeout(Duration::from_secs(4))
        .build()
        .map_err(|error| failure(url, &error).reason)
}

pub(crate) fn builder_for(url: &Url, trust: &Trust) -> Result<ClientBuilder, Message> {
    let builder = Client::builder()
        .user_agent(concat!("mcp-console/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(trust.config_for(url)?)
        .http2_keep_alive_interval(HTTP2_PING_EVERY)
        .referer(false);
    Ok(if is_loopback(url) {
        builder.no_proxy()
    } else {
        builder
    })
}

pub fn failure(url: &Url, error: &reqwest::Error) -> Fault {
    let chain: Vec<&(dyn Error + 'static)> =
        std::iter::successors(error.source(), |&error| error.source()).collect();
    // reqwest's own text holds the whole URL; the innermost error is the one that says what
    // happened.
    let with_cause = |message: Message| match chain.last() {
        Some(cause) if error.is_timeout() => {
            message.with_meaning("cause", cause, Some(Code::TimedOut.into()))
        }
        Some(cause) => message.with_meaning("cause", cause, meaning(*cause).map(Message::from)),
        None => message.with_message("cause", Code::RequestFailed),
    };
    if !error.is_connect() && !error.is_builder() {
        return Fault::unknown(with_cause(Code::ConnectionLost.into()));
    }
    let is_tls = chain.iter().any(|cause| tls_error(*cause).is_some());
    let code = if is_tls {
        Code::TlsFailed
    } else {
        Code::Unreachable
    };
    Fault::unsent(with_cause(code.with("host", host_and_port(url))))
}

fn meaning(cause: &(dyn Error + 'static)) -> Option<Code> {
    if let Some(rustls::Error::InvalidCertificate(_)) = tls_error(cause) {
        return Some(Code::CertificateInvalid);
    }
    if let Some(error) = cause.downcast_ref::<std::io::Error>() {
        return Code::of_io_error(error);
    }
    // hyper's error type is not ours to name, so this one is known by its words.
    cause
        .to_string()
        .starts_with("connection closed")
        .then_some(Code::ConnectionClosed)
}

/// `io::Error::source` skips the error that it wraps, so that one is asked for.
fn tls_error<'e>(error: &'e (dyn Error + 'static)) -> Option<&'e rustls::Error> {
    match error.downcast_ref::<std::io::Error>() {
        Some(wrapper) => tls_error(wrapper.get_ref()?),
        None => error.downcast_ref(),
    }
}

pub fn status_failure(status: StatusCode, body: &str) -> Message {
    let denied = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
    let body = if body.trim_start().starts_with('<') {
        ""
    } else {
        body.trim()
    };
    (if denied {
        Code::HttpDenied
    } else {
        Code::HttpStatus
    })
    .with("status", status)
    .with("body", body)
}

/// `found` is a response's content type.
pub fn not_mcp(found: &str) -> Message {
    match found {
        "" => Code::NotMcp.with_message("found", Code::NoContentType),
        _ => Code::NotMcp.with("found", found),
    }
}

/// Returns an empty text if there is none.
pub fn content_type(response: &Response) -> String {
    let header = response
        .headers()
        .get(http::header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok());
    header
        .and_then(|value| value.split(';').next())
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}
