//! The rules of a key or a group.

use model::Rules;

use crate::form::{AllowedTools, Field, ListField, NumberField, SwitchField};
use crate::prelude::*;

macro_rules! rule {
    ($rules:expr, $name:ident) => {
        $rules.part(
            || stringify!($name).to_owned(),
            |rules: &Rules| Clone::clone(&rules.$name),
            |rules, value| rules.$name = value,
        )
    };
}

/// Its children are further fields, among those that are folded away.
#[component]
pub fn RuleFields(
    rules: Field<Rules>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let hint = t(
        "Write service/tool. A * stands for anything, as in github/* or */delete_*.",
        "写成“服务/工具”。* 表示任意内容，例如 github/* 或 */delete_*。",
    );
    view! {
        <SwitchField
            field=rule!(rules, read_only)
            label=t("Read-only", "只读")
            hint=t("Only tools that say they only read.", "只提供声明为只读的工具。")
        />
        <SwitchField
            field=rule!(rules, ask_destructive)
            label=t("Ask before destructive tools", "调用破坏性工具前先询问")
            hint=t(
                "Such a call waits until an admin allows it here. A tool that does not say counts as destructive.",
                "此类调用会等待管理员在控制台中批准。未作声明的工具视为具有破坏性。",
            )
        />
        <Folded summary=t("More rules", "更多规则")>
            <AllowedTools field=rule!(rules, allow_tools) hint />
            <ListField
                field=rule!(rules, deny_tools)
                label=t("Denied tools", "禁止的工具")
                noun=t("Denied tool", "禁止的工具")
                hint
            />
            <ListField
                field=rule!(rules, ask_tools)
                label=t("Tools that ask first", "需先询问的工具")
                noun=t("Tool that asks", "需询问的工具")
                hint
            />
            <div class="columns">
                <NumberField field=rule!(rules, calls_per_minute) label=t("Calls per minute", "每分钟调用次数") />
                <NumberField
                    field=rule!(rules, max_result_chars)
                    label=t("Longest result (characters)", "结果长度上限（字符）")
                />
            </div>
            {children.map(|more| more())}
        </Folded>
    }
}

#[component]
pub fn RuleBadges(rules: Rules) -> impl IntoView {
    let asks = rules.ask_destructive || !rules.ask_tools.is_empty();
    let has_more = rules.allow_tools.is_some()
        || !rules.deny_tools.is_empty()
        || rules.calls_per_minute.or(rules.max_result_chars).is_some();
    let badges = [
        (rules.read_only, t("read-only", "只读")),
        (asks, t("asks first", "需批准")),
        (has_more, t("has limits", "有限制")),
    ];
    let shown = badges.into_iter().filter(|(applies, _)| *applies);
    shown
        .map(|(_, text)| view! { <Badge tone=Tone::Info text /> })
        .collect_view()
}
