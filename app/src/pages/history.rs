//! The versions of the two files, and the files as text.

use model::api::{FileDiff, History, Origin, Version};

use crate::form::{Form, Input};
use crate::prelude::*;

pub fn page() -> AnyView {
    let parts: Vec<Tab> = vec![
        ("", t("Versions", "版本"), Box::new(versions)),
        ("toml", t("Edit [mcp]", "编辑 [mcp]"), Box::new(|| editor("/toml?file=config"))),
        ("settings", t("Edit settings", "编辑设置"), Box::new(|| editor("/toml?file=settings"))),
    ];
    let description = t(
        "Restoring changes only [mcp] and the console's settings. Keys stay as they are.",
        "恢复只会改变 [mcp] 和控制台的设置，密钥保持不变。",
    );
    let title = t("History", "历史");
    vec![page_header(title.into(), description, vec![]), tabbed(title, "/history".into(), parts)].into_any()
}

fn versions() -> AnyView {
    let revision = ui().watch(|state| state.revision.clone());
    let history = Fetch::<History>::new(move || (revision.get(), Request::get("/history")).1);
    let list = history.view(|history| {
        let rows =
            history.versions.iter().enumerate().map(|(age, version)| view! { <li>{row(version, age == 0)}</li> });
        view! { <ul class="rows">{rows.collect_view()}</ul> }.into_any()
    });
    group("card", vec![list])
}

fn row(version: &Version, is_present: bool) -> AnyView {
    let (id, summary) = (version.id, version.summary.iter().map(say).collect::<Vec<_>>().join(t("; ", "；")));
    let origin = match version.origin {
        Origin::Browser => t("In the browser", "浏览器"),
        Origin::Api => t("Through the API", "API"),
        Origin::Terminal => t("In a terminal", "终端"),
        Origin::Hand => t("Outside the console", "控制台之外"),
    };
    let about = vec![text("label", summary.clone()), hint(format!("#{id} · {} · {origin}", clock_time(version.at)))];
    let show = move || {
        let title = summary.clone();
        spawn_local(async move {
            match Request::get(&format!("/history/{id}")).json::<Vec<FileDiff>>().await {
                Ok(diff) => Dialog::new(title, move || diff_view(&diff)).open(),
                Err(failure) => report(&failure),
            }
        });
    };
    let restore = move || {
        let review = Review::new(Request::post(&format!("/history/{id}/restore"), &json!({})).at(ui().revision()));
        let title = fill(t("Go back to version {}?", "恢复到版本 {}？"), id);
        Review { title, confirm: (t("Restore", "恢复"), Look::Primary), ..review }.start();
    };
    let actions = vec![
        when(is_present, || badge(Tone::Info, t("Present", "当前"))),
        when(!is_present && version.readable, || button(Look::Plain, None, t("Restore", "恢复"), restore)),
        button(Look::Plain, None, t("Changes", "查看差异"), show),
    ];
    group("row tall", vec![group("tool", about), group("actions", actions)])
}

fn editor(path: &'static str) -> AnyView {
    let form = Form::new();
    form.load(Request::get(path), |_| ());
    let save = Callback::new(move |()| {
        form.submit(Request::put(path, &form.value()), move || form.load(Request::get(path), |_| ()));
    });
    let input = form.view(move || {
        let shown = form.peek("text").as_str().unwrap_or_default().to_owned();
        let input = Input { kind: "lines", ..Input::new("TOML", shown, move |text| form.set("text", text.into())) };
        let masks = t("Secrets are masked; a mask keeps its stored value.", "密钥已被遮盖；保留遮盖内容即保留原值。");
        group("card fields source", vec![input.labelled(hint(masks))])
    });
    vec![input, form.save_bar(vec![], save)].into_any()
}
