//! The few things that are done to the document directly.

use std::sync::atomic::{AtomicUsize, Ordering};

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{
    Element, Event, HtmlElement, MouseEvent, ScrollIntoViewOptions, ScrollLogicalPosition,
};

/// Once it has been drawn. A folded part of the page that holds it is opened.
pub fn focus(selector: impl Into<String>) {
    once_drawn(selector.into(), |element| {
        if let Ok(Some(folded)) = element.closest("details") {
            let _ = folded.set_attribute("open", "");
        }
        let _ = element.unchecked_ref::<HtmlElement>().focus();
    });
}

pub fn scroll_to(selector: &str) {
    once_drawn(selector.into(), Element::scroll_into_view);
}

pub fn scroll_to_centre(selector: &str) {
    once_drawn(selector.into(), |element| {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Center);
        element.scroll_into_view_with_scroll_into_view_options(&options);
    });
}

fn once_drawn(selector: String, act: fn(&Element)) {
    request_animation_frame(move || {
        if let Ok(Some(element)) = document().query_selector(&selector) {
            act(&element);
        }
    });
}

/// Notes what has the focus. The function that it returns gives it back, unless something else has taken it.
pub fn remember_focus() -> impl FnOnce() + Send + Sync {
    let focused = send_wrapper::SendWrapper::new(document().active_element());
    move || {
        request_animation_frame(move || {
            let is_lost = document()
                .active_element()
                .is_none_or(|now| now.tag_name() == "BODY");
            if let Some(element) = focused.take().filter(|_| is_lost) {
                let _ = element.unchecked_into::<HtmlElement>().focus();
            }
        });
    }
}

/// No other call gives the same, not even the server's while it rendered this page.
pub fn unique_id() -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let side = if crate::ui::is_browser() {
        "browser"
    } else {
        "server"
    };
    format!("{side}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

pub fn set_on_root(attribute: &str, value: &str) {
    let _ = document()
        .document_element()
        .map(|root| root.set_attribute(attribute, value));
}

/// `handle` sees each such event before anything else does, and ends it by returning `Some`.
pub fn intercept(name: &str, handle: impl Fn(&Event) -> Option<()> + 'static) {
    let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
        if handle(&event).is_some() {
            event.prevent_default();
            event.stop_immediate_propagation();
        }
    });
    let _ = window().add_event_listener_with_callback_and_bool(
        name,
        listener.into_js_value().unchecked_ref(),
        true,
    );
}

/// The element of this kind that an event happened in.
pub fn target_within(event: &Event, selector: &str) -> Option<Element> {
    event
        .target()?
        .dyn_into::<Element>()
        .ok()?
        .closest(selector)
        .ok()?
}

/// The second click of a double click would act again, or land on whatever has just moved under the pointer.
pub fn ignore_double_clicks() {
    intercept("click", |event| {
        event
            .dyn_ref::<MouseEvent>()
            .filter(|click| click.detail() > 1)?;
        target_within(event, "button:not([data-repeats]), a").map(drop)
    });
}
