//! State that all pages share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use leptos::prelude::*;
use model::api::{Failure, Person, Role, ServiceRow, State};
use model::{Address, Identity, Language};
use serde::{Deserialize, Serialize};

use crate::components::{OpenPrompt, Toast};

/// What the server hands to the page as it renders.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Boot {
    /// What every link starts with, behind a proxy.
    pub base: String,
    /// The console's own URL, for showing.
    pub url: String,
    pub language: Language,
    pub page: Page,
    /// Who is signed in.
    pub person: Option<Person>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Page {
    /// Where an invitation is accepted.
    #[default]
    Join,
    SignIn {
        offers_oidc: bool,
    },
    Console(Box<State>),
    /// The address led nowhere, for this reason.
    Failure(Failure),
}

impl Boot {
    pub const ELEMENT: &str = "boot";

    pub fn from_page() -> Option<Self> {
        serde_json::from_str(
            &document()
                .get_element_by_id(Self::ELEMENT)?
                .text_content()?,
        )
        .ok()
    }
}

#[derive(Clone, Copy)]
pub struct Ui {
    pub base: StoredValue<String>,
    pub url: StoredValue<String>,
    pub name: StoredValue<String>,
    /// A viewer is shown nothing that the server would refuse them.
    pub is_viewer: bool,
    pub language: RwSignal<Language>,
    pub state: RwSignal<Arc<State>>,
    /// Changes with the content of either file.
    pub revision: Memo<String>,
    /// The state's rows, in file order.
    pub services: Memo<IndexMap<Address, ServiceRow>>,
    /// Why the last poll failed. While it is set, `state` is not live.
    pub lost: RwSignal<Option<Failure>>,
    /// Milliseconds since 1970; zero until the page is hydrated.
    pub now: RwSignal<u64>,
    pub toast: RwSignal<Option<Toast>>,
    pub prompt: RwSignal<Option<OpenPrompt>>,
    /// The forms that have unsaved changes.
    pub unsaved: RwSignal<HashSet<String>>,
    /// The query that each page last had, for links that lead back to it.
    pub queries: RwSignal<HashMap<String, String>>,
}

thread_local! {
    /// Tasks have no reactive context to look in, and a browser has only the one page.
    static IN_BROWSER: std::cell::Cell<Option<Ui>> = const { std::cell::Cell::new(None) };
}

impl Ui {
    pub fn provide(boot: &Boot) -> Self {
        let state = RwSignal::new(Arc::new(match &boot.page {
            Page::Console(state) => State::clone(state),
            _ => State::default(),
        }));
        let rows = move |_: Option<&_>| {
            let state = state.get();
            Address::all(&identities(&state))
                .into_iter()
                .zip(state.services.iter().cloned())
                .collect()
        };
        // Two maps are equal whatever their order, and here a new order is news.
        let services = Memo::new_with_compare(rows, |_, _| true);
        let ui = Self {
            base: StoredValue::new(boot.base.clone()),
            url: StoredValue::new(boot.url.clone()),
            name: StoredValue::new(boot.person.clone().unwrap_or_default().name),
            is_viewer: boot
                .person
                .as_ref()
                .is_some_and(|person| person.role == Role::Viewer),
            language: RwSignal::new(boot.language),
            state,
            revision: Memo::new(move |_| state.read().revision.clone()),
            services,
            lost: RwSignal::default(),
            now: RwSignal::default(),
            toast: RwSignal::default(),
            prompt: RwSignal::default(),
            unsaved: RwSignal::default(),
            queries: RwSignal::default(),
        };
        provide_context(ui);
        IN_BROWSER.set(Some(ui).filter(|_| is_browser()));
        ui
    }

    /// One person alone has only the admin token, whose name is in brackets.
    pub fn has_own_name(self) -> bool {
        !self.name.read_value().starts_with('(')
    }

    /// A part of the state that only notifies when it changes.
    pub fn watch<T: PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&State) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| part(&self.state.read()))
    }

    /// A service's row, or the last one that it had.
    pub fn row(self, address: impl Fn() -> Address + Send + Sync + 'static) -> Memo<ServiceRow> {
        Memo::new(move |last| {
            self.services
                .read()
                .get(&address())
                .or(last)
                .cloned()
                .unwrap_or_default()
        })
    }

    /// The entry that runs under this name: of those that share it, the enabled one.
    pub fn running(self, name: &str) -> Address {
        let services = self.services.read_untracked();
        let sharing = services.iter().filter(|(address, _)| address.name == name);
        let running =
            sharing.min_by_key(|(_, row)| row.state == model::api::ServiceState::Disabled);
        running.map_or_else(|| Address::named(name), |(address, _)| address.clone())
    }

    /// Each name once, in file order.
    pub fn service_names(self) -> Memo<Vec<String>> {
        self.watch(|state| {
            let names: indexmap::IndexSet<_> =
                state.services.iter().map(|row| row.name.trim()).collect();
            names
                .into_iter()
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect()
        })
    }
}

pub fn identities(state: &State) -> Vec<Identity> {
    let identity = |row: &ServiceRow| Identity {
        name: row.name.trim().into(),
        fingerprint: row.fingerprint.clone(),
    };
    state.services.iter().map(identity).collect()
}

pub fn ui() -> Ui {
    IN_BROWSER.get().unwrap_or_else(expect_context)
}

pub const fn is_browser() -> bool {
    cfg!(target_arch = "wasm32")
}
