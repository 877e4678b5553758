//! Tools with their switches and conflicts. The server pages the list, so it stays smooth at any length.

use model::api::{ToolPage, ToolRow, ToolSwitch};
use model::draft::MergePatch;
use model::{Code, Message, ToolNames};

use crate::links::with_query;
use crate::prelude::*;
use crate::saving::{move_to_place_of, save_now};

const PAGE: usize = 50;

/// Which tools to list.
#[derive(Clone, Default, PartialEq)]
pub struct ToolFilter {
    pub service: Option<String>,
    pub search: String,
    /// As the agent with this key gets them. Empty means with no limits.
    pub key: String,
}

/// One page of the tools that a filter lets through.
#[derive(Clone, Copy)]
pub struct ToolPages {
    pub resource: Fetched<ToolPage>,
    filter: Memo<ToolFilter>,
    offset: RwSignal<usize>,
}

impl ToolPages {
    pub fn new(filter: impl Fn() -> ToolFilter + Send + Sync + 'static) -> Self {
        let filter = Memo::new(move |_| filter());
        let offset = RwSignal::new(0);
        Effect::watch(move || filter.get(), move |_, _, _| offset.set(0), false);
        let resource = fetched(move || {
            ui().state.track();
            let ToolFilter {
                service,
                search,
                key,
            } = filter.get();
            let request = api::tools()
                .query("limit", PAGE)
                .query("offset", offset.get());
            request
                .query("search", search)
                .query_if("service", service)
                .query_if("key", Some(key).filter(|key| !key.is_empty()))
        });
        Self {
            resource,
            filter,
            offset,
        }
    }
}

#[component]
pub fn ToolList(pages: ToolPages) -> impl IntoView {
    view! {
        <Loaded resource=pages.resource let:page>
            <ToolRows pages page />
        </Loaded>
    }
    .into_any()
}

#[component]
fn ToolRows(pages: ToolPages, page: Memo<ToolPage>) -> impl IntoView {
    let ToolPages { filter, offset, .. } = pages;
    let total = Memo::new(move |_| page.read().total);
    // A list that has shrunk may end before the page that was shown.
    Effect::new(move || {
        let last_page = total.get().saturating_sub(1) / PAGE * PAGE;
        if offset.get() > last_page {
            offset.set(last_page);
        }
    });
    let item = move |first: ToolRow| {
        let tool = Memo::new(move |last: Option<&ToolRow>| {
            let page = page.read();
            let now = page
                .tools
                .iter()
                .find(|tool| tool.service == first.service && tool.name == first.name);
            now.or(last).unwrap_or(&first).clone()
        });
        view! { <ToolItem tool names_service=filter.read_untracked().service.is_none() /> }
    };
    let nothing_found = move || {
        if filter.read().search.is_empty() {
            let text = t(
                "No tools here. A service lists its tools once it has connected.",
                "这里没有工具。服务连接后才会列出工具。",
            );
            view! { <Empty icon=icons::LuWrench text /> }
        } else {
            view! {
                <Empty
                    icon=icons::LuSearchX
                    text=t("No tool matches this search.", "没有匹配的工具。")
                />
            }
        }
    };
    let position = move || {
        format!(
            "{}–{} / {}",
            offset.get() + 1,
            total.get().min(offset.get() + PAGE),
            total.get()
        )
    };
    view! {
        <ul class="rows">
            <For
                each=move || page.get().tools
                key=|tool| (tool.service.clone(), tool.name.clone())
                children=item
            />
        </ul>
        <Show when=move || total.get() == 0>{nothing_found}</Show>
        <Pager
            position=Signal::derive(position)
            at_start=Signal::derive(move || offset.get() == 0)
            at_end=Signal::derive(move || offset.get() + PAGE >= total.get())
            on_previous=move || *offset.write() -= PAGE
            on_next=move || *offset.write() += PAGE
        />
    }
    .into_any()
}

