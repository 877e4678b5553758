//! Bridges a client that only starts commands to a running console: a line in is a POST, and each
//! message out a line.

use std::collections::HashMap;
use std::io::{BufRead, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use budget::Account;
use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, StatusCode};
use model::Code;
use net::{Events, read_body};
use parking_lot::Mutex;
use protocol::headers::{self, MirroredArgument};
use protocol::{
    ErrorCode, Incoming, Json, Method, Object, RpcError, batch, meta, notification, reply,
};
use reqwest::{Response, Url};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use upstream::{Endpoint, Remote};

use crate::cli::TOKEN_VARIABLE;

const CONNECT_WITHIN: Duration = Duration::from_secs(10);

/// A client may start before the console does. Most give up on a request after a minute.
const CONSOLE_UP_WITHIN: Duration = Duration::from_secs(45);
const RETRY_EVERY: Duration = Duration::from_millis(200);

struct Bridge {
    endpoint: Endpoint,
    /// This holds the session header of the legacy era.
    session: Mutex<HeaderMap>,
    /// The client's `initialize`, to be sent again if the console refuses the session, as after its
    /// admin token has changed.
    greeting: tokio::sync::Mutex<Option<Bytes>>,
    /// These are learnt, by tool, from the lists that have passed through.
    mirrored: Mutex<HashMap<String, Vec<MirroredArgument>>>,
}

pub fn run(mut url: Url) -> Result<()> {
    if url.path() == "/" {
        url.set_path("/mcp");
    }
    let remote = Remote {
        url,
        headers: own_headers()?,
        timeout: CONNECT_WITHIN,
        trust: Default::default(),
        tokens: None,
    };
    let bridge = Bridge {
        endpoint: Endpoint::new(&remote)?,
        session: Mutex::default(),
        greeting: Default::default(),
        mirrored: Mutex::default(),
    };
    let (sender, lines) = mpsc::channel(64);
    std::thread::spawn(move || read_lines(&sender));
    super::block_on(Arc::new(bridge).serve(lines))
}

fn own_headers() -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(headers::BRIDGE, hub::random_token().try_into()?);
    if let Ok(folder) = std::env::current_dir()
        && let Ok(folder) = Url::from_file_path(folder)
    {
        headers.insert(headers::FOLDER, folder.as_str().try_into()?);
    }
    if let Ok(key) = std::env::var(TOKEN_VARIABLE) {
        let value = HeaderValue::try_from(format!("Bearer {}", key.trim()));
        let mut value = value.with_context(|| format!("{TOKEN_VARIABLE} cannot be sent"))?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    Ok(headers)
}

fn read_lines(sender: &mpsc::Sender<Bytes>) {
    for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
        if sender.blocking_send(line.into()).is_err() {
            return;
        }
    }
}

impl Bridge {
    async fn serve(self: Arc<Self>, mut lines: mpsc::Receiver<Bytes>) -> Result<()> {
        let mut requests = JoinSet::new();
        let mut streams = JoinSet::new();
        let mut running: HashMap<Json, AbortHandle> = HashMap::new();
        while let Some(line) = lines.recv().await {
            while requests.try_join_next().is_some() {}
            running.retain(|_, task| !task.is_finished());
            match Incoming::parse(&line) {
                _ if line.trim_ascii().is_empty() => {}
                Err(_) if batch(&line, 1).is_some() => {
                    requests.spawn(self.clone().batch(line));
                }
                Err(error) => emit(&reply(&Json::NULL, &Err(error))),
                Ok(Incoming::Request { id, method, params }) if method == Method::Initialize => {
                    *self.greeting.lock().await = Some(line.clone());
                    self.session.lock().clear();
                    self.clone().request(line, id, method, params).await;
                    streams.abort_all();
                    streams.spawn(self.clone().listen());
                }
                Ok(Incoming::Request { id, method, params }) => {
                    let tasks = if method == Method::Listen {
                        &mut streams
                    } else {
                        &mut requests
                    };
                    running.insert(
                        id.clone(),
                        tasks.spawn(self.clone().request(line, id, method, params)),
                    );
                }
                // Hanging up cancels a call in both eras.
                Ok(Incoming::Notification {
                    method: Method::Cancelled,
                    params,
                }) => {
                    if let Some(id) = params.get("requestId")
                        && let Some(task) = running.remove(id)
                    {
                        task.abort();
                    }
                }
                Ok(_) => {
                    let _ = self.post(&line, HeaderMap::new()).await;
                }
            }
        }
        // A script that pipes its requests in has closed stdin long before the answers come.
        let _ = timeout(CONSOLE_UP_WITHIN + CONNECT_WITHIN, requests.join_all()).await;
        let session = self.session();
        let farewell = self
            .endpoint
            .send(http::Method::DELETE, self.url(), session, None);
        let _ = timeout(Duration::from_secs(1), farewell).await;
        Ok(())
    }

    async fn request(self: Arc<Self>, line: Bytes, id: Json, method: Method, params: Object) {
        if let Err(error) = self.relay(&line, &id, &method, &params).await {
            fail(&id, &error);
        }
    }

    async fn batch(self: Arc<Self>, line: Bytes) {
        let relaying = async {
            let response = self.post(&line, HeaderMap::new()).await?;
            if net::content_type(&response) == "text/event-stream" {
                emit_all(response).await;
            } else {
                emit(&read_body(response, &Account::default()).await?);
            }
            Ok(())
        };
        if let Err(error) = relaying.await {
            fail(&Json::NULL, &error);
        }
    }

