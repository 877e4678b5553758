//! The fields that limit a service's calls, and the service itself.

use indexmap::IndexMap;
use model::Presets;
use model::forms::ServiceForm;
use serde_json::Value;

use crate::form::{FieldNotes, Form, ListField, NumberField, SwitchField, TableField, field};
use crate::prelude::*;

#[component]
pub fn CallLimits(form: Form<ServiceForm>) -> impl IntoView {
    let presets = field!(form, "settings.arguments", settings.plain.arguments);
    view! {
        <TableField
            field=presets.edited_as(preset_rows, presets_of)
            label=t("Preset arguments", "预设参数")
            noun=t("Preset", "预设")
            hint=t(
                "Name it as tool/argument, such as create_issue/repo. Agents cannot see or change it. A value that is JSON counts as JSON.",
                "名称写成“工具/参数”，例如 create_issue/repo。智能体看不到也无法修改它。符合 JSON 的值按 JSON 处理。",
            )
        />
        <NumberField
            field=field!(form, "settings.max_result_chars", settings.plain.max_result_chars)
            label=t("Longest result (characters)", "结果长度上限（字符）")
            hint=t("The agent can page through the rest.", "超出的部分，智能体可以分页读取。")
        />
    }
}

#[component]
pub fn SandboxFields(form: Form<ServiceForm>) -> impl IntoView {
    let field = field!(form, "settings.sandbox", settings.plain.sandbox);
    let is_on = field.is_on();
    let sandbox = field.edited_as(|sandbox| sandbox.clone().unwrap_or_default(), Some);
    let label = t("Run in a sandbox", "在沙箱中运行");
    view! {
        <div class="field" data-field="settings.sandbox">
            <SwitchRow
                label
                hint=t(
                    "It can then use only the system's programs and the folders below. This needs Linux 6.12 or later.",
                    "开启后，它只能使用系统程序和下面列出的文件夹。需要 Linux 6.12 或更高版本。",
                )
                value=is_on
            />
            <FieldNotes place=field.place label />
        </div>
        <Show when=move || is_on.value.get()>
            <ListField
                field=sandbox.part(|| "read".into(), |own| own.read.clone(), |own, read| own.read = read)
                label=t("It may read", "可读取")
                noun=t("Readable folder", "可读文件夹")
            />
            <ListField
                field=sandbox.part(|| "write".into(), |own| own.write.clone(), |own, write| own.write = write)
                label=t("It may read and write", "可读写")
                noun=t("Writable folder", "可写文件夹")
            />
            <SwitchField
                field=sandbox.part(|| "network".into(), |own| own.network, |own, on| own.network = on)
                label=t("It may use the network", "可使用网络")
            />
        </Show>
    }
}

fn preset_rows(presets: &Presets) -> IndexMap<String, String> {
    let mut rows = IndexMap::new();
    for (tool, arguments) in presets {
        for (name, value) in arguments {
            let name = if tool.is_empty() {
                name.clone()
            } else {
                format!("{tool}/{name}")
            };
            let plain = value.as_str().filter(|text| json_in(text).is_none());
            rows.insert(name, plain.map_or_else(|| value.to_string(), str::to_owned));
        }
    }
    rows
}

fn presets_of(rows: IndexMap<String, String>) -> Presets {
    let mut presets = Presets::new();
    for (name, text) in rows {
        let (tool, argument) = name.rsplit_once('/').unwrap_or(("", &name));
        let value = json_in(&text).unwrap_or(text.into());
        presets
            .entry(tool.to_owned())
            .or_default()
            .insert(argument.to_owned(), value);
    }
    presets
}

/// A number counts only if it would be shown again as it was typed, so `1.50` stays text. The same goes for quotes.
fn json_in(text: &str) -> Option<Value> {
    let is_meant = |value: &Value| match value {
        Value::Null => false,
        Value::Number(number) => number.to_string() == text,
        Value::String(inner) => json_in(inner).is_some(),
        _ => true,
    };
    serde_json::from_str(text).ok().filter(is_meant)
}
