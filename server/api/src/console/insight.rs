//! What there is to know about a running service.

use hub::{Service, Unapproved};
use model::api::{ServiceStatus, ToolChange};
use protocol::Item;
use serde_json::Value;

const MOST_INSTRUCTION_BYTES: usize = 20_000;

/// It reads `/proc`, so it blocks.
pub fn status(service: &Service) -> ServiceStatus {
    let status = service.status();
    let peer = status.peer();
    let clean = |text: &str| service.log.excerpt(text, MOST_INSTRUCTION_BYTES);
    let info = peer.and_then(|peer| peer.server_info.as_ref());
    ServiceStatus {
        since: status.since,
        pid: status.pid(),
        memory_bytes: status.pid().and_then(resident_in_group),
        protocol_version: peer.map(|peer| peer.protocol_version.to_string()),
        server: info.map(|info| clean(format!("{} {}", info.name, info.version).trim())),
        instructions: peer
            .and_then(|peer| peer.instructions.as_deref())
            .map(clean),
        changes: service.changes(),
    }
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

/// `npx` and `uvx` are small; the service is their child.
#[cfg(target_os = "linux")]
fn resident_in_group(group: u32) -> Option<usize> {
    let stats = procfs::process::all_processes()
        .ok()?
        .filter_map(|process| process.ok()?.stat().ok());
    let pages: u64 = stats
        .filter(|stat| i64::from(stat.pgrp) == i64::from(group))
        .map(|stat| stat.rss)
        .sum();
    usize::try_from(pages * procfs::page_size()).ok()
}

#[cfg(not(target_os = "linux"))]
fn resident_in_group(_: u32) -> Option<usize> {
    None
}
