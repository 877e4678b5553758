//! Signing out, here and in the browser's other tabs.

use model::api::Role;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::BroadcastChannel;

use crate::leave_guard::{forget_changes, may_leave};
use crate::prelude::*;
use crate::words::failure_text;

pub async fn sign_out() {
    if !may_leave().await {
        return;
    }
    match api::sign_out().send().await {
        // A sign-in that had ended already is ended too.
        Ok(()) | Err(Failure { status: 401, .. }) => {
            let _ = channel().map(|channel| channel.post_message(&wasm_bindgen::JsValue::NULL));
            leave();
        }
        Err(failure) => {
            let wording = t(
                "You are still signed in. {}",
                "退出失败，你仍处于登录状态。{}",
            );
            Toast::new(Tone::Bad, fill(wording, failure_text(&failure))).show();
        }
    }
}

/// A page is drawn for one role, so it is loaded anew when an admin has changed that.
pub async fn follow_role() {
    if ui().has_own_name()
        && let Ok(person) = api::own_person().send().await
        && (person.role == Role::Viewer) != ui().is_viewer
    {
        forget_changes();
        let _ = location().reload();
    }
}

/// A tab that was left open must not go on showing the configuration.
pub fn follow_other_tabs() {
    if let Some(channel) = channel() {
        channel.set_onmessage(Some(
            Closure::<dyn Fn()>::new(leave)
                .into_js_value()
                .unchecked_ref(),
        ));
    }
}

fn leave() {
    forget_changes();
    let _ = location().replace(&href("/login"));
}

fn channel() -> Option<BroadcastChannel> {
    BroadcastChannel::new(&href("/signed-out")).ok()
}
