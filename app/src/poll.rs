//! Keeps the state current: every five seconds, and at once after a change.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use model::Code;
use model::api::Failure;

use crate::api::Request;
use crate::ui::ui;

const EVERY: Duration = Duration::from_secs(5);

/// After a change, a connecting service is followed closely for a while.
const EAGERLY: Duration = Duration::from_millis(400);
const EAGER_POLLS: u32 = 25;

thread_local! {
    static ETAG: RefCell<String> = const { RefCell::new(String::new()) };
    /// The number of the last poll sent, and of the last one answered.
    static ORDER: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
    static EAGER_LEFT: Cell<u32> = const { Cell::new(0) };
}

pub fn start() {
    let tick = || ui().now.set(js_sys::Date::now() as u64);
    tick();
    set_interval(tick, Duration::from_secs(1));
    EAGER_LEFT.set(EAGER_POLLS);
    set_interval(
        || {
            if EAGER_LEFT.replace(EAGER_LEFT.get().saturating_sub(1)) > 0 && is_connecting() {
                spawn_local(refresh());
            }
        },
        EAGERLY,
    );
    let last_due = Cell::new(0);
    set_interval(
        move || {
            // A console that hangs is as lost as one that refuses.
            let (sent, answered) = ORDER.get();
            if answered < last_due.replace(sent + 1) {
                set_lost(Some(Failure::new(0, Code::ConsoleUnreachable)));
            }
            spawn_local(refresh());
        },
        EVERY,
    );
}

pub async fn after_change() {
    EAGER_LEFT.set(EAGER_POLLS);
    refresh().await;
}

async fn refresh() {
    let number = ORDER.get().0 + 1;
    ORDER.set((number, ORDER.get().1));
    let answer = Request::get("/state").unless(ETAG.with_borrow(String::clone)).send().await;
    if number < ORDER.get().1 {
        return;
    }
    ORDER.set((ORDER.get().0, number));
    let applied = answer.and_then(|answer| {
        if answer.status != 304 {
            ui().state.set(Arc::new(answer.json()?));
            ETAG.set(answer.etag);
        }
        Ok(())
    });
    set_lost(applied.err());
}

fn set_lost(lost: Option<Failure>) {
    if *ui().lost.read_untracked() != lost {
        ui().lost.set(lost);
    }
}

fn is_connecting() -> bool {
    let state = ui().state.get_untracked();
    state.services.iter().any(|row| row.reason.as_ref().is_some_and(|reason| reason.code == Code::Connecting))
}
