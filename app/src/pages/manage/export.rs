use model::api::{Export, Format};

use crate::form::switch_row;
use crate::prelude::*;

pub fn tab() -> AnyView {
    let names = service_names();
    if names.is_empty() {
        return group("card", vec![empty(icons::LuPlug, t("No MCP services yet.", "尚未添加 MCP 服务。"), nothing())]);
    }
    let (chosen, format, secrets) =
        (RwSignal::new(names.clone()), RwSignal::new(Format::Claude.word().to_owned()), RwSignal::new(false));
    let export = Fetch::<Export>::new(move || {
        Request::post("/export", &json!({"services": chosen.get(), "format": format.get(), "secrets": secrets.get()}))
    });
    let formats = Format::ALL.iter().map(|format| (format.word(), format.client())).collect();
    let label = t("Include secrets", "包含密钥");
    let options = vec![
        segments(t("Format", "格式"), formats, format.into(), Callback::new(move |word: &str| format.set(word.into()))),
        checklist(t("Services", "服务"), names, chosen),
        switch_row(
            label,
            t("Otherwise each is written as ${NAME}.", "否则密钥会写成 ${NAME}。"),
            switch(label.into(), secrets.into(), move |on| secrets.set(on)),
        ),
    ];
    let result = export.view(|export| {
        let warnings: Vec<_> = export.warnings.iter().map(say).collect();
        let data = format!("data:application/octet-stream,{}", encode(&export.text));
        let download = view! { <a class="button" download=export.file_name.clone() href=data>{icon(icons::LuDownload)}{fill(t("Download {}", "下载 {}"), &export.file_name)}</a> };
        let warnings = when(!warnings.is_empty(), || notice(Tone::Warning, warnings.join("\n"), nothing()));
        group("fields", vec![warnings, group("actions", vec![download.into_any()]), copyable(export.text.clone())])
    });
    card(t("Export", "导出"), "", vec![], vec![group("fields", options), result])
}
