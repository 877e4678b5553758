//! Finds the instance that a call goes to.

use std::sync::Arc;

use model::{Code, Instances, Message};
use net::Fault;
use protocol::{Abilities, Method, Object};
use serde_json::Value;

use super::exchange::{CallError, Outbox};
use super::input::Input;
use crate::caller::Caller;
use crate::instance::InUse;
use crate::project::Project;
use crate::service::Service;

pub async fn instance_for(
    service: &Service,
    caller: &Caller,
    outbox: &Outbox,
) -> Result<InUse, CallError> {
    let failed = |reason| CallError::of_fault(service, Fault::unsent(reason));
    if service.tuning().settings.instances == Instances::Project
        && let Some(project) = &caller.project
    {
        let input = Input {
            setup: &service.instances.first.setup,
            caller,
            outbox,
        };
        Box::pin(find_folder(project, input))
            .await
            .map_err(failed)?;
    }
    service.instances.use_for(caller).map_err(failed)
}

/// The folder is the client's first root, or else the bridge's working folder.
async fn find_folder(project: &Arc<Project>, input: Input<'_>) -> Result<(), Message> {
    let allowed = input.setup.service.shared.project_folders.load_full();
    if project.is_checked_against(&allowed) {
        return Ok(());
    }
    project.forget();
    let Some(uri) = first_root(input).await.or(project.working_folder.clone()) else {
        return Ok(());
    };
    let project = project.clone();
    let checked = tokio::task::spawn_blocking(move || project.check(&uri, allowed)).await;
    checked.map_err(|error| Code::Internal.with("cause", error))?
}

async fn first_root(input: Input<'_>) -> Option<String> {
    if !input.caller.abilities.contains(Abilities::ROOTS) {
        return None;
    }
    let answer = input.ask_agent(&Method::ListRoots, Object::default()).await;
    let answer: Value = answer.ok()?.parse()?;
    answer["roots"][0]["uri"].as_str().map(str::to_owned)
}
