//! The versions of the files.

mod editor;

use model::File;
use model::api::{Origin, Version};

use self::editor::TextEditor;
use crate::links::with_tab;
use crate::prelude::*;
use crate::saving::{Review, report};
use crate::words::clock_time;

const PAGE: &str = "/history";
const CONFIG_TAB: &str = "toml";
const SERVICES_TAB: &str = "services";
const SETTINGS_TAB: &str = "settings";

pub fn text_editor_page(file: File) -> String {
    let tab = match file {
        File::Config => CONFIG_TAB,
        File::Services => SERVICES_TAB,
        File::Settings => SETTINGS_TAB,
    };
    with_tab(PAGE, tab)
}

#[component]
pub fn HistoryPage() -> impl IntoView {
    let title = t("History", "历史");
    let description = t(
        "Restoring changes [mcp] and the console's settings, and mends a file that is broken. Keys stay as they are.",
        "恢复会改变 [mcp] 和控制台的设置，并修复已损坏的文件。密钥保持不变。",
    );
    let is_routed = ui().watch(|state| state.services_path.is_some());
    view! {
        <PageHeader title description />
        <Tabs label=title page=PAGE>
            <Tab slot label=t("Versions", "版本")>
                <Versions />
            </Tab>
            <Tab slot name=CONFIG_TAB label=t("Edit [mcp]", "编辑 [mcp]")>
                <TextEditor file=File::Config />
            </Tab>
            <Tab
                slot
                name=SERVICES_TAB
                label=t("Edit services", "编辑服务")
                is_offered=is_routed
            >
                <TextEditor file=File::Services />
            </Tab>
            <Tab slot name=SETTINGS_TAB label=t("Edit settings", "编辑设置")>
                <TextEditor file=File::Settings />
            </Tab>
        </Tabs>
    }
    .into_any()
}

#[component]
fn Versions() -> impl IntoView {
    let resource = fetched(|| {
        depend_on(ui().revision);
        api::history()
    });
    let job = Job::new();
    view! {
        <div class="card">
            <Loaded resource let:history>
                <ul class="rows">
                    <For each=move || history.get().versions key=|version| version.id let:version>
                        <VersionRow
                            version
                            present=Signal::derive(move || {
                                history.read().versions.first().map(|newest| newest.id)
                            })
                            job
                        />
                    </For>
                </ul>
            </Loaded>
        </div>
    }
}

#[component]
fn VersionRow(version: Version, present: Signal<Option<u64>>, job: Job) -> impl IntoView {
    let Version {
        id,
        at,
        origin,
        by,
        summary,
        readable,
    } = version;
    let summary = summary
        .iter()
        .map(say)
        .collect::<Vec<_>>()
        .join(t("; ", "；"));
    let origin = match origin {
        Origin::Browser => t("In the browser", "浏览器"),
        Origin::Api => t("Through the API", "API"),
        Origin::Terminal => t("In a terminal", "终端"),
        Origin::Hand => t("Outside the console", "控制台之外"),
    };
    let by = by.map(|name| format!(" · {name}")).unwrap_or_default();
    let title = summary.clone();
    let show_changes = move || job.start(show_changes(id, title.clone()));
    let restore = move || {
        let title = fill(t("Go back to version {}?", "恢复到版本 {}？"), id);
        job.start(Review::new(title, t("Restore", "恢复"), Look::Primary).run(api::restore(id)));
    };
    // While a file is broken or gone, the newest version that can be read is not what the files hold.
    let is_present =
        ui().watch(move |state| present.get() == Some(id) && !(readable && state.broken));
    view! {
        <li class="row tall">
            <div class="tool">
                <span class="label">{summary}</span>
                <Hint text=format!("#{id} · {} · {origin}{by}", clock_time(at)) />
            </div>
            <div class="actions">
                <Show when=move || is_present.get()>
                    <Badge tone=Tone::Info text=t("Present", "当前") />
                </Show>
                <Show when=move || readable && !is_present.get()>
                    <Button label=t("Restore", "恢复") on_click=restore />
                </Show>
                <Button label=t("Changes", "查看差异") on_click=show_changes for_viewers=true />
            </div>
        </li>
    }
    .into_any()
}

async fn show_changes(id: u64, title: String) {
    match api::version_diff(id).send().await {
        Ok(diffs) => drop(
            Prompt::new(title, move || view! { <FileDiffs diffs=diffs.clone() /> })
                .ask()
                .await,
        ),
        Err(failure) => report(&failure),
    }
}
