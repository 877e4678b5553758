//! The catalog.

use model::api::{CatalogEntry, CatalogPage, Source};

use super::preview::{ImportPreview, Reader};
use crate::form::{Form, FormFields, FormOutcome, TextField, field};
use crate::links::use_kept_query;
use crate::pages::settings_card::review_settings;
use crate::prelude::*;
use crate::tasks::debounced;

#[component]
pub fn ExploreTab() -> impl IntoView {
    let settings = Form::stored(api::settings);
    let typed = use_kept_query("q");
    let search = debounced(typed);
    let source = Memo::new(move |_| settings.draft.read().current().catalog.url.clone());

    // The cursors that led to the page on show, and what was chosen. Neither means anything in another catalog.
    let cursors = RwSignal::new(Vec::<String>::new());
    let chosen = RwSignal::new(Vec::<String>::new());
    Effect::watch(
        move || source.get(),
        move |_, _, _| chosen.write().clear(),
        false,
    );
    Effect::watch(
        move || (search.get(), source.get()),
        move |_, _, _| cursors.write().clear(),
        false,
    );
    let ask_again = Trigger::new();
    let resource = fetched(move || {
        depend_on(source);
        ask_again.track();
        api::catalog(&search.read(), cursors.read().last().map(String::as_str))
    });
    // The server holds each answer back for a moment while it reads the registry.
    Effect::new(move || {
        if resource
            .get()
            .is_some_and(|page| page.is_ok_and(|page| page.loading.is_some()))
        {
            ask_again.notify();
        }
    });
    // A catalog that has shrunk may end before this page.
    Effect::new(move || {
        let is_past_end = resource.get().is_some_and(|page| {
            page.is_ok_and(|page| page.entries.is_empty() && page.next_cursor.is_none())
        });
        if is_past_end && !cursors.read_untracked().is_empty() {
            cursors.write().pop();
        }
    });

    let reader = Reader::new();
    // A second press would replace the preview, and lose what was typed into it.
    let install = move || reader.read(&Source::Catalog(std::mem::take(&mut chosen.write())));
    let hint = t(
        "An MCP registry, or a catalog in PyGPT's format; a GitHub page will do. Empty means the official registry.",
        "MCP Registry（在线目录），或 PyGPT 格式的目录（可以是 GitHub 页面）。留空则使用官方在线目录。",
    );
    view! {
        <ImportPreview reader />
        <SearchBox label=t("Search the catalog", "搜索目录") query=typed />
        <Card title=t("Catalog", "目录")>
            <Loaded resource let:page>
                <CatalogList page cursors chosen />
            </Loaded>
        </Card>
        <div class="save-bar sticky">
            <div class="actions">
                <Button
                    look=Look::Primary
                    label=t("Install selected", "安装所选")
                    disabled=Signal::derive(move || chosen.read().is_empty())
                    on_click=install
                />
            </div>
        </div>
        <Submittable class="card" on_submit=move || review_settings(settings)>
            <FormFields status=settings.status>
                <div class="fields">
                    <TextField
                        field=field!(settings, "catalog.url", catalog.url).or_empty()
                        label=t("Catalog URL", "目录 URL")
                        hint
                    />
                    <FormOutcome status=settings.status />
                    <div class="actions">
                        <Button label=t("Save and apply", "保存并应用") />
                    </div>
                </div>
            </FormFields>
        </Submittable>
    }
    .into_any()
}

#[component]
fn CatalogList(
    page: Memo<CatalogPage>,
    cursors: RwSignal<Vec<String>>,
    chosen: RwSignal<Vec<String>>,
) -> impl IntoView {
    let bundled = move || {
        let wording = t(
            "The registry cannot be read, so its entries are missing. {}",
            "无法读取在线目录，因此缺少其中的条目。{}",
        );
        let text = fill(wording, say(page.read().fallback.as_ref()?));
        Some(view! {
            <div class="fields">
                <Notice tone=Tone::Info text />
            </div>
        })
    };
    let loading = move || {
        let wording = t(
            "Still reading the registry: {} entries so far.",
            "正在读取在线目录，目前已有 {} 个条目。",
        );
        let text = fill(wording, page.read().loading?);
        Some(view! {
            <div class="fields">
                <span class="spinner" role="status">{text}</span>
            </div>
        })
    };
    // Until the next page has come, this one's cursor is the one just taken.
    let next = Memo::new(move |_| {
        page.get()
            .next_cursor
            .filter(|next| cursors.read().last() != Some(next))
    });
    view! {
        <div>
            {bundled} {loading} <Show when=move || page.with(|page| page.entries.is_empty() && page.loading.is_none())>
                <Empty
                    icon=icons::LuSearchX
                    text=t("No entry matches this search.", "没有匹配的条目。")
                />
            </Show> <div class="rows">
                <For each=move || page.get().entries key=|entry| entry.id.clone() let:entry>
                    <CatalogRow entry chosen />
                </For>
            </div>
            <Pager
                at_start=Signal::derive(move || cursors.read().is_empty())
                at_end=Signal::derive(move || next.read().is_none())
                on_previous=move || drop(cursors.write().pop())
                on_next=move || {
                    let next = next.get_untracked();
                    cursors.write().extend(next);
                }
            />
        </div>
    }
}

/// A click only highlights the row, by focusing it; the checkbox chooses.
#[component]
fn CatalogRow(entry: CatalogEntry, chosen: RwSignal<Vec<String>>) -> impl IntoView {
    let entry = entry.in_language(ui().language.get_untracked());
    view! {
        <div class="row tall selectable" tabindex="-1">
            <Checkbox label=entry.name.clone() value=Binding::from(chosen).holds(entry.id) />
            <div class="tool">
                <div class="title">
                    <span class="label">{entry.name}</span>
                    <Hint text=entry.publisher />
                </div>
                <span class="hint clamp">{entry.description}</span>
            </div>
        </div>
    }
}
