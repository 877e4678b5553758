//! State that all pages share, and the two languages.

use std::collections::HashMap;
use std::sync::Arc;

use leptos::prelude::*;
use model::api::{Failure, State};
use model::{Language, Message};
use serde::{Deserialize, Serialize};

use crate::widgets::{Dialog, Toast};

/// What the server hands to the page as it renders.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Boot {
    /// What every link starts with, behind a proxy.
    pub base: String,
    /// The console's own URL, for showing.
    pub url: String,
    pub language: Language,
    /// `None` on the sign-in page.
    pub state: Option<State>,
}

impl Boot {
    pub const ELEMENT: &str = "boot";

    pub fn from_page() -> Option<Self> {
        serde_json::from_str(&document().get_element_by_id(Self::ELEMENT)?.text_content()?).ok()
    }
}

#[derive(Clone, Copy)]
pub struct Ui {
    pub base: StoredValue<String>,
    pub url: StoredValue<String>,
    pub language: RwSignal<Language>,
    pub state: RwSignal<Arc<State>>,
    /// Why the last poll failed. While it is set, `state` is not live.
    pub lost: RwSignal<Option<Failure>>,
    /// Milliseconds since 1970; zero until the page is hydrated.
    pub now: RwSignal<u64>,
    pub toast: RwSignal<Option<Toast>>,
    pub dialog: RwSignal<Option<Dialog>>,
    /// Draws the page anew, so that its forms load again.
    pub redraw: Trigger,
    /// The page has unsaved changes.
    pub dirty: RwSignal<bool>,
    /// Which revision each of this tab's own saves led to, so that they do not make its forms stale.
    pub own_saves: StoredValue<HashMap<String, String>>,
}

thread_local! {
    /// Event handlers and tasks have no reactive context to look in, and a browser has only the one page.
    static IN_BROWSER: std::cell::Cell<Option<Ui>> = const { std::cell::Cell::new(None) };
}

impl Ui {
    pub fn provide(boot: Boot) -> Self {
        let ui = Self {
            base: StoredValue::new(boot.base),
            url: StoredValue::new(boot.url),
            language: RwSignal::new(boot.language),
            state: RwSignal::new(Arc::new(boot.state.unwrap_or_default())),
            lost: RwSignal::default(),
            now: RwSignal::default(),
            toast: RwSignal::default(),
            dialog: RwSignal::default(),
            redraw: Trigger::new(),
            dirty: RwSignal::default(),
            own_saves: StoredValue::default(),
        };
        provide_context(ui);
        IN_BROWSER.set(Some(ui).filter(|_| is_browser()));
        ui
    }

    /// A part of the state that only notifies when it changes.
    pub fn watch<T: PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&State) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| part(&self.state.read()))
    }

    pub fn revision(self) -> String {
        self.state.read_untracked().revision.clone()
    }
}

pub fn ui() -> Ui {
    IN_BROWSER.get().unwrap_or_else(expect_context)
}

pub const fn is_browser() -> bool {
    cfg!(target_arch = "wasm32")
}

/// Both wordings stand side by side, so neither can be forgotten. A change of language redraws the page.
pub fn t(english: &'static str, chinese: &'static str) -> &'static str {
    match ui().language.get_untracked() {
        Language::English => english,
        Language::Chinese => chinese,
    }
}

pub fn say(message: &Message) -> String {
    message.text(ui().language.get_untracked())
}

pub fn href(path: &str) -> String {
    ui().base.get_value() + path
}
