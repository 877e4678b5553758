//! Accepts connections.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Weak};
use std::time::Duration;

use api::{Connection, Routes};
use axum::serve::Listener;
use futures::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, yield_now};
use tokio::time::{Instant, sleep};
use tokio_io_timeout::TimeoutWriter;

/// A connection that is idle, stalls inside its headers, or reads nothing, is closed after this long.
const PATIENCE: Duration = Duration::from_secs(120);

const MOST_HEADER_BYTES: usize = 64 << 10;

/// Even in a crowd, a new connection has this long to send its request.
const STRANGERS_GRACE: Duration = Duration::from_millis(250);

/// A connection that may not have shown a key or a sign-in yet.
struct Stranger {
    since: Instant,
    connection: Weak<Connection>,
    task: AbortHandle,
}

pub async fn serve(mut listener: TcpListener, routes: Routes) -> Infallible {
    let routes = Arc::new(routes);
    let mut strangers = VecDeque::new();
    loop {
        // Axum's `accept` waits and tries again when descriptors run out.
        let (socket, peer) = Listener::accept(&mut listener).await;
        make_room(&mut strangers).await;
        let connection = Arc::new(Connection::new(peer));
        strangers.push_back(Stranger {
            since: Instant::now(),
            connection: Arc::downgrade(&connection),
            task: tokio::spawn(converse(socket, connection, routes.clone())).abort_handle(),
        });
    }
}

/// The oldest stranger gives way, since the newest may be the admin.
async fn make_room(strangers: &mut VecDeque<Stranger>) {
    while strangers.len() >= budget::most_strangers() {
        strangers.retain(|one| {
            one.connection
                .upgrade()
                .is_some_and(|open| open.is_stranger())
        });
        if strangers.len() < budget::most_strangers() {
            return;
        }
        match strangers.pop_front_if(|oldest| oldest.since.elapsed() > STRANGERS_GRACE) {
            Some(oldest) => {
                oldest.task.abort();
                yield_now().await;
            }
            None => sleep(Duration::from_millis(1)).await,
        }
    }
}

async fn converse(socket: TcpStream, connection: Arc<Connection>, routes: Arc<Routes>) {
    let _ = socket.set_nodelay(true);
    let mut socket = TimeoutWriter::new(socket);
    socket.set_timeout(Some(PATIENCE));
    let respond =
        |request: http::Request<_>| routes.respond(request.map(axum::body::Body::new), &connection);
    let service = service_fn(|request| respond(request).map(Ok::<_, Infallible>));
    let _ = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_header_size(MOST_HEADER_BYTES)
        .serve_connection(TokioIo::new(Box::pin(socket)), service)
        .await;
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
    if let Some(granted) = getrlimit(Resource::Nofile).current {
        budget::set_descriptor_limit(granted.try_into().unwrap_or(usize::MAX));
    }
}
