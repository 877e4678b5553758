//! Asks before any way of leaving a page that has unsaved changes.

use wasm_bindgen::JsCast;
use web_sys::{HtmlAnchorElement, MouseEvent};

use crate::dom::{intercept, target_within, unique_id};
use crate::links::replaced;
use crate::prelude::*;

/// Guards the page for as long as the calling component exists and has changes.
pub fn protect(has_changes: Signal<bool>) {
    let unsaved = ui().unsaved;
    Effect::new(move || {
        if has_changes.get() {
            let id = unique_id();
            unsaved.write().insert(id.clone());
            on_cleanup(move || _ = unsaved.try_update(|unsaved| unsaved.remove(&id)));
        }
    });
}

/// True at once, or after the admin has agreed to lose the changes.
pub async fn may_leave() -> bool {
    if !has_unsaved() {
        return true;
    }
    let text = t(
        "What you changed on this page has not been saved.",
        "此页面上的修改尚未保存。",
    );
    let prompt = Prompt::new(
        t("Discard unsaved changes?", "放弃未保存的修改？"),
        move || text,
    );
    let agreed = prompt
        .confirm(t("Discard changes", "放弃修改"), Look::Danger)
        .ask()
        .await;
    if agreed {
        forget_changes();
    }
    agreed
}

pub fn forget_changes() {
    ui().unsaved.write().clear();
}

/// Must run before the router starts listening.
pub fn install() {
    window_event_listener(leptos::ev::beforeunload, |event| {
        if has_unsaved() {
            event.prevent_default();
        }
    });

    let here = StoredValue::new(String::new());
    Effect::new(move || {
        // The address follows a rename, which comes with a new state.
        ui().state.track();
        ui().unsaved.track();
        request_animation_frame(move || here.set_value(location().href().unwrap_or_default()));
    });
    // By now the browser has moved. Put the address back, and go again once the admin agrees.
    intercept("popstate", move |_| {
        let history = window().history().ok().filter(|_| has_unsaved())?;
        history
            .push_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&here.get_value()))
            .ok()?;
        leave_by(move || drop(history.back()));
        Some(())
    });

    intercept("click", |event| {
        event
            .dyn_ref::<MouseEvent>()
            .filter(|click| has_unsaved() && !click.ctrl_key() && !click.meta_key())?;
        let link = target_within(event, "a[href]:not([target], [download])")?;
        let link = link
            .dyn_into::<HtmlAnchorElement>()
            .ok()
            .filter(|link| !stays_on_page(link))?;
        leave_by(move || link.click());
        Some(())
    });
}

fn has_unsaved() -> bool {
    !ui().unsaved.read_untracked().is_empty()
}

fn leave_by(go: impl FnOnce() + 'static) {
    spawn_local(async {
        if may_leave().await {
            go();
        }
    });
}

/// A search, or a field to focus, makes no other page.
fn stays_on_page(link: &HtmlAnchorElement) -> bool {
    let page = |query: String| replaced(&replaced(&query, "q", ""), "field", "");
    Ok(link.pathname()) == location().pathname()
        && Ok(page(link.search())) == location().search().map(page)
}