#[component]
fn ToolItem(tool: Memo<ToolRow>, names_service: bool) -> impl IntoView {
    let name = tool.read_untracked().name.clone();
    let switch = move |switch: ToolSwitch| {
        let ToolRow { service, name, .. } = tool.get_untracked();
        save_now(api::switch_tools(
            &ui().running(&service),
            &ToolSwitch {
                tools: Some(vec![name]),
                ..switch
            },
        ));
    };
    let allowed = Binding::new(
        move || tool.read().allowed,
        move |on| {
            switch(ToolSwitch {
                enabled: Some(on),
                ..ToolSwitch::default()
            })
        },
    );
    let pin = move || {
        let is_listed = tool.read_untracked().always_listed;
        switch(ToolSwitch {
            always_listed: Some(!is_listed),
            ..ToolSwitch::default()
        });
    };
    let playground = Signal::derive(move || {
        let tool = tool.read();
        let path = with_query("/playground", "tool", &tool.exposed_name);
        with_query(&path, "service", &tool.service)
    });
    let why_not = move || {
        let tool = tool.get();
        let other_reason = tool
            .why_not
            .clone()
            .filter(|reason| Some(reason) != tool.conflict.as_ref());
        let conflict = tool.conflict.clone();
        let asks = tool.why_asks.clone().filter(|_| tool.offered);
        view! {
            {conflict.map(|reason| view! { <NameConflict reason tool /> })}
            {asks.map(|reason| view! { <Advice text=say(&reason) /> })}
            {other_reason.map(|reason| view! { <Advice text=say(&reason) /> })}
        }
    };
    view! {
        <li class:unoffered=move || !tool.read().offered>
            <div class="row tall tool-row">
                {move || view! { <ToolTitle tool=tool.get() names_service /> }}
                <div class="actions tight">
                    <Show when=move || tool.read().offered>
                        <Link icon=icons::LuPlay label=t("Try", "试用") to=playground for_admins=true />
                    </Show>
                    <Button
                        look=Look::Icon
                        icon=icons::LuPin
                        label=fill(t("Always list {}", "始终列出 {}"), &name)
                        on_click=pin
                    />
                </div> <Switch label=fill(t("Allow {}", "允许 {}"), &name) value=allowed />
            </div>
            {why_not}
        </li>
    }
    .into_any()
}

#[component]
fn ToolTitle(tool: ToolRow, names_service: bool) -> impl IntoView {
    let presets = (!tool.presets.is_empty())
        .then(|| fill(t("preset: {}", "预设：{}"), tool.presets.join(", ")));
    let own_name = (tool.exposed_name != tool.name).then_some(tool.name);
    view! {
        <div class="tool">
            <div class="title">
                <span class="mono">{tool.exposed_name}</span>
                {own_name.map(|text| view! { <Hint text /> })}
                {presets.map(|text| view! { <Badge text /> })}
                {names_service.then(|| view! { <Badge text=tool.service /> })}
                {tool
                    .always_listed
                    .then(|| view! { <Badge text=t("always listed", "始终列出") /> })}
                {tool
                    .read_only
                    .then(|| view! { <Badge tone=Tone::Info text=t("read-only", "只读") /> })}
                {tool
                    .destructive
                    .then(|| {
                        view! { <Badge tone=Tone::Warning text=t("destructive", "破坏性") /> }
                    })}
            </div>
            <span class="hint clamp">{tool.description}</span>
        </div>
    }
    .into_any()
}

/// Who has the name, and each way to get one back.
#[component]
fn NameConflict(tool: ToolRow, reason: Message) -> impl IntoView {
    let service = ui().running(&tool.service);
    let owner = reason
        .params
        .get("owner")
        .filter(|owner| reason.code == Code::NameOwned && **owner != tool.service);
    let promote = owner.map(|owner| {
        let (service, owner) = (service.clone(), ui().running(owner));
        move || move_to_place_of(service.clone(), owner.clone())
    });

    let is_hidden = tool.why_not.as_ref() == Some(&reason);
    let tone = if is_hidden {
        Tone::Warning
    } else {
        Tone::Neutral
    };
    let new_name = tool.free_name.unwrap_or_default();
    let rename = api::patch_service(
        &service,
        &MergePatch::set(&["settings", "rename_tools", &tool.name], &new_name),
    );
    let prefix_it = || {
        save_now(api::patch_settings(&MergePatch::set(
            &["gateway", "tool_names"],
            ToolNames::Auto,
        )))
    };
    view! {
        <Advice tone text=say(&reason)>
            {promote
                .map(|on_click| {
                    view! {
                        <Button label=t("Put this service first", "将此服务前移") on_click />
                    }
                })}
            <Button
                label=fill(t("Rename to {}", "重命名为 {}"), new_name)
                on_click=move || save_now(rename.clone())
            />
            <Show when=move || is_hidden>
                <Button label=t("Prefix on conflict", "冲突时加前缀") on_click=prefix_it />
            </Show>
        </Advice>
    }
}
