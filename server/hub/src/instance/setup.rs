//! What the instances of one service have in common.

use std::sync::Arc;

use arc_swap::ArcSwap;
use protocol::{Abilities, Incoming, Json, Lists, Method, Object};
use tracing::Instrument;
use upstream::Link;

use crate::credentials::Borrower;
use crate::input::{Answerer, Answerers, Asker, Refusal};
use crate::log::Log;
use crate::shared::{Announcement, Shared};
use crate::tuning::Tuning;

pub struct Setup {
    pub name: Arc<str>,
    pub log: Arc<Log>,
    pub shared: Arc<Shared>,
    pub tuning: ArcSwap<Tuning>,
    pub borrower: Borrower,
}

/// Hears what an instance lists when it connects. A launch is given by its fingerprint.
pub trait ListKeeper: Send + Sync {
    fn listed(&self, lists: &Arc<Lists>, launch: String);
    fn was_listed_by(&self, launch: &str) -> bool;
}

impl Setup {
    pub fn asker(&self, link: &Arc<Link>, request: Json) -> Asker {
        Asker {
            service: self.name.clone(),
            log: self.log.clone(),
            link: link.clone(),
            request,
        }
    }

    /// `agent` is what the agent that caused a request could answer.
    pub fn answerers(&self, agent: Abilities) -> Answerers {
        Answerers {
            switched_on: self.shared.switched_on(),
            agent,
            console: self.shared.options.host.abilities(),
        }
    }

    pub async fn ask_console(
        &self,
        asker: &Asker,
        method: &Method,
        params: Object,
    ) -> Result<Json, Refusal> {
        let host = &self.shared.options.host;
        host.answer(asker.clone(), method, params).await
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
            Incoming::Notification { method, params } => {
                let announcement = Announcement {
                    service: self.name.clone(),
                    method,
                    params,
                };
                let _ = self.shared.announcements.send(Arc::new(announcement));
            }
            Incoming::Reply { .. } => {}
        }
    }

    async fn answer(self: Arc<Self>, asker: Asker, method: Method, params: Object) {
        let answerer = self.answerers(Abilities::empty()).choose(&method, &params);
        tracing::debug!(?answerer, "the service asks for input");
        let answer = async {
            match answerer {
                Answerer::Console => self.ask_console(&asker, &method, params).await,
                Answerer::Agent | Answerer::Nobody => Err(Refusal::unsupported(&method)),
            }
        };
        asker.reply_with(answer).await;
    }
}
