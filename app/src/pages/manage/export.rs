//! Services in another client's format.

use model::api::{Export, ExportRequest, Format, ServiceRow, ServiceState};

use crate::links::encode;
use crate::prelude::*;

#[component]
pub fn ExportTab() -> impl IntoView {
    let names = ui().service_names();
    let nothing = || {
        view! {
            <div class="card">
                <Empty
                    icon=icons::LuPlug
                    text=t("No MCP services yet.", "尚未添加 MCP 服务。")
                />
            </div>
        }
    };
    view! {
        <Show when=move || !names.read().is_empty() fallback=nothing>
            <Exporter names />
        </Show>
    }
}

#[component]
fn Exporter(names: Memo<Vec<String>>) -> impl IntoView {
    let format = RwSignal::new(Format::Claude);
    let secrets = RwSignal::new(false);
    // So that the choice follows services that come and go. Most clients would run a disabled one.
    let disabled = ui().watch(|state| {
        let is_off = |row: &ServiceRow| row.state == ServiceState::Disabled;
        let has_namesake_on = |row: &ServiceRow| {
            state
                .services
                .iter()
                .any(|other| other.name == row.name && !is_off(other))
        };
        let off = state
            .services
            .iter()
            .filter(|row| is_off(row) && !has_namesake_on(row));
        off.map(|row| row.name.trim().to_owned())
            .collect::<Vec<_>>()
    });
    let left_out = RwSignal::new(disabled.get_untracked());
    let all_but = move |others: &[String]| {
        names
            .get()
            .into_iter()
            .filter(|name| !others.contains(name))
            .collect::<Vec<_>>()
    };
    let chosen = Binding::new(
        move || all_but(&left_out.read()),
        move |chosen| left_out.set(untrack(|| all_but(&chosen))),
    );

    let wanted = Memo::new(move |_| ExportRequest {
        services: Some(chosen.value.get()),
        format: format.get(),
        secrets: secrets.get(),
    });
    let resource = fetched(move || {
        depend_on(ui().revision);
        let asked = wanted.get();
        api::export(&asked).and_then(move |export| Ok((asked.clone(), export)))
    });
    // Never the text of other choices, which may hold secrets.
    let export = Memo::new(move |_| {
        resource
            .get()?
            .ok()
            .filter(|(asked, _)| *asked == *wanted.read())
            .map(|(_, export)| export)
    });
    let failure = Signal::derive(move || resource.get()?.err());

    let formats = Format::ALL
        .iter()
        .map(|&format| (format, format.client()))
        .collect();
    view! {
        <Card title=t("Export", "导出")>
            <div class="fields">
                <Segments<Format> label=t("Format", "格式") options=formats value=format />
                <Checklist label=t("Services", "服务") options=names value=chosen />
                <SwitchRow
                    label=t("Include secrets", "包含密钥")
                    hint=t(
                        "Otherwise each is written as ${NAME}.",
                        "否则密钥会写成 ${NAME}。",
                    )
                    value=secrets
                />
            </div>
            <WhenLoaded is_loaded=Signal::derive(move || export.read().is_some()) failure>
                {move || export.get().map(|export| view! { <ExportedText export /> })}
            </WhenLoaded>
        </Card>
    }
}

#[component]
fn ExportedText(export: Export) -> impl IntoView {
    let warnings = export
        .warnings
        .iter()
        .map(say)
        .collect::<Vec<_>>()
        .join("\n");
    let to_set: Vec<_> = export
        .variables
        .iter()
        .map(|one| say(&one.advice()))
        .collect();
    let data = format!("data:application/octet-stream,{}", encode(&export.text));
    view! {
        <div class="fields">
            {(!warnings.is_empty()).then(|| view! { <Notice tone=Tone::Warning text=warnings /> })}
            {(!to_set.is_empty()).then(|| view! { <Notice tone=Tone::Info text=to_set.join("\n") /> })}
            <div class="actions">
                <Download file_name=export.file_name data />
            </div> <Copyable text=export.text />
        </div>
    }
}
