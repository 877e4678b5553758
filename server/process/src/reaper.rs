//! A helper process that ends the services when the console is killed and cannot do so itself.
//!
//! Linux's parent-death signal would miss grandchildren. The helper is told of each service's session
//! on a pipe, and the pipe closes however the console ends.

use std::collections::HashSet;
use std::io::{self, BufRead, PipeWriter, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::process::{Child, Command};
use tokio::sync::Notify;

use crate::session::{Groups, Signal};

#[derive(Clone, Default)]
pub struct Reaper {
    state: Arc<Mutex<State>>,
    /// This is notified when the helper has missed a line.
    missed: Arc<Notify>,
}

#[derive(Default)]
struct State {
    sessions: HashSet<u32>,
    pipe: Option<PipeWriter>,
}

impl Reaper {
    /// Starts a helper, and returns why it has ended. `command` must call [`run`].
    pub async fn keep_helper(self, command: Command) -> io::Error {
        let mut helper = match self.start_helper(command) {
            Ok(helper) => helper,
            Err(error) => return error,
        };
        tokio::select! {
            status = helper.wait() => status.map_or_else(|error| error, |status| io::Error::other(status.to_string())),
            () = self.missed.notified() => {
                // It must be gone before its pipe closes, or it would end the services.
                let _ = helper.kill().await;
                io::Error::other("it had stopped reading")
            }
        }
    }

    fn start_helper(&self, mut command: Command) -> io::Result<Child> {
        let (reader, writer) = io::pipe()?;
        command
            .env_clear()
            .stdin(reader)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(unix)]
        {
            rustix::io::ioctl_fionbio(&writer, true)?;
            // The helper leaves the terminal's group, so that Ctrl-C and a hang-up leave it to finish.
            command.process_group(0);
        }
        let helper = command.spawn()?;
        let mut state = self.state.lock();
        state.pipe = Some(writer);
        for &session in &state.sessions {
            self.tell(&state, '+', session);
        }
        Ok(helper)
    }

    pub(crate) fn watch(&self, session: u32) {
        let mut state = self.state.lock();
        state.sessions.insert(session);
        self.tell(&state, '+', session);
    }

    pub(crate) fn forget(&self, session: u32) {
        let mut state = self.state.lock();
        state.sessions.remove(&session);
        self.tell(&state, '-', session);
    }

    fn tell(&self, state: &State, sign: char, session: u32) {
        if let Some(mut pipe) = state.pipe.as_ref()
            && pipe
                .write_all(format!("{sign}{session}\n").as_bytes())
                .is_err()
        {
            self.missed.notify_waiters();
        }
    }
}

pub fn run() {
    let mut sessions = HashSet::new();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let Some((sign, session)) = line.split_at_checked(1) else {
            continue;
        };
        let Ok(session) = session.parse::<u32>() else {
            continue;
        };
        if sign == "+" {
            sessions.insert(session);
        } else {
            sessions.remove(&session);
        }
    }
    let mut groups = Groups::of_sessions(&sessions);
    if !groups.is_empty() {
        groups.signal(Signal::Terminate);
        std::thread::sleep(Duration::from_millis(500));
        Groups::of_sessions(&sessions).signal(Signal::Kill);
    }
}
