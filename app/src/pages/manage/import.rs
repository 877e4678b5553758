//! Choosing what to import from.

use std::time::Duration;

use base64::Engine;
use model::Code;
use model::api::Source;
use wasm_bindgen_futures::JsFuture;

use super::preview::{ImportPreview, Reader};
use crate::prelude::*;
use crate::tasks::every;

/// As base64 it must still fit into a request.
const MOST_UPLOAD_MIB: u32 = 11;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Text,
    File,
    Path,
    Url,
    Machine,
}

#[component]
pub fn ImportTab() -> impl IntoView {
    let reader = Reader::new();
    let kind = RwSignal::new(Kind::Text);
    let kinds = vec![
        (Kind::Text, t("Paste", "粘贴")),
        (Kind::File, t("File", "文件")),
        (Kind::Path, t("Folder", "目录")),
        (Kind::Url, t("GitHub or URL", "GitHub 或 URL")),
        (Kind::Machine, t("Found on this machine", "本机已有")),
    ];
    // Made here, so that a look at another source loses nothing.
    let [text, path, url] = [(); 3].map(|()| RwSignal::new(String::new()));
    let source = move |kind| {
        match kind {
        Kind::Text => view! {
            <SourceForm reader source=move || Source::Text(text.get_untracked())>
                <SourceInput
                    kind=TextKind::Lines
                    label=t("Configuration", "配置内容")
                    placeholder=r#"{"mcpServers": {…}}"#
                    hint=t(
                        "JSON, TOML or YAML from any client, a whole README, or a command line.",
                        "任何客户端的 JSON、TOML 或 YAML，整篇 README，或一条命令。",
                    )
                    value=text
                />
            </SourceForm>
        }.into_any(),
        Kind::File => view! { <Upload reader /> }.into_any(),
        Kind::Path => view! {
            <SourceForm reader source=move || Source::Path(path.get_untracked())>
                <SourceInput
                    label=t("Folder or file", "目录或文件")
                    placeholder="/home/mai/projects"
                    hint=t(
                        "On the machine that the console runs on. Folders are searched recursively.",
                        "位于控制台所在的机器上，目录会被递归搜索。",
                    )
                    value=path
                />
            </SourceForm>
        }.into_any(),
        Kind::Url => view! {
            <SourceForm reader source=move || Source::Url(url.get_untracked())>
                <SourceInput
                    label="URL"
                    placeholder="https://github.com/owner/repository"
                    hint=t(
                        "A repository, a folder or file in one, or any direct URL.",
                        "仓库、仓库中的目录或文件，或任意直链。",
                    )
                    value=url
                />
            </SourceForm>
        }.into_any(),
        Kind::Machine => view! {
            <SourceForm reader source=|| Source::Machine>
                <Hint text=t(
                    "Looks at the usual configuration files of Claude, Cursor, VS Code, Codex and other clients.",
                    "查找 Claude、Cursor、VS Code、Codex 等客户端的常用配置文件。",
                ) />
            </SourceForm>
        }.into_any(),
    }
    };
    let description = t(
        "Nothing runs, and everything is added disabled.",
        "导入不会运行任何内容，所有服务都会以禁用状态添加。",
    );
    let is_reading = reader.job.running();
    view! {
        <Card title=t("Import", "导入") description>
            <div class="fields">
                <Segments<Kind> label=t("Source", "来源") options=kinds value=kind />
                <For each=move || [kind.get()] key=|kind| *kind children=source />
                <Show when=move || is_reading.get()>
                    <Downloaded />
                </Show>
            </div>
        </Card>
        <ImportPreview reader />
    }
    .into_any()
}

#[component]
fn SourceForm(
    reader: Reader,
    #[prop(into)] source: Callback<(), Source>,
    children: Children,
) -> impl IntoView {
    view! {
        <Submittable class="stack wide" on_submit=move || reader.read(&source.run(()))>
            {children()}
            <div class="actions">
                <Button
                    look=Look::Primary
                    label=t("Preview", "预览")
                    disabled=reader.job.running()
                />
            </div>
        </Submittable>
    }
}

#[component]
fn SourceInput(
    #[prop(optional)] kind: TextKind,
    label: &'static str,
    placeholder: &'static str,
    hint: &'static str,
    value: RwSignal<String>,
) -> impl IntoView {
    view! {
        <Labelled label hint>
            <TextInput kind label placeholder value />
        </Labelled>
    }
}

#[component]
fn Upload(reader: Reader) -> impl IntoView {
    let job = Job::new();
    let chosen = move |event| {
        let Some(file) = event_target::<web_sys::HtmlInputElement>(&event)
            .files()
            .and_then(|files| files.get(0))
        else {
            return;
        };
        if file.size() > f64::from(MOST_UPLOAD_MIB << 20) {
            let reason = Code::FileTooLarge
                .with("path", file.name())
                .with("most", MOST_UPLOAD_MIB);
            return Toast::new(Tone::Bad, say(&reason)).show();
        }
        job.restart(async move {
            if let Ok(buffer) = JsFuture::from(file.array_buffer()).await {
                let base64 = base64::prelude::BASE64_STANDARD
                    .encode(js_sys::Uint8Array::new(&buffer).to_vec());
                reader.read(&Source::File {
                    name: file.name(),
                    base64,
                });
            }
        });
    };
    view! { <input type="file" aria-label=t("Configuration file", "配置文件") on:change=chosen /> }
}

#[component]
fn Downloaded() -> impl IntoView {
    let tick = every(Duration::from_millis(500));
    let progress = latest(fetched(move || {
        tick.track();
        api::download_progress()
    }));
    move || {
        let bytes = progress
            .get()
            .map(|progress| progress.bytes)
            .filter(|bytes| *bytes > 0)?;
        Some(view! { <Hint text=fill(t("{} kB downloaded", "已下载 {} kB"), bytes / 1000) /> })
    }
}
