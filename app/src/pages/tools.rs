//! Everything that the services offer, and how agents find it.

use model::ExactJson;
use model::api::ToolPage;

use super::settings_card::SettingsCard;
use crate::form::{Form, NumberField, SwitchField, field};
use crate::links::{use_kept_query, with_query};
use crate::prelude::*;
use crate::tasks::debounced;
use crate::words::byte_size;

const MOST_OFFERS_SHOWN: usize = 200;

#[component]
pub fn ToolsPage() -> impl IntoView {
    let title = t("Tools", "工具");
    view! {
        <PageHeader title />
        <Tabs label=title page="/tools">
            <Tab slot label=title>
                <AllTools />
            </Tab>
            <Tab slot name="prompts" label=t("Prompts", "提示词")>
                <Offers read=prompts />
            </Tab>
            <Tab slot name="resources" label=t("Resources", "资源")>
                <Offers read=resources />
            </Tab>
            <Tab slot name="discovery" label=t("Discovery", "工具发现")>
                <Discovery />
            </Tab>
        </Tabs>
    }
    .into_any()
}

#[component]
fn AllTools() -> impl IntoView {
    let typed = use_kept_query("q");
    let search = debounced(typed);
    let key = use_kept_query("key");
    let pages = ToolPages::new(move || ToolFilter {
        search: search.get(),
        key: key.get(),
        ..ToolFilter::default()
    });
    // The figures of another key, or of one that is gone, would mislead.
    let page = Memo::new(move |_| pages.resource.get().and_then(Result::ok));
    let figure = move |value: fn(&ToolPage) -> String| {
        Signal::derive(move || page.read().as_ref().map(value))
    };

    let keys = latest(fetched(|| {
        depend_on(ui().revision);
        api::keys()
    }));
    let options = Signal::derive(move || {
        let names = keys
            .read()
            .iter()
            .flatten()
            .map(|key| key.name.clone())
            .collect();
        all_or_one_of(t("No limits", "不受限制"), names)
    });
    let searches = t(
        "Discovery is on here. The agent is shown the search tools and the tools that are always listed, and finds the others by searching.",
        "此处已启用工具发现。智能体只会看到搜索工具和始终列出的工具，其余工具需通过搜索找到。",
    );
    view! {
        <div class="figures">
            <Figure
                label=t("Tools offered", "提供的工具")
                value=figure(|page| format!("{} / {}", page.offered, page.total))
            />
            <Figure
                label=t("List size for an agent", "智能体收到的列表大小")
                value=figure(|page| byte_size(page.list_bytes))
            />
            <Figure
                label=t("With discovery", "启用工具发现后")
                value=figure(|page| byte_size(page.discovery_bytes))
            />
        </div>
        <div class="actions filters">
            <SearchBox label=t("Say what you want to do", "描述你想做的事") query=typed />
            <label class="actions tight">
                <span class="hint">{t("As seen by the key", "按密钥查看")}</span>
                <Select label=t("As seen by the key", "按密钥查看") options value=key />
            </label>
        </div>
        <Show when=move || page.read().as_ref().is_some_and(|page| page.discovery)>
            <Notice tone=Tone::Info text=searches />
        </Show>
        <div class="card">
            <ToolList pages />
        </div>
    }
}

/// A prompt, a resource or a template.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Offer {
    title: String,
    /// A resource's URI.
    detail: String,
    description: String,
    playground: String,
}

fn prompts(offers: &ExactJson) -> Vec<Offer> {
    let offer = |prompt: &ExactJson| Offer {
        title: text_of(prompt, "name"),
        detail: text_of(prompt, "title"),
        description: text_of(prompt, "description"),
        playground: with_query("/playground", "prompt", &text_of(prompt, "name")),
    };
    offers.get("prompts").items().iter().map(offer).collect()
}

