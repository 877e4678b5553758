//! Tasks that must run for as long as the console does. One that ends is started again, and shown.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use model::{Code, Message, printable};
use tokio::time::{Instant, sleep};

use super::state::Hub;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A task that has run well for this long is no longer shown.
const SHOWN_FOR: Duration = Duration::from_secs(3600);

impl Hub {
    /// The task's result says why it has ended.
    pub fn keep_running<F>(
        self: &Arc<Self>,
        name: &'static str,
        task: impl Fn() -> F + Send + 'static,
    ) where
        F: Future<Output: Display + Send> + Send + 'static,
    {
        let hub = self.clone();
        tokio::spawn(restart_for_good(task, move |cause| {
            let mut shown = hub.restarted_tasks.lock();
            match cause {
                Some(cause) => {
                    let note = Code::TaskRestarted.with("name", name).with("cause", cause);
                    tracing::error!("{}", printable(&note.to_string()));
                    shown.insert(name, note)
                }
                None => shown.shift_remove(name),
            };
            hub.shared.state_changed();
        }));
    }

    pub fn restarted_tasks(&self) -> Vec<Message> {
        self.restarted_tasks.lock().values().cloned().collect()
    }
}

/// `report` is given the cause of each end, and `None` once the task has run well for long.
async fn restart_for_good<F>(task: impl Fn() -> F, report: impl Fn(Option<String>))
where
    F: Future<Output: Display + Send> + Send + 'static,
{
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        let mut running = tokio::spawn(task());
        let ended = tokio::select! {
            ended = &mut running => ended,
            () = sleep(SHOWN_FOR) => {
                report(None);
                running.await
            }
        };
        report(Some(ended.map_or_else(
            |panic| panic.to_string(),
            |cause| cause.to_string(),
        )));
        if began.elapsed() > LONGEST_PAUSE {
            pause = FIRST_PAUSE;
        }
        sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_task_that_panics_or_ends_comes_back_and_is_shown_for_a_while() {
        let starts = Cell::new(0);
        let task = || {
            let start = starts.replace(starts.get() + 1);
            async move {
                match start {
                    0 => panic!("a slip"),
                    1 => "it gave up",
                    _ => std::future::pending().await,
                }
            }
        };
        let reports = RefCell::new(Vec::new());
        let keeping = restart_for_good(task, |cause| reports.borrow_mut().push(cause));
        assert!(tokio::time::timeout(2 * SHOWN_FOR, keeping).await.is_err());
        let reports = reports.take();
        assert!(reports[0].as_ref().unwrap().contains("a slip"));
        assert_eq!(reports[1..], [Some("it gave up".into()), None]);
    }
}
