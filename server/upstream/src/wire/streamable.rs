//! Streamable HTTP, in both eras: a POST per message, answered with JSON or with a stream.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use model::{Code, Message};
use net::{Events, Fault, content_type, not_mcp, read_body, status_failure};
use protocol::{ErrorCode, Incoming, Json, Object, RpcError, headers, request};
use reqwest::Response;
use tokio::time::{sleep, timeout};

use super::endpoint::{EVENT_STREAM, Endpoint, events};
use super::outgoing::Outgoing;
use crate::inbox::{FIRST_CALL_ID, Inbox};
use crate::target::Remote;

const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const CHECK_SESSION_WITHIN: Duration = Duration::from_secs(10);

pub struct Streamable {
    pub endpoint: Endpoint,
    pub inbox: Arc<Inbox>,
    session: OnceLock<HeaderValue>,
    version: OnceLock<HeaderValue>,
}

/// Where a broken stream can be picked up again.
struct Resume {
    last_event: Option<HeaderValue>,
    pause: Duration,
}

impl Streamable {
    pub fn new(remote: &Remote, inbox: Arc<Inbox>) -> Result<Arc<Self>, Message> {
        Ok(Arc::new(Self {
            endpoint: Endpoint::new(remote)?,
            inbox,
            session: OnceLock::new(),
            version: OnceLock::new(),
        }))
    }

    pub fn agree_on(&self, version: &str) {
        if let Ok(version) = HeaderValue::from_str(version) {
            let _ = self.version.set(version);
        }
    }

    pub async fn post(self: Arc<Self>, outgoing: Outgoing) {
        let id = outgoing.id;
        let Err(fault) = self.exchange(outgoing).await else {
            return;
        };
        if matches!(
            fault.reason.code,
            Code::SessionLost | Code::Unreachable | Code::TlsFailed
        ) {
            self.inbox.retire(fault.reason.clone());
        }
        if let Some(id) = id {
            self.inbox.fail(id, fault);
        }
    }

    /// Follows the legacy era's stream for what belongs to no request. A service need not offer
    /// one.
    pub async fn listen(self: Arc<Self>) {
        let mut resume = Resume::default();
        let mut failures = 0;
        loop {
            match self.reopen(&resume).await {
                Ok(events) => {
                    if std::mem::take(&mut failures) > 0 {
                        self.inbox.lists_may_have_changed();
                    }
                    let _ = self.pump(events, None, &mut resume).await;
                }
                Err(cause) if cause.code == Code::Unreachable => return self.inbox.retire(cause),
                Err(cause) if has_no_stream(&cause) => return,
                Err(_) => {
                    failures += 1;
                    // The server may have forgotten that event, and refuse it for good.
                    resume.last_event = None;
                }
            }
            let pause = resume.pause.saturating_mul(2_u32.saturating_pow(failures));
            sleep(pause.min(LONGEST_PAUSE)).await;
        }
    }

    pub fn has_session(&self) -> bool {
        self.session.get().is_some()
    }

    pub async fn close(&self) {
        if self.inbox.cause().is_none() {
            self.inbox.close(Code::Stopped.into());
            if self.has_session() {
                let farewell = self.endpoint.send(
                    Method::DELETE,
                    &self.endpoint.remote.url,
                    self.headers(),
                    None,
                );
                let _ = timeout(Duration::from_millis(500), farewell).await;
            }
        }
    }

    async fn exchange(&self, outgoing: Outgoing) -> Result<(), Fault> {
        let mut headers = self.headers();
        headers.extend(outgoing.headers);
        let response = self
            .endpoint
            .post(&self.endpoint.remote.url, headers, outgoing.body)
            .await?;
        if !response.status().is_success() {
            return self.refused(response, outgoing.id).await;
        }
        let Some(id) = outgoing.id else { return Ok(()) };
        if let Some(session) = response
            .headers()
            .get(headers::SESSION)
            .filter(|_| id < FIRST_CALL_ID)
        {
            let _ = self.session.set(session.clone());
        }

        let found = content_type(&response);
        if found != EVENT_STREAM {
            let body = read_body(response, &self.inbox.account)
                .await
                .map_err(Fault::unknown)?;
            let answered = found.ends_with("json")
                && may_answer(&body, id)
                && self.inbox.deliver(&body, Some(id)).await;
            return if answered {
                Ok(())
            } else {
                Err(Fault::unknown(not_mcp(&found)))
            };
        }
        let mut events = Events::new(response, &self.inbox.account);
        let mut resume = Resume::default();
        // Resuming asks for the rest of the answer; it does not run the request again.
        while let Err(cause) = self.pump(events, Some(id), &mut resume).await {
            if resume.last_event.is_none() || cause.code != Code::StreamEnded {
                return Err(Fault::unknown(cause));
            }
            sleep(resume.pause).await;
            events = self
                .reopen(&resume)
                .await
                .map_err(|_| Fault::unknown(cause))?;
        }
        Ok(())
    }

