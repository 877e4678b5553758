//! Bridges a client that only starts commands to a running console: a line in is a POST, and each message out a line.

use std::collections::HashMap;
use std::io::{BufRead, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, Method, StatusCode};
use hub::protocol::headers::{self, MirroredArgument};
use hub::protocol::{ErrorCode, Incoming, Json, Object, meta, reply, rpc_error};
use net::{Events, read_body};
use parking_lot::Mutex;
use reqwest::{Client, RequestBuilder, Response, Url};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};

use crate::cli::TOKEN_VARIABLE;

struct Bridge {
    client: Client,
    url: Url,
    key: Option<String>,
    /// The session and version headers of the legacy era.
    session: Mutex<HeaderMap>,
    /// The client's `initialize`, to be sent again when the console has restarted.
    greeting: tokio::sync::Mutex<Option<Bytes>>,
    /// By tool, from the lists that have passed through.
    mirrored: Mutex<HashMap<String, Vec<MirroredArgument>>>,
}

pub fn run(mut url: Url) -> Result<()> {
    if url.path() == "/" {
        url.set_path("/mcp");
    }
    let (client, key) = (
        net::client_for(&url, Duration::from_secs(10))?,
        std::env::var(TOKEN_VARIABLE).ok(),
    );
    let (session, greeting, mirrored) = Default::default();
    let (sender, lines) = mpsc::channel(64);
    std::thread::spawn(move || {
        std::io::stdin()
            .lock()
            .split(b'\n')
            .map_while(Result::ok)
            .try_for_each(|line| sender.blocking_send(Bytes::from(line)))
    });
    super::block_on(
        Arc::new(Bridge {
            client,
            url,
            key,
            session,
            greeting,
            mirrored,
        })
        .serve(lines),
    )
}

