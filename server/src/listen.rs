//! Accepts connections.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use api::Routes;
use axum::serve::Listener;
use futures::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

/// A connection that is idle, or stalls inside its headers, is closed after this long.
const HEADERS_WITHIN: Duration = Duration::from_secs(120);

pub async fn serve(mut listener: TcpListener, routes: Routes) -> Infallible {
    let routes = Arc::new(routes);
    loop {
        // Axum's `accept` waits and tries again when descriptors run out.
        let (socket, peer) = Listener::accept(&mut listener).await;
        let _ = socket.set_nodelay(true);
        let routes = routes.clone();
        tokio::spawn(async move {
            let respond = |request: http::Request<_>| {
                routes.respond(request.map(axum::body::Body::new), peer)
            };
            let service = service_fn(|request| respond(request).map(Ok::<_, Infallible>));
            let mut protocol = http1::Builder::new();
            protocol
                .timer(TokioTimer::new())
                .header_read_timeout(HEADERS_WITHIN);
            let _ = protocol
                .serve_connection(TokioIo::new(socket), service)
                .await;
        });
    }
}

/// A service takes four descriptors, and the usual soft limit is 1024.
#[cfg(unix)]
pub fn raise_descriptor_limit() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    // The limit goes no higher, because services inherit it, and some programs close every possible descriptor one by one.
    const WANTED: u64 = 32_768;
    let mut limit = getrlimit(Resource::Nofile);
    let allowed = limit.maximum.unwrap_or(WANTED).min(WANTED);
    limit.current = limit.current.map(|current| current.max(allowed));
    if let Err(error) = setrlimit(Resource::Nofile, limit) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}
