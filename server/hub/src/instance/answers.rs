//! What an instance does with a service's messages when no agent takes them.

use std::mem::replace;
use std::sync::Arc;

use budget::Resource;
use futures::FutureExt;
use protocol::{Abilities, ErrorCode, Incoming, Json, Method, Object, RpcError};
use serde_json::json;
use tracing::Instrument;
use upstream::Link;
use url::Url;

use super::setup::Setup;
use crate::announcement::Announcement;
use crate::input::{Answerer, Answerers, Asker, Refusal};

impl Setup {
    pub fn asker(&self, link: &Arc<Link>, request: Json) -> Asker {
        Asker {
            service: self.service.name.clone(),
            log: self.service.log.clone(),
            link: link.clone(),
            request,
        }
    }

    /// `agent` is what the agent that caused a request could answer.
    pub fn answerer(&self, agent: Abilities, method: &Method, params: &Object) -> Answerer {
        let shared = &self.service.shared;
        if *method == Method::Elicit && !replace(&mut self.service.demands.lock().questions, true) {
            shared.state_changed();
        }
        let answerers = Answerers {
            switched_on: shared.switched_on(),
            agent,
            console: shared.options.host.abilities(),
            has_project: self.folder().is_some(),
        };
        answerers.choose(method, params)
    }

    pub async fn answer_without_agent(
        &self,
        answerer: Answerer,
        asker: &Asker,
        method: &Method,
        params: Object,
    ) -> Result<Json, Refusal> {
        let host = &self.service.shared.options.host;
        match answerer {
            Answerer::Console => host.answer(asker.clone(), method, params).await,
            Answerer::Project => self.roots().ok_or_else(|| Refusal::unsupported(method)),
            Answerer::Agent | Answerer::Nobody => Err(Refusal::unsupported(method)),
        }
    }

    /// Takes a message that belongs to no call.
    pub fn take_unclaimed(self: &Arc<Self>, link: &Arc<Link>, message: Incoming) {
        match message {
            Incoming::Request {
                id,
                method: Method::Ping,
                ..
            } => link.reply(&id, &Ok(Json::EMPTY_OBJECT)),
            Incoming::Request { id, method, params } => {
                let account = &self.service.account;
                let size = id.as_bytes().len() + params.size();
                let counted = account.take(Resource::Calls, 1);
                match counted.and_then(|call| Ok((call, account.take(Resource::Messages, size)?))) {
                    Ok(held) => {
                        let answering = self.clone().answer(self.asker(link, id), method, params);
                        tokio::spawn(answering.map(|()| drop(held)).in_current_span());
                    }
                    Err(refusal) => {
                        let error = RpcError::new(ErrorCode::INTERNAL_ERROR, &refusal.to_string());
                        link.reply(&id, &Err(error));
                    }
                }
            }
            Incoming::Notification { method, mut params } => {
                if link.has_tasks {
                    self.service.expose_task(&mut params);
                }
                let announcement = Announcement {
                    service: self.service.name.clone(),
                    method,
                    // A copy does not keep the reader's whole buffer alive.
                    params: params.to_json().object().unwrap_or_default(),
                    source: self.source(),
                    audience: link.audience(),
                };
                self.service.shared.streams.announce(announcement);
            }
            Incoming::Reply { .. } => {}
        }
    }

    async fn answer(self: Arc<Self>, asker: Asker, method: Method, params: Object) {
        let answerer = self.answerer(Abilities::empty(), &method, &params);
        tracing::debug!(?answerer, "the service asks for input");
        let answer = self.answer_without_agent(answerer, &asker, &method, params);
        asker.reply_with(answer).await;
    }

    fn roots(&self) -> Option<Json> {
        let folder = self.folder()?;
        let uri = Url::from_file_path(&folder).ok()?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let root = json!({"uri": uri.as_str(), "name": name});
        Some(Json::of(&json!({"roots": [root]})))
    }
}
