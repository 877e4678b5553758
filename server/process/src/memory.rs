//! How much memory process trees take. `npx` and `uvx` are small; the service is their child.

use std::collections::HashMap;

/// Returns resident bytes, by the id of each tree's first process.
#[cfg(target_os = "linux")]
pub fn resident_by_tree() -> HashMap<u32, usize> {
    let mut sessions = HashMap::new();
    let processes = procfs::process::all_processes().into_iter().flatten();
    for stat in processes.filter_map(|process| process.ok()?.stat().ok()) {
        let bytes = usize::try_from(stat.rss * procfs::page_size()).unwrap_or_default();
        *sessions.entry(stat.session.unsigned_abs()).or_default() += bytes;
    }
    sessions
}

#[cfg(not(target_os = "linux"))]
pub fn resident_by_tree() -> HashMap<u32, usize> {
    use sysinfo::{Process, ProcessRefreshKind, RefreshKind, System};

    /// Windows reuses ids, so a chain of parents can run in a circle.
    const DEEPEST_TREE: usize = 16;

    let memory = ProcessRefreshKind::nothing().with_memory();
    let system = System::new_with_specifics(RefreshKind::nothing().with_processes(memory));
    let parent = |child: &&Process| system.process(child.parent()?);
    let mut trees = HashMap::new();
    for process in system.processes().values() {
        let bytes = usize::try_from(process.memory()).unwrap_or_default();
        for ancestor in std::iter::successors(Some(process), parent).take(DEEPEST_TREE) {
            *trees.entry(ancestor.pid().as_u32()).or_default() += bytes;
        }
    }
    trees
}
