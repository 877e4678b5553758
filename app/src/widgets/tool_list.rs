//! Tools with their switches and conflicts. The server pages the list, so it stays smooth at any length.

use model::api::{ToolPage, ToolRow};
use model::{Code, Message};

use crate::prelude::*;

const PAGE: usize = 50;

/// All tools, or one service's, and the page of them that is shown.
pub fn tool_list(service: Option<String>, search: Signal<String>) -> (AnyView, Fetch<ToolPage>) {
    let offset = RwSignal::new(0);
    Effect::watch(move || search.get(), move |_, _, _| offset.set(0), false);
    let filter = service.as_ref().map(|name| format!("&service={}", encode(name))).unwrap_or_default();
    let page = Fetch::<ToolPage>::new(move || {
        ui().state.track();
        Request::get(&format!("/tools?limit={PAGE}&offset={}&search={}{filter}", offset.get(), encode(&search.read())))
    });
    let key = |tool: &ToolRow| (tool.service.clone(), tool.name.clone());
    let keys = move || page.value.read().iter().flat_map(|page| &page.tools).map(key).collect::<Vec<_>>();
    let names_service = service.is_none();
    let item = move |own: (String, String)| {
        let find = move |page: &ToolPage| page.tools.iter().find(|tool| key(tool) == own).cloned();
        let tool = Memo::new(move |_| page.value.read().as_ref().and_then(&find).unwrap_or_default());
        view! { <li>{tool_row(tool, names_service)}</li> }
    };
    let total = Memo::new(move |_| page.value.read().as_ref().map_or(0, |page| page.total));
    let none = move || match search.read().is_empty() {
        true => empty(
            icons::LuWrench,
            t(
                "No tools here. A service lists its tools once it has connected.",
                "这里没有工具。服务连接后才会列出工具。",
            ),
            nothing(),
        ),
        false => empty(icons::LuSearchX, t("No tool matches this search.", "没有匹配的工具。"), nothing()),
    };
    let list = page.once_loaded(move || {
        view! {
            <ul class="rows"><For each=keys key=Clone::clone children=item /></ul>
            {live(move || when(total.get() == 0, none))}
            {live(move || when(total.get() > PAGE || offset.get_untracked() > 0, || pager(offset, total.get())))}
        }
        .into_any()
    });
    (list, page)
}

fn pager(offset: RwSignal<usize>, total: usize) -> AnyView {
    let (at_start, at_end) =
        (Signal::derive(move || offset.get() == 0), Signal::derive(move || offset.get() + PAGE >= total));
    let parts = vec![
        live(move || text("", format!("{}–{} / {total}", offset.get() + 1, total.min(offset.get() + PAGE)))),
        button_unless(at_start, Look::Plain, None, t("Previous", "上一页"), move || *offset.write() -= PAGE),
        button_unless(at_end, Look::Plain, None, t("Next", "下一页"), move || *offset.write() += PAGE),
    ];
    group("pager", parts)
}

fn tool_row(tool: Memo<ToolRow>, names_service: bool) -> AnyView {
    let about = live(move || {
        let tool = tool.get();
        let title = vec![
            text("mono", tool.exposed_name.clone()),
            when(tool.exposed_name != tool.name, || text("hint", tool.name.clone())),
            when(names_service, || text("badge", tool.service.clone())),
            when(tool.always_listed, || text("badge", t("always listed", "始终列出"))),
            when(tool.read_only, || badge(Tone::Info, t("read-only", "只读"))),
            when(tool.destructive, || badge(Tone::Warning, t("destructive", "破坏性"))),
        ];
        group("tool", vec![group("title", title), text("hint clamp", tool.description)])
    });
    let set = move |key: &str, on: bool| {
        let tool = tool.get_untracked();
        save_now(Request::post(&Entry::named(&tool.service).api("/tools"), &json!({"tools": [tool.name], key: on})));
    };
    let toggle = move |on| set("enabled", on);
    let pin = fill(t("Always list {}", "始终列出 {}"), &tool.read_untracked().name);
    let pin = icon_button(icons::LuPin, pin, move || set("always_listed", !tool.read_untracked().always_listed));
    let try_it = live(move || {
        when(tool.read().offered, || {
            link(
                Look::Plain,
                Some(icons::LuPlay),
                t("Try", "试用"),
                &format!("/playground?tool={}", encode(&tool.read().exposed_name)),
            )
        })
    });
    let label = fill(t("Allow {}", "允许 {}"), &tool.read_untracked().name);
    let conflict =
        live(move || tool.read().conflict.as_ref().map_or_else(nothing, |reason| conflict(&tool.read(), reason)));
    vec![
        group(
            "row tall",
            vec![
                about,
                group("actions tight", vec![try_it, pin]),
                switch(label, Signal::derive(move || tool.read().allowed), toggle),
            ],
        ),
        conflict,
    ]
    .into_any()
}

/// Who has the name, and each way to get one back.
fn conflict(tool: &ToolRow, reason: &Message) -> AnyView {
    let entry = Entry::named(&tool.service);
    let mut parts = vec![text("cause warning", say(reason))];
    if let (Code::NameOwned, Some(owner)) =
        (reason.code, reason.params.get("owner").filter(|owner| **owner != tool.service).cloned())
    {
        let path = entry.api("/move");
        let promote = move || {
            save_now(Request::post(&path, &json!({"to": Entry::named(&owner).position(&ui().state.get_untracked())})))
        };
        parts.push(button(Look::Plain, None, t("Put this service first", "将此服务前移"), promote));
    }
    let plain: String = format!("{}_{}", tool.service, tool.name)
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c))
        .take(64)
        .collect();
    let renamed = json!({"settings": {"rename_tools": {&tool.name: plain}}});
    parts.push(button(Look::Plain, None, fill(t("Rename to {}", "重命名为 {}"), plain), move || {
        entry.patch(&renamed)
    }));
    let prefix_all = || save_now(Request::patch("/settings", &json!({"gateway": {"tool_names": "prefixed"}})));
    parts.push(button(Look::Plain, None, t("Prefix all names", "为所有工具加前缀"), prefix_all));
    group("advice", parts)
}
