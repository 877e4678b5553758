//! What there is to know about a running service.

use std::collections::HashMap;

use hub::{Owner, Part, Service, Status, Unapproved};
use model::api::{InstanceRow, ServiceState, ServiceStatus, ToolChange};
use protocol::Item;
use serde_json::Value;

const MOST_INSTRUCTION_BYTES: usize = 20_000;

/// It reads `/proc`, so it blocks.
pub fn status(service: &Service) -> ServiceStatus {
    let status = service.status();
    let peer = status.peer();
    let clean = |text: &str| service.log.excerpt(text, MOST_INSTRUCTION_BYTES);
    let info = peer.and_then(|peer| peer.server_info.as_ref());
    let resident = process::resident_by_tree();
    let instances = service.instances().into_iter();
    let instances =
        instances.map(|(owner, status)| instance_row(owner.as_deref(), &status, &resident));
    ServiceStatus {
        since: status.since,
        pid: status.pid(),
        memory_bytes: status.pid().and_then(|pid| resident.get(&pid).copied()),
        protocol_version: peer.map(|peer| peer.protocol_version.to_string()),
        server: info.map(|info| clean(format!("{} {}", info.name, info.version).trim())),
        instructions: peer
            .and_then(|peer| peer.instructions.as_deref())
            .map(clean),
        changes: service.changes(),
        instances: instances.collect(),
    }
}

fn instance_row(
    owner: Option<&Owner>,
    status: &Status,
    resident: &HashMap<u32, usize>,
) -> InstanceRow {
    let mut row = InstanceRow {
        owner: owner.map(|owner| owner.principal.label().to_owned()),
        state: match status.start_failure {
            Some(_) if status.is_idle() => ServiceState::Error,
            _ => status.state,
        },
        reason: status.start_failure.clone().or(status.reason.clone()),
        pid: status.pid(),
        memory_bytes: status.pid().and_then(|pid| resident.get(&pid).copied()),
        ..InstanceRow::default()
    };
    match owner.map(|owner| &owner.part) {
        Some(Part::Session(id)) => row.session = Some(id.chars().take(8).collect()),
        Some(Part::Project(folder)) => row.folder = Some(folder.display().to_string()),
        Some(Part::Whole) | None => {}
    }
    row
}

pub fn tool_changes(service: &Service) -> Vec<ToolChange> {
    let spelled = |tool: &Item| {
        let mut definition: Value = tool
            .definition
            .parse()
            .unwrap_or_else(|| tool.definition.to_string().into());
        definition.sort_all_objects();
        format!("{definition:#}\n")
    };
    let describe = |change: Unapproved| ToolChange {
        name: change.tool.key.to_string(),
        added: change.approved.is_none(),
        diff: config::unified_diff(
            &change.approved.as_deref().map(spelled).unwrap_or_default(),
            &spelled(&change.tool),
        ),
        fingerprint: change.fingerprint(),
    };
    service.unapproved().into_iter().map(describe).collect()
}
