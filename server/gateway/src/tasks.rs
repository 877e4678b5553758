//! `tasks/list`. A service's own list may hold other keys' tasks, so it is never passed on.

use std::sync::Arc;

use futures::StreamExt;
use futures::future::join_all;
use hub::{Caller, Step};
use protocol::{ErrorCode, Json, Method, Object, Outcome, RpcError};

use crate::client::Client;
use crate::state::Gateway;

const PAGE: usize = 50;

impl Gateway {
    /// A cursor is the id of the last task that was looked at.
    pub(crate) async fn list_tasks(
        self: &Arc<Self>,
        client: &Client,
        caller: &Caller,
        params: &Object,
    ) -> Outcome {
        let ids = self.hub.tasks(&client.principal);
        let mut rest = &ids[..];
        if let Some(cursor) = params.text("cursor") {
            let position = ids.iter().position(|id| *id == cursor);
            let unknown = || RpcError::new(ErrorCode::INVALID_PARAMS, "Unknown cursor.");
            rest = &ids[position.ok_or_else(unknown)? + 1..];
        }
        let page = &rest[..rest.len().min(PAGE)];
        let tasks = join_all(page.iter().map(|id| self.task(client, caller, id))).await;
        let mut result = Object::default().with("tasks", Json::array(tasks.iter().flatten()));
        if rest.len() > PAGE {
            result.set("nextCursor", Json::of(&page[PAGE - 1]));
        }
        Ok(result.to_json())
    }

    /// Returns `None` if its service no longer has it.
    async fn task(self: &Arc<Self>, client: &Client, caller: &Caller, id: &str) -> Option<Json> {
        let params = Object::default().with("taskId", Json::of(id));
        let catalog = self.hub.catalog(&client.scope, caller);
        let mut steps = self
            .hub
            .call(&catalog, Method::GetTask, params, caller.clone());
        loop {
            if let Step::Done(outcome) = steps.next().await? {
                return outcome.ok();
            }
        }
    }
}
