//! Choosing what to import from.

use std::time::Duration;

use base64::Engine;
use model::api::Progress;
use wasm_bindgen_futures::JsFuture;

use super::preview::Reader;
use crate::form::Input;
use crate::prelude::*;

pub fn tab() -> AnyView {
    let (reader, kind) = (Reader::new(), RwSignal::new("text".to_owned()));
    let kinds = vec![
        ("text", t("Paste", "粘贴")),
        ("file", t("File", "文件")),
        ("path", t("Folder", "目录")),
        ("url", t("GitHub or URL", "GitHub 或 URL")),
        ("machine", t("Found on this machine", "本机已有")),
    ];
    let choice =
        segments(t("Source", "来源"), kinds, kind.into(), Callback::new(move |chosen: &str| kind.set(chosen.into())));
    let input = live(move || {
        let kind = kind.get();
        group("stack wide", untrack(|| source(reader, &kind)))
    });
    let description =
        t("Nothing runs, and everything is added disabled.", "导入不会运行任何内容，所有服务都会以禁用状态添加。");
    vec![
        card(t("Import", "导入"), description, vec![], vec![group("fields", vec![choice, input, downloaded(reader)])]),
        reader.view(),
    ]
    .into_any()
}

fn source(reader: Reader, kind: &str) -> Vec<AnyView> {
    let typed = RwSignal::new(String::new());
    let read = |source: Box<dyn Fn() -> Value>| {
        group(
            "actions",
            vec![button_unless(reader.job.running(), Look::Primary, None, t("Preview", "预览"), move || {
                reader.read(source())
            })],
        )
    };
    let field = |key: &'static str, label, input_kind, placeholder: &str, explanation| {
        let input = Input {
            kind: input_kind,
            placeholder: placeholder.into(),
            ..Input::new(label, "", move |text| typed.set(text))
        };
        vec![input.labelled(hint(explanation)), read(Box::new(move || json!({key: typed.get_untracked()})))]
    };
    match kind {
        "text" => {
            let explanation = t(
                "JSON, TOML or YAML from any client, a whole README, or a command line.",
                "任何客户端的 JSON、TOML 或 YAML，整篇 README，或一条命令。",
            );
            field("text", t("Configuration", "配置内容"), "lines", r#"{"mcpServers": {…}}"#, explanation)
        }
        "path" => {
            let explanation = t(
                "On the machine that the console runs on. Folders are searched recursively.",
                "位于控制台所在的机器上，目录会被递归搜索。",
            );
            field("path", t("Folder or file", "目录或文件"), "text", "/home/mai/projects", explanation)
        }
        "url" => {
            let explanation = t(
                "A repository, a folder or file in one, or any direct URL.",
                "仓库、仓库中的目录或文件，或任意直链。",
            );
            field("url", "URL", "text", "https://github.com/owner/repository", explanation)
        }
        "file" => vec![upload(reader)],
        _ => {
            let explanation = t(
                "Looks at the usual configuration files of Claude, Cursor, VS Code, Codex and other clients.",
                "查找 Claude、Cursor、VS Code、Codex 等客户端的常用配置文件。",
            );
            vec![hint(explanation), read(Box::new(|| json!("machine")))]
        }
    }
}

fn upload(reader: Reader) -> AnyView {
    let chosen = move |event| {
        let Some(file) = event_target::<web_sys::HtmlInputElement>(&event).files().and_then(|files| files.get(0))
        else {
            return;
        };
        // As base64 it must still fit into a request.
        if file.size() > f64::from(11 << 20) {
            return Toast::new(Tone::Bad, say(&model::Code::FileTooLarge.with("path", file.name()).with("most", 11)))
                .show();
        }
        spawn_local(async move {
            if let Ok(buffer) = JsFuture::from(file.array_buffer()).await {
                let base64 = base64::prelude::BASE64_STANDARD.encode(js_sys::Uint8Array::new(&buffer).to_vec());
                reader.read(json!({"file": {"name": file.name(), "base64": base64}}));
            }
        });
    };
    view! { <input type="file" aria-label=t("Configuration file", "配置文件") on:change=chosen /> }.into_any()
}

fn downloaded(reader: Reader) -> AnyView {
    live(move || {
        when(reader.job.running().get(), || {
            let tick = every(Duration::from_millis(500));
            let progress = Fetch::<Progress>::new(move || (tick.track(), Request::get("/download")).1);
            let bytes = move || progress.value.read().as_ref().map_or(0, |progress| progress.bytes);
            live(move || when(bytes() > 0, || hint(fill(t("{} kB downloaded", "已下载 {} kB"), bytes() / 1000))))
        })
    })
}