    async fn refused(&self, response: Response, id: Option<u64>) -> Result<(), Fault> {
        let status = response.status();
        let body = read_body(response, &self.inbox.account)
            .await
            .unwrap_or_default();
        let text = String::from_utf8_lossy(&body);
        let error = error_in(&body);
        // The specification says 404 for a session that is gone, but the reference servers answer
        // 400.
        let about_session = error.is_none() || text.to_ascii_lowercase().contains("session");
        let may_be_lost =
            status == StatusCode::NOT_FOUND || status == StatusCode::BAD_REQUEST && about_session;
        let code = error.as_ref().and_then(RpcError::code);
        if may_be_lost && self.has_session() && self.refuses_any_request(status, code).await {
            return Err(Fault::unsent(Code::SessionLost));
        }
        match (error, id) {
            (Some(error), Some(id))
                if matches!(status.as_u16(), 400 | 404) && may_answer(&body, id) =>
            {
                self.inbox.deliver_reply(id, Json::of(&id), Err(error));
                Ok(())
            }
            _ => Err(Fault {
                reason: status_failure(status, &self.inbox.log.excerpt(&text, 300)),
                may_have_run: status.is_server_error(),
            }),
        }
    }

    /// A request that was refused for its session is sent again, so it must surely not have run.
    /// That is sure only if a harmless request is refused in the same way.
    async fn refuses_any_request(&self, status: StatusCode, code: Option<ErrorCode>) -> bool {
        let id = Json::of("session-check");
        let body = request(&id, &protocol::Method::ListTools, &Object::default());
        let check = async {
            let url = &self.endpoint.remote.url;
            let response = self.endpoint.post(url, self.headers(), body).await.ok()?;
            if response.status() != status {
                return None;
            }
            let error = error_in(&read_body(response, &self.inbox.account).await.ok()?);
            Some(error.and_then(|error| error.code()) == code)
        };
        timeout(CHECK_SESSION_WITHIN, check).await == Ok(Some(true))
    }

    /// Delivers events until the reply to `id` has come.
    async fn pump(
        &self,
        mut events: Events,
        id: Option<u64>,
        resume: &mut Resume,
    ) -> Result<(), Message> {
        loop {
            let event = events.next().await?;
            if let Some(id) = event.id.and_then(|id| id.try_into().ok()) {
                resume.last_event = Some(id);
            }
            if let Some(ms) = event.retry {
                resume.pause = Duration::from_millis(ms.clamp(50, 60_000));
            }
            let data = Bytes::from(event.data.unwrap_or_default());
            if !data.is_empty() && self.inbox.deliver(&data, id).await && id.is_some() {
                // Seeing the end of the stream lets the connection be used again.
                tokio::spawn(timeout(Duration::from_secs(1), async move {
                    events.next().await.is_ok()
                }));
                return Ok(());
            }
        }
    }

    async fn reopen(&self, resume: &Resume) -> Result<Events, Message> {
        let mut headers = self.headers();
        if let Some(id) = &resume.last_event {
            headers.insert(LAST_EVENT_ID, id.clone());
        }
        let opened = self.endpoint.listen(headers).await;
        let response = opened.map_err(|fault| fault.reason)?;
        events(response, &self.inbox).await
    }

    fn headers(&self) -> HeaderMap {
        let known = [
            (headers::SESSION, self.session.get()),
            (headers::VERSION, self.version.get()),
        ];
        known
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?.clone())))
            .collect()
    }
}

fn error_in(body: &Bytes) -> Option<RpcError> {
    match Incoming::parse(body) {
        Ok(Incoming::Reply {
            outcome: Err(error),
            ..
        }) if error.code().is_some() => Some(error),
        _ => None,
    }
}

fn has_no_stream(cause: &Message) -> bool {
    let status = cause.params.get("status");
    cause.code == Code::NotMcp || status.is_some_and(|status| status.starts_with("405"))
}

/// Any web API may answer with an `id` or an `error`. Until the handshake is over, that means a
/// wrong URL.
fn may_answer(body: &[u8], id: u64) -> bool {
    id >= FIRST_CALL_ID || memchr::memmem::find(body, b"\"jsonrpc\"").is_some()
}

impl Default for Resume {
    fn default() -> Self {
        Self {
            last_event: None,
            pause: Duration::from_secs(1),
        }
    }
}