fn resources(offers: &ExactJson) -> Vec<Offer> {
    let offer = |resource: &ExactJson| {
        let uri = text_of(resource, "uri") + &text_of(resource, "uriTemplate");
        let name = ["title", "name"]
            .into_iter()
            .find_map(|key| resource.get(key).as_str());
        Offer {
            title: name.unwrap_or(&uri).to_owned(),
            description: text_of(resource, "description"),
            playground: with_query("/playground", "resource", &uri),
            detail: if name.is_some() { uri } else { String::new() },
        }
    };
    offers
        .get("resources")
        .items()
        .iter()
        .chain(offers.get("resourceTemplates").items())
        .map(offer)
        .collect()
}

fn text_of(item: &ExactJson, key: &str) -> String {
    item.get(key).as_str().unwrap_or_default().to_owned()
}

#[component]
fn Offers(read: fn(&ExactJson) -> Vec<Offer>) -> impl IntoView {
    let query = use_kept_query("q");
    let resource = fetched(move || {
        ui().state.track();
        api::offers().and_then(move |offers| Ok(read(&offers)))
    });
    view! {
        <SearchBox label=t("Search", "搜索") query />
        <div class="card">
            <Loaded resource let:offers>
                <OfferList offers query />
            </Loaded>
        </div>
    }
}

#[component]
fn OfferList(offers: Memo<Vec<Offer>>, query: RwSignal<String>) -> impl IntoView {
    let found = Memo::new(move |_| {
        let needle = query.read().trim().to_lowercase();
        let matches = |offer: &&Offer| {
            [&offer.title, &offer.detail, &offer.description]
                .iter()
                .any(|text| text.to_lowercase().contains(&needle))
        };
        offers
            .read()
            .iter()
            .filter(matches)
            .take(MOST_OFFERS_SHOWN + 1)
            .cloned()
            .collect::<Vec<_>>()
    });
    let row = |offer: Offer| {
        view! {
            <li class="row tall">
                <div class="tool">
                    <div class="title">
                        <span class="mono">{offer.title}</span>
                        <Hint text=offer.detail />
                    </div>
                    <span class="hint clamp">{offer.description}</span>
                </div>
                <Link icon=icons::LuPlay label=t("Try", "试用") to=offer.playground for_admins=true />
            </li>
        }
    };
    view! {
        <ul class="rows">
            {move || found.get().into_iter().take(MOST_OFFERS_SHOWN).map(row).collect_view()}
        </ul>
        <div class="pager" hidden=move || found.read().len() <= MOST_OFFERS_SHOWN>
            {t("Search to see the rest.", "请搜索以查看其余内容。")}
        </div>
        <Show when=move || found.read().is_empty()>
            <Empty
                icon=icons::LuSearchX
                text=t("Nothing of this kind is on offer.", "没有此类内容。")
            />
        </Show>
    }
}

#[component]
fn Discovery() -> impl IntoView {
    let form = Form::stored(api::settings);
    let description = t(
        "Keeps a long list out of a model's context. A group can turn it on or off for itself.",
        "避免过长的工具列表占用模型上下文。分组可以单独开启或关闭。",
    );
    let hint = t(
        "Agents then see only the search tools, tool_call, and the tools that you mark as always listed.",
        "开启后，智能体只会看到搜索工具、tool_call 以及标记为“始终列出”的工具。",
    );
    view! {
        <SettingsCard form title=t("Discovery", "工具发现") description>
            <SwitchField
                field=field!(form, "discovery.enabled", discovery.enabled)
                label=t("Let agents search for tools", "让智能体按需搜索工具")
                hint
            />
            <SwitchField
                field=field!(form, "discovery.use_bm25", discovery.use_bm25)
                label=t("Keyword search", "关键词搜索")
                hint="tool_search_tool_bm25"
            />
            <SwitchField
                field=field!(form, "discovery.use_regex", discovery.use_regex)
                label=t("Pattern search", "正则搜索")
                hint="tool_search_tool_regex"
            />
            <div class="columns">
                <NumberField
                    field=field!(
                        form, "discovery.max_search_results", discovery.max_search_results
                    )
                    label=t("Results per search", "每次搜索的结果数")
                    placeholder="5"
                />
            </div>
        </SettingsCard>
    }
}