impl Bridge {
    async fn serve(self: Arc<Self>, mut lines: mpsc::Receiver<Bytes>) -> Result<()> {
        let (mut requests, mut streams) = (JoinSet::new(), JoinSet::new());
        let mut running: HashMap<Json, AbortHandle> = HashMap::new();
        while let Some(line) = lines.recv().await {
            while requests.try_join_next().is_some() {}
            running.retain(|_, task| !task.is_finished());
            match Incoming::parse(&line) {
                _ if line.trim_ascii().is_empty() => {}
                Err(error) => emit(&reply(&Json::NULL, &Err(error))),
                Ok(Incoming::Request { id, method, params }) if method == "initialize" => {
                    *self.greeting.lock().await = Some(line.clone());
                    self.session.lock().clear();
                    self.clone().request(line, id, method, params).await;
                    streams.abort_all();
                    streams.spawn(self.clone().listen());
                }
                Ok(Incoming::Request { id, method, params }) => {
                    let tasks = if method == "subscriptions/listen" {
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
                Ok(Incoming::Notification { method, params })
                    if method == "notifications/cancelled" =>
                {
                    params
                        .get("requestId")
                        .and_then(|id| running.remove(id))
                        .iter()
                        .for_each(AbortHandle::abort);
                }
                Ok(_) => drop(self.post(&line, HeaderMap::new()).await),
            }
        }
        // A script that pipes its requests in has closed stdin long before the answers come.
        let _ = timeout(Duration::from_secs(30), requests.join_all()).await;
        let _ = timeout(
            Duration::from_secs(1),
            self.to_console(Method::DELETE).send(),
        )
        .await;
        Ok(())
    }

    async fn request(self: Arc<Self>, line: Bytes, id: Json, method: String, params: Object) {
        if let Err(error) = self.relay(&line, &id, &method, &params).await {
            let text = format!("mcp-console: {error}");
            eprintln!("{}", model::printable(&text));
            emit(&reply(
                &id,
                &Err(rpc_error(ErrorCode::INTERNAL_ERROR, &text)),
            ));
        }
    }

    async fn relay(&self, line: &Bytes, id: &Json, method: &str, params: &Object) -> Result<()> {
        let response = self.post(line, self.modern_headers(method, params)).await?;
        if net::content_type(&response) == "text/event-stream" {
            let mut events = Events::new(response);
            loop {
                let message = Bytes::from(events.next().await?.data.unwrap_or_default());
                emit(&message);
                if matches!(Incoming::parse(&message), Ok(Incoming::Reply { .. })) {
                    return Ok(());
                }
            }
        }
        let (status, body) = (response.status(), read_body(response).await?);
        let Ok(Incoming::Reply { outcome, .. }) = Incoming::parse(&body) else {
            let failure =
                serde_json::from_slice::<model::api::Failure>(&body).map(|failure| failure.title);
            bail!(
                "{} answered HTTP {status}. {}",
                self.url.origin().ascii_serialization(),
                failure.unwrap_or_default()
            );
        };
        if let Ok(result) = &outcome {
            self.learn(method, result);
        }
        emit(&reply(id, &outcome));
        Ok(())
    }

    /// A 404 for the session means that the message was not acted on, so it is sent again in a new one.
    async fn post(&self, line: &Bytes, headers: HeaderMap) -> Result<Response> {
        let used = self.session.lock().clone();
        let response = self
            .post_once(self.to_console(Method::POST).headers(headers), line)
            .await?;
        if response.status() != StatusCode::NOT_FOUND || used.is_empty() {
            return Ok(response);
        }
        self.renew(&used).await?;
        self.post_once(self.to_console(Method::POST), line).await
    }

    async fn post_once(&self, request: RequestBuilder, line: &Bytes) -> Result<Response> {
        let sent = request
            .header(CONTENT_TYPE, "application/json")
            .body(line.clone())
            .send()
            .await;
        let response = sent.map_err(|error| net::failure(&self.url, &error).reason)?;
        if let Some(session) = response.headers().get(headers::SESSION) {
            self.session
                .lock()
                .insert(headers::SESSION, session.clone());
        }
        Ok(response)
    }

    async fn renew(&self, lost: &HeaderMap) -> Result<()> {
        let greeting = self.greeting.lock().await;
        if let Some(greeting) = greeting.as_ref().filter(|_| *self.session.lock() == *lost) {
            self.post_once(self.to_console(Method::POST), greeting)
                .await?;
        }
        Ok(())
    }

    async fn listen(self: Arc<Self>) {
        while !self.session.lock().is_empty() {
            let used = self.session.lock().clone();
            match self.to_console(Method::GET).send().await {
                Ok(response) if response.status().is_success() => {
                    let mut events = Events::new(response);
                    while let Ok(event) = events.next().await {
                        emit(event.data.unwrap_or_default().as_bytes());
                    }
                }
                Ok(response)
                    if response.status() == StatusCode::NOT_FOUND
                        && self.renew(&used).await.is_ok() =>
                {
                    emit(&hub::protocol::notification(
                        "notifications/tools/list_changed",
                        &Object::default(),
                    ));
                }
                Ok(response) if response.status().is_client_error() => return,
                _ => {}
            }
            sleep(Duration::from_secs(1)).await;
        }
    }

    fn to_console(&self, method: Method) -> RequestBuilder {
        let request = self
            .client
            .request(method, self.url.clone())
            .header(ACCEPT, "application/json, text/event-stream");
        self.key.iter().fold(
            request.headers(self.session.lock().clone()),
            |request, key| request.bearer_auth(key.trim()),
        )
    }

    fn modern_headers(&self, method: &str, params: &Object) -> HeaderMap {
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
        headers::encoded(
            [
                headers::mirrored(method, params, arguments),
                vec![(headers::VERSION, version)],
            ]
            .concat(),
        )
    }

    fn learn(&self, method: &str, result: &Json) {
        if method == "tools/list" && result.contains("x-mcp-header") {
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