    async fn relay(&self, line: &Bytes, id: &Json, method: &Method, params: &Object) -> Result<()> {
        let response = self.post(line, self.modern_headers(method, params)).await?;
        if net::content_type(&response) == "text/event-stream" {
            let mut events = Events::new(response, &Account::default());
            loop {
                let message = Bytes::from(events.next().await?.data.unwrap_or_default());
                emit(&message);
                if matches!(Incoming::parse(&message), Ok(Incoming::Reply { .. })) {
                    return Ok(());
                }
            }
        }
        let status = response.status();
        let body = read_body(response, &Account::default()).await?;
        let Ok(Incoming::Reply { outcome, .. }) = Incoming::parse(&body) else {
            let failure =
                serde_json::from_slice::<model::api::Failure>(&body).map(|failure| failure.title);
            bail!(
                "{} answered HTTP {status}. {}",
                self.url().origin().ascii_serialization(),
                failure.unwrap_or_default()
            );
        };
        if let Ok(result) = &outcome {
            self.learn(method, result);
        }
        emit(&reply(id, &outcome));
        Ok(())
    }

    /// A 404 for the session means that the message was not acted on, so it is sent again in a new
    /// one.
    async fn post(&self, line: &Bytes, headers: HeaderMap) -> Result<Response> {
        let used = self.session();
        let response = self.post_once(line, headers).await?;
        if response.status() != StatusCode::NOT_FOUND || used.is_empty() {
            return Ok(response);
        }
        self.renew(&used).await?;
        self.post_once(line, HeaderMap::new()).await
    }

    async fn post_once(&self, line: &Bytes, headers: HeaderMap) -> Result<Response> {
        let mut all = self.session();
        all.extend(headers);
        let response = self.post_when_up(line, all).await?;
        if let Some(session) = response.headers().get(headers::SESSION) {
            self.session
                .lock()
                .insert(headers::SESSION, session.clone());
        }
        Ok(response)
    }

    async fn post_when_up(&self, line: &Bytes, headers: HeaderMap) -> Result<Response> {
        let began = Instant::now();
        let mut has_said_so = false;
        loop {
            let sent = self
                .endpoint
                .post(self.url(), headers.clone(), line.clone());
            let fault = match sent.await {
                Ok(response) => return Ok(response),
                Err(fault) => fault,
            };
            let is_down = fault.reason.code == Code::Unreachable && !fault.may_have_run;
            if !is_down || began.elapsed() > CONSOLE_UP_WITHIN {
                return Err(fault.reason.into());
            }
            if !std::mem::replace(&mut has_said_so, true) {
                eprintln!("mcp-console: waiting for the console. {}", fault.reason);
            }
            sleep(RETRY_EVERY).await;
        }
    }

    async fn renew(&self, lost: &HeaderMap) -> Result<()> {
        let greeting = self.greeting.lock().await;
        if let Some(greeting) = greeting.as_ref().filter(|_| *self.session.lock() == *lost) {
            self.post_once(greeting, HeaderMap::new()).await?;
        }
        Ok(())
    }

    async fn listen(self: Arc<Self>) {
        while !self.session.lock().is_empty() {
            let used = self.session();
            match self.endpoint.listen(used.clone()).await {
                Ok(response) if response.status().is_success() => emit_all(response).await,
                Ok(response)
                    if response.status() == StatusCode::NOT_FOUND
                        && self.renew(&used).await.is_ok() =>
                {
                    emit(&notification(&Method::ToolsChanged, &Object::default()));
                }
                Ok(response) if response.status().is_client_error() => return,
                _ => {}
            }
            sleep(Duration::from_secs(1)).await;
        }
    }

    fn url(&self) -> &Url {
        &self.endpoint.remote.url
    }

    fn session(&self) -> HeaderMap {
        self.session.lock().clone()
    }

    fn modern_headers(&self, method: &Method, params: &Object) -> HeaderMap {
        let Some(version) = params
            .object("_meta")
            .and_then(|own| own.text(meta::VERSION))
        else {
            return HeaderMap::new();
        };
        let known = self.mirrored.lock();
        let arguments = params
            .text("name")
            .and_then(|name| known.get(&name))
            .map_or(&[][..], Vec::as_slice);
        let mut mirrored = headers::mirrored(method, params, arguments);
        mirrored.push((headers::VERSION, version));
        headers::encoded(mirrored)
    }

    fn learn(&self, method: &Method, result: &Json) {
        if *method == Method::ListTools && result.contains("x-mcp-header") {
            let tools = result
                .object()
                .and_then(|result| result.get("tools")?.items())
                .unwrap_or_default();
            let mirrored = tools.iter().filter_map(|tool| {
                Some((
                    tool.object()?.text("name")?,
                    headers::mirrored_arguments(tool)?,
                ))
            });
            *self.mirrored.lock() = mirrored.collect();
        }
    }
}

fn fail(id: &Json, error: &anyhow::Error) {
    let text = format!("mcp-console: {error}");
    eprintln!("{}", model::printable(&text));
    emit(&reply(
        id,
        &Err(RpcError::new(ErrorCode::INTERNAL_ERROR, &text)),
    ));
}

async fn emit_all(stream: Response) {
    let mut events = Events::new(stream, &Account::default());
    while let Ok(event) = events.next().await {
        emit(event.data.unwrap_or_default().as_bytes());
    }
}

fn emit(message: &[u8]) {
    if !message.is_empty()
        && std::io::stdout()
            .lock()
            .write_all(&[message, b"\n"].concat())
            .is_err()
    {
        std::process::exit(0);
    }
}
