//! Signals to a process group by its number, which is all that the reaper has.

#[derive(Clone, Copy)]
pub enum Signal {
    Terminate,
    Kill,
    /// This only asks whether the group still exists.
    Probe,
}

/// Returns whether any process was there.
#[cfg(unix)]
pub fn signal_group(group: u32, signal: Signal) -> bool {
    use rustix::process::{self, Pid};
    let Some(group) = i32::try_from(group)
        .ok()
        .filter(|group| *group > 1)
        .and_then(Pid::from_raw)
    else {
        return false;
    };
    let sent = match signal {
        Signal::Terminate => process::kill_process_group(group, process::Signal::TERM),
        Signal::Kill => process::kill_process_group(group, process::Signal::KILL),
        Signal::Probe => process::test_kill_process_group(group),
    };
    sent.is_ok()
}

#[cfg(not(unix))]
pub fn signal_group(_: u32, _: Signal) -> bool {
    false
}
