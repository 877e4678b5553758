//! The catalog.

use model::api::{CatalogEntry, CatalogPage};

use super::preview::Reader;
use crate::form::Form;
use crate::prelude::*;

pub fn tab() -> AnyView {
    let (reader, typed, chosen) = (Reader::new(), RwSignal::new(String::new()), RwSignal::new(Vec::<String>::new()));
    let (search, source_changed) = (debounced(typed), Trigger::new());
    // The cursors that led to this page, and the search that they belong to.
    let trail = RwSignal::new((String::new(), Vec::<String>::new()));
    let cursors =
        Signal::derive(move || if trail.read().0 == *search.read() { trail.read().1.clone() } else { Vec::new() });
    let page = Fetch::<CatalogPage>::new(move || {
        source_changed.track();
        let cursor = cursors.read().last().map(|cursor| format!("&cursor={}", encode(cursor))).unwrap_or_default();
        Request::get(&format!("/catalog?search={}{cursor}", encode(&search.read())))
    });
    let turn = move |next: Option<String>| {
        let mut cursors = cursors.get_untracked();
        if let Some(next) = next {
            cursors.push(next)
        } else {
            drop(cursors.pop())
        }
        trail.set((search.get_untracked(), cursors));
    };
    let list = page.view(move |page| {
        let bundled = page.fallback.as_ref().map(|why| {
            fill(
                t(
                    "The registry cannot be reached, so this is the bundled catalog. {}",
                    "无法访问注册表，当前显示的是内置目录。{}",
                ),
                say(why),
            )
        });
        let (is_first, next) = (cursors.read().is_empty(), page.next_cursor.clone());
        let pager = || {
            let back =
                button_unless(is_first.into(), Look::Plain, None, t("Previous", "上一页"), move || turn(None));
            group(
                "pager",
                vec![
                    back,
                    button_unless(next.is_none().into(), Look::Plain, None, t("Next", "下一页"), move || {
                        turn(next.clone())
                    }),
                ],
            )
        };
        let parts = vec![
            bundled.map_or_else(nothing, |text| group("fields", vec![notice(Tone::Info, text, nothing())])),
            when(page.entries.is_empty(), || {
                empty(icons::LuSearchX, t("No entry matches this search.", "没有匹配的条目。"), nothing())
            }),
            group("rows", page.entries.iter().map(|entry| row(entry.clone(), chosen)).collect()),
            when(!is_first || page.next_cursor.is_some(), pager),
        ];
        group("", parts)
    });
    let nothing_chosen = Signal::derive(move || chosen.read().is_empty());
    let install =
        button_unless(nothing_chosen, Look::Primary, None, t("Install selected", "安装所选"), move || {
            reader.read(json!({"catalog": chosen.get_untracked()}))
        });
    vec![
        reader.view(),
        search_box(t("Search the catalog", "搜索目录"), typed),
        card(t("Catalog", "目录"), "", vec![], vec![list]),
        group("save-bar sticky", vec![group("actions", vec![install])]),
        source(source_changed),
    ]
    .into_any()
}

/// A click only highlights the row, by focusing it; the checkbox chooses.
fn row(entry: CatalogEntry, chosen: RwSignal<Vec<String>>) -> AnyView {
    let title = group("title", vec![text("label", entry.name.clone()), text("hint", entry.publisher)]);
    let parts = vec![
        member_checkbox(entry.name, entry.id, chosen),
        group("tool", vec![title, text("hint clamp", entry.description)]),
    ];
    view! { <div class="row tall selectable" tabindex="-1">{parts}</div> }.into_any()
}

fn source(changed: Trigger) -> AnyView {
    let form = Form::new();
    form.load(Request::get("/settings"), |_| ());
    let save = move || form.submit(Request::patch("/settings", &form.patch()), move || changed.notify());
    let explanation = t(
        "An MCP registry, or a catalog in PyGPT's format; a GitHub page will do. Empty means the official registry.",
        "MCP 注册表，或 PyGPT 格式的目录（可以是 GitHub 页面）。留空则使用官方注册表。",
    );
    let fields = move || {
        let url = form.optional_field("catalog.url", t("Catalog URL", "目录 URL"), "", explanation);
        group(
            "fields",
            vec![
                url,
                form.outcome(Callback::new(move |()| save())),
                group("actions", vec![button(Look::Plain, None, t("Save and apply", "保存并应用"), save)]),
            ],
        )
    };
    group("card", vec![form.view(fields)])
}
