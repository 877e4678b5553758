//! What a service has answered, and what its caller gets of that.

use model::{Code, Message};
use protocol::{Json, Version, convert, task};
use serde_json::json;

use crate::caller::Caller;
use crate::hub::Hub;
use crate::service::Service;

pub enum Answer {
    /// The caller answers this request for input itself.
    Question(Json),
    Result {
        result: Json,
        /// This and `has_tasks` are the connection's.
        version: Version,
        has_tasks: bool,
        /// The instance was stopped since the caller's last call.
        has_lost_state: bool,
    },
}

impl Answer {
    pub fn size(&self) -> usize {
        let (Self::Question(json) | Self::Result { result: json, .. }) = self;
        json.as_bytes().len()
    }

    /// Notes the links and the task that a result gives, and converts it for the caller.
    pub fn for_caller(self, hub: &Hub, service: &Service, caller: &Caller) -> Json {
        let (mut result, version, has_tasks, has_lost_state) = match self {
            Self::Question(question) => return question,
            Self::Result {
                result,
                version,
                has_tasks,
                has_lost_state,
            } => (result, version, has_tasks, has_lost_state),
        };
        hub.origins
            .note_links(&caller.principal, &service.name, &result);
        if has_tasks
            && result.contains("taskId")
            && let Some(mut fields) = result.object()
        {
            service.common.expose_task(&mut fields);
            if let Some(id) = task::started(&fields) {
                hub.origins.note_task(&caller.principal, &service.name, id);
            }
            result = fields.to_json();
        }
        if has_lost_state {
            result = with_notice(result, &Code::StateLost.with("service", &service.name));
        }
        convert::result(result, version, caller.version)
    }
}

/// The notice comes last, since some clients read only the first block.
fn with_notice(result: Json, notice: &Message) -> Json {
    let Some(fields) = result.object() else {
        return result;
    };
    let content = fields.get("content").and_then(Json::items);
    let mut content = content.unwrap_or_default();
    content.push(Json::of(
        &json!({"type": "text", "text": notice.to_string()}),
    ));
    fields.with("content", Json::array(&content)).to_json()
}
