//! A caller's request, as it goes to the service.

use protocol::{Era, Json, Method, Object, meta};
use upstream::Link;

use super::route::Route;
use crate::caller::Caller;
use crate::catalog::Entry;

/// These keys of `_meta` concern only the hop from the caller to the console.
const HOP_KEYS: [&str; 4] = [
    meta::VERSION,
    meta::CLIENT,
    meta::CAPABILITIES,
    meta::LOG_LEVEL,
];

pub struct Request {
    pub method: Method,
    pub params: Object,
    pub tool: Option<Entry>,
    /// This is the rest of the caller's `_meta`.
    pub meta: Object,
    pub progress_token: Option<Json>,
    /// The console has asked for a task, and is to wait for it on the caller's behalf.
    pub awaits_task: bool,
}

impl Request {
    pub fn new(route: &Route<'_>, method: Method, mut params: Object) -> Self {
        let tool = match route {
            Route::Tool(entry) => Some((*entry).clone()),
            _ => None,
        };
        let own = params.remove("_meta").and_then(|own| own.object());
        let mut own = own.unwrap_or_default();
        for key in HOP_KEYS {
            own.remove(key);
        }
        let presets = tool.as_ref().and_then(|tool| tool.presets.as_ref());
        let fixed = presets.map(|presets| presets.over(params.get("arguments")));
        let mut request = Self {
            progress_token: own.remove("progressToken"),
            meta: own,
            method,
            params,
            tool,
            awaits_task: false,
        };
        if let Some(arguments) = fixed {
            request.fix_arguments(arguments);
        }
        request
    }

    /// Nothing is left beside them that a lenient server could take for other arguments.
    pub fn fix_arguments(&mut self, arguments: Json) {
        let known = ["name", "task", "inputResponses", "requestState"];
        let kept = known
            .into_iter()
            .filter_map(|key| Some((key.to_owned(), self.params.get(key)?.clone())));
        self.params = kept.collect::<Object>().with("arguments", arguments);
    }

    /// A legacy client asks for a task, which only a legacy service that has tasks understands. A
    /// modern client cannot ask, even for a tool that needs one.
    pub fn settle_task(&mut self, link: &Link, caller: &Caller) {
        let Some(tool) = &self.tool else { return };
        if !link.has_tasks || link.era == Era::Modern {
            self.params.remove("task");
        } else if caller.era() == Era::Modern {
            self.params.remove("task");
            self.awaits_task = tool.item.requires_task();
            if self.awaits_task {
                self.params.set("task", Json::EMPTY_OBJECT);
            }
        }
    }

    /// Becomes the request for this task's result.
    pub fn follow_task(&mut self, id: &str) {
        self.method = Method::TaskResult;
        self.params = Object::default().with("taskId", Json::of(id));
        self.tool = None;
        self.awaits_task = false;
    }

    pub fn add_answers(&mut self, required: &Object, answers: Json) {
        self.params.set("inputResponses", answers);
        self.params.remove("requestState");
        if let Some(state) = required.get("requestState") {
            self.params.set("requestState", state.clone());
        }
    }
}
