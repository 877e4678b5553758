//! The parts of one page, chosen by `?tab=`.

use crate::links::{use_query, with_tab};
use crate::prelude::*;

#[slot]
pub struct Tab {
    /// Its name in the address. The first has none.
    #[prop(optional)]
    name: &'static str,
    label: &'static str,
    /// While this is false, the tab has no link.
    #[prop(optional)]
    is_offered: Option<Memo<bool>>,
    /// A viewer has no link to it.
    #[prop(optional)]
    for_admins: bool,
    children: ChildrenFn,
}

#[component]
pub fn Tabs(
    label: &'static str,
    #[prop(into)] page: Signal<String>,
    tab: Vec<Tab>,
) -> impl IntoView {
    let asked = use_query("tab");
    let names: Vec<_> = tab.iter().map(|tab| tab.name).collect();
    let shown = Memo::new(move |_| {
        names
            .iter()
            .position(|name| asked.read().as_deref() == Some(name))
            .unwrap_or(0)
    });
    let is_viewer = ui().is_viewer;
    let link = |(
        index,
        &Tab {
            name,
            label,
            is_offered,
            for_admins,
            ..
        },
    ): (usize, &Tab)| {
        view! {
            <a
                hidden=move || for_admins && is_viewer || is_offered.is_some_and(|offered| !offered.get())
                href=move || href(&with_tab(&page.read(), name))
                aria-current=move || (shown.get() == index).then_some("page")
            >
                {label}
            </a>
        }
    };
    let links = tab.iter().enumerate().map(link).collect_view();
    let contents: Vec<_> = tab.into_iter().map(|tab| tab.children).collect();
    view! {
        <nav class="tabs" aria-label=label>
            {links}
        </nav>
        <For
            each=move || [shown.get()]
            key=|index| *index
            children=move |index| untrack(|| contents[index]())
        />
    }
    .into_any()
}
