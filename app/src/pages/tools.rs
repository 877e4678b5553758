//! Everything that the services offer, and how agents find it.

use model::api::ToolPage;

use crate::form::{Form, shown};
use crate::prelude::*;

const MOST_OFFERS_SHOWN: usize = 200;

pub fn page() -> AnyView {
    let parts: Vec<Tab> = vec![
        ("", t("Tools", "工具"), Box::new(tools)),
        ("prompts", t("Prompts", "提示词"), Box::new(|| offers("prompt", &[("prompts", "name")]))),
        (
            "resources",
            t("Resources", "资源"),
            Box::new(|| offers("resource", &[("resources", "uri"), ("resourceTemplates", "uriTemplate")])),
        ),
        ("discovery", t("Discovery", "工具发现"), Box::new(discovery)),
    ];
    vec![page_header(t("Tools", "工具").into(), "", vec![]), tabbed(t("Tools", "工具"), "/tools".into(), parts)]
        .into_any()
}

fn tools() -> AnyView {
    let typed = RwSignal::new(String::new());
    let (list, page) = tool_list(None, debounced(typed).into());
    let from_page = |label, value: fn(&ToolPage) -> String| {
        figure(label, move || page.value.read().as_ref().map_or("–".into(), value))
    };
    let figures = vec![
        from_page(t("Tools", "工具数"), |page| page.total.to_string()),
        from_page(t("List size for an agent", "智能体收到的列表大小"), |page| byte_size(page.list_bytes)),
        from_page(t("With discovery", "启用工具发现后"), |page| byte_size(page.discovery_bytes)),
    ];
    vec![
        group("figures", figures),
        search_box(t("Say what you want to do", "描述你想做的事"), typed),
        group("card", vec![list]),
    ]
    .into_any()
}

/// `lists` names each list in the API's answer, and the field that identifies its items.
fn offers(kind: &'static str, lists: &'static [(&str, &str)]) -> AnyView {
    let (typed, offers) =
        (RwSignal::new(String::new()), Fetch::<Value>::new(|| (ui().state.track(), Request::get("/offers")).1));
    let list = offers.once_loaded(move || {
        let (offers, needle) = (offers.value.get().unwrap_or_default(), typed.read().trim().to_lowercase());
        let items = lists.iter().flat_map(|(list, key)| {
            offers[list]
                .as_array()
                .into_iter()
                .flatten()
                .map(move |item| (shown(&item[key]), shown(&item["description"])))
        });
        let row = |(name, description): (String, String)| {
            let open = link(
                Look::Plain,
                Some(icons::LuPlay),
                t("Try", "试用"),
                &format!("/playground?{kind}={}", encode(&name)),
            );
            group(
                "row tall",
                vec![
                    group("tool", vec![group("title", vec![text("mono", name)]), text("hint clamp", description)]),
                    open,
                ],
            )
        };
        let mut found =
            items.filter(|(name, description)| format!("{name} {description}").to_lowercase().contains(&needle));
        let rows: Vec<_> = found.by_ref().take(MOST_OFFERS_SHOWN).map(row).collect();
        let more = when(found.next().is_some(), || {
            group("pager", vec![text("", t("Search to see the rest.", "请搜索以查看其余内容。"))])
        });
        if rows.is_empty() {
            empty(icons::LuSearchX, t("Nothing of this kind is on offer.", "没有此类内容。"), nothing())
        } else {
            vec![group("rows", rows), more].into_any()
        }
    });
    vec![search_box(t("Search", "搜索"), typed), group("card", vec![list])].into_any()
}

fn discovery() -> AnyView {
    let form = Form::new();
    form.load(Request::get("/settings"), |_| ());
    let save = Callback::new(move |()| form.submit(Request::patch("/settings", &form.patch()), || ()));
    let fields = move || {
        let explanation = t(
            "Agents then see only the search tools, tool_call, and the tools that you mark as always listed.",
            "开启后，智能体只会看到搜索工具、tool_call 以及标记为“始终列出”的工具。",
        );
        let fields = vec![
            form.switch_field(
                "discovery.enabled",
                t("Let agents search for tools", "让智能体按需搜索工具"),
                explanation,
            ),
            form.switch_field("discovery.use_bm25", t("Keyword search", "关键词搜索"), "tool_search_tool_bm25"),
            form.switch_field("discovery.use_regex", t("Pattern search", "正则搜索"), "tool_search_tool_regex"),
            group(
                "columns",
                vec![form.number_field(
                    "discovery.max_search_results",
                    t("Results per search", "每次搜索的结果数"),
                    "5",
                    "",
                )],
            ),
        ];
        group("fields", fields)
    };
    let description = t(
        "Keeps a long list out of a model's context. A group can turn it on or off for itself.",
        "避免过长的工具列表占用模型上下文。分组可以单独开启或关闭。",
    );
    vec![card(t("Discovery", "工具发现"), description, vec![], vec![form.view(fields)]), form.save_bar(vec![], save)]
        .into_any()
}
