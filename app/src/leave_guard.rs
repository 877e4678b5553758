//! Asks before any way of leaving a page that has unsaved changes.

use leptos::ev;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event, HtmlAnchorElement, MouseEvent};

use crate::prelude::*;

/// Runs `leave` at once, or after the admin has agreed to lose the changes.
pub fn unless_dirty(leave: impl Fn() + Send + Sync + 'static) {
    if !ui().dirty.get_untracked() {
        return leave();
    }
    let body = || t("What you changed on this page has not been saved.", "此页面上的修改尚未保存。").into_any();
    let discard = move || {
        ui().dirty.set(false);
        leave();
    };
    Dialog::new(t("Discard unsaved changes?", "放弃未保存的修改？"), body)
        .action(t("Discard changes", "放弃修改"), Look::Danger, discard)
        .open();
}

/// Must run before the router starts listening.
pub fn install() {
    window_event_listener(ev::beforeunload, |event| {
        if ui().dirty.get_untracked() {
            event.prevent_default();
        }
    });

    let here = StoredValue::new(String::new());
    Effect::new(move || {
        if ui().dirty.get() {
            here.set_value(location().href().unwrap_or_default());
        }
    });
    // By now the browser has moved. Put the address back, and go again once the admin agrees.
    intercept("popstate", move |_| {
        let history = window().history().ok()?;
        history.push_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&here.get_value())).ok()?;
        unless_dirty(|| drop(window().history().and_then(|history| history.back())));
        Some(())
    });

    intercept("click", |event| {
        let click = event.dyn_ref::<MouseEvent>().filter(|click| !click.ctrl_key() && !click.meta_key())?;
        let link: HtmlAnchorElement =
            click.target()?.dyn_into::<Element>().ok()?.closest("a[href]").ok()??.dyn_into().ok()?;
        if !link.target().is_empty() || !link.hash().is_empty() || link.href() == location().href().ok()? {
            return None;
        }
        let link = StoredValue::new_local(link);
        unless_dirty(move || link.get_value().click());
        Some(())
    });
}

/// While there are unsaved changes, `handle` sees the event first, and ends it by returning `Some`.
fn intercept(name: &str, handle: impl Fn(&Event) -> Option<()> + 'static) {
    let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
        if ui().dirty.get_untracked() && handle(&event).is_some() {
            event.prevent_default();
            event.stop_immediate_propagation();
        }
    });
    let _ = window().add_event_listener_with_callback_and_bool(name, listener.into_js_value().unchecked_ref(), true);
}
