//! What an instance does with a service's messages when no agent takes them.

use std::mem::replace;
use std::sync::Arc;

use protocol::{Abilities, Incoming, Json, Method, Object};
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
                let answering = self.clone().answer(self.asker(link, id), method, params);
                tokio::spawn(answering.in_current_span());
            }
            Incoming::Notification { method, mut params } => {
                if link.has_tasks {
                    self.service.expose_task(&mut params);
                }
                let announcement = Announcement {
                    service: self.service.name.clone(),
                    method,
                    params,
                    source: self.source(),
                    audience: link.audience(),
                };
                let announcements = &self.service.shared.announcements;
                let _ = announcements.send(Arc::new(announcement));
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
