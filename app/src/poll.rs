//! Keeps the state current: every five seconds, and at once after a change.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use model::Code;

use crate::prelude::*;

const EVERY: Duration = Duration::from_secs(5);

/// After a change, a connecting service is followed closely for a while.
const EAGERLY: Duration = Duration::from_millis(400);
const EAGER_POLLS: u32 = 25;

thread_local! {
    static ETAG: RefCell<String> = const { RefCell::new(String::new()) };
    /// Polls are numbered, so that an old answer never replaces a newer one.
    static LAST_SENT: Cell<u32> = const { Cell::new(0) };
    static LAST_ANSWERED: Cell<u32> = const { Cell::new(0) };
    static EAGER_LEFT: Cell<u32> = const { Cell::new(EAGER_POLLS) };
}

pub fn start() {
    let tick = || ui().now.set(js_sys::Date::now() as u64);
    tick();
    set_interval(tick, Duration::from_secs(1));
    set_interval(poll_eagerly, EAGERLY);

    let last_regular = Cell::new(0);
    let poll_regularly = move || {
        // A console that hangs is as lost as one that refuses.
        if LAST_ANSWERED.get() < last_regular.replace(LAST_SENT.get() + 1) {
            set_lost(Some(api::unreachable(())));
        }
        spawn_local(refresh());
        spawn_local(crate::session::follow_role());
    };
    set_interval(poll_regularly, EVERY);

    // Someone who comes back from an editor or another tab should see what they did there.
    window_event_listener(leptos::ev::focus, |_| spawn_local(refresh()));
}

pub async fn after_change() {
    EAGER_LEFT.set(EAGER_POLLS);
    refresh().await;
}

pub async fn refresh() {
    let number = LAST_SENT.get() + 1;
    LAST_SENT.set(number);
    let answer = api::state()
        .send_unless(&ETAG.with_borrow(String::clone))
        .await;
    if number < LAST_ANSWERED.get() {
        return;
    }
    LAST_ANSWERED.set(number);
    match answer {
        Ok(Some(state)) => {
            ETAG.set(state.tag);
            ui().state.set(Arc::new(state.value));
            set_lost(None);
        }
        Ok(None) => set_lost(None),
        Err(failure) => set_lost(Some(failure)),
    }
}

fn poll_eagerly() {
    let left = EAGER_LEFT.replace(EAGER_LEFT.get().saturating_sub(1));
    let is_waiting = LAST_ANSWERED.get() < LAST_SENT.get();
    if left > 0 && !is_waiting && is_connecting() {
        spawn_local(refresh());
    }
}

fn set_lost(lost: Option<Failure>) {
    if *ui().lost.read_untracked() != lost {
        ui().lost.set(lost);
    }
}

fn is_connecting() -> bool {
    let state = ui().state.get_untracked();
    state.services.iter().any(|row| {
        row.reason
            .as_ref()
            .is_some_and(|reason| reason.code == Code::Connecting)
    })
}
