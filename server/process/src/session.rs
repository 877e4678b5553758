//! The process groups of a session. Each service leads a session, which is all that the reaper knows
//! of it. A wrapper such as `timeout` starts a group of its own, but stays in the session.

use std::collections::HashSet;

#[derive(Clone, Copy)]
pub enum Signal {
    Terminate,
    Kill,
    /// This only asks whether a group still exists.
    Probe,
}

#[derive(Default)]
pub struct Groups(HashSet<i32>);

impl Groups {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[cfg(unix)]
impl Groups {
    /// This looks at every process of the system, so it blocks.
    pub fn of_sessions(sessions: &HashSet<u32>) -> Self {
        use nix::unistd::{Pid, getpgid, getsid};
        let group_if_ours = |process| {
            let process = Some(Pid::from_raw(process));
            let session = getsid(process).ok()?.as_raw().unsigned_abs();
            sessions.contains(&session).then(|| getpgid(process).ok())?
        };
        let groups = all_processes().into_iter().filter_map(group_if_ours);
        // A leader's own group is known even where processes cannot be listed.
        let leaders = sessions.iter().map(|leader| leader.cast_signed());
        let mut all = Self(groups.map(Pid::as_raw).chain(leaders).collect());
        all.signal(Signal::Probe);
        all
    }

    /// Afterwards only the groups that were there are left.
    pub fn signal(&mut self, signal: Signal) {
        use nix::sys::signal::{SIGKILL, SIGTERM, killpg};
        let signal = match signal {
            Signal::Terminate => Some(SIGTERM),
            Signal::Kill => Some(SIGKILL),
            Signal::Probe => None,
        };
        let is_sent = |group| killpg(nix::unistd::Pid::from_raw(group), signal).is_ok();
        self.0.retain(|&group| group > 1 && is_sent(group));
    }
}

/// A job object ends the whole tree there.
#[cfg(not(unix))]
impl Groups {
    pub fn of_sessions(_: &HashSet<u32>) -> Self {
        Self::default()
    }

    pub fn signal(&mut self, _: Signal) {}
}

#[cfg(target_os = "linux")]
fn all_processes() -> Vec<i32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let id = |entry: std::fs::DirEntry| entry.file_name().to_str()?.parse().ok();
    entries.filter_map(id).collect()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn all_processes() -> Vec<i32> {
    use sysinfo::{ProcessRefreshKind, RefreshKind, System};
    let ids_only = RefreshKind::nothing().with_processes(ProcessRefreshKind::nothing());
    let system = System::new_with_specifics(ids_only);
    let ids = system.processes().keys();
    ids.map(|id| id.as_u32().cast_signed()).collect()
}
