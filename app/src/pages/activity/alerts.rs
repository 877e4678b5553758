//! `[alerts]`, and a button that tries it.

use model::{AlertFormat, AlertLanguage};

use crate::form::{ChoiceField, Form, NumberField, TextField, field};
use crate::pages::settings_card::SettingsCard;
use crate::prelude::*;
use crate::saving::report;

#[component]
pub fn AlertSettings() -> impl IntoView {
    let form = Form::stored(api::settings);
    let description = t(
        "A message to your chat when a service stays down or recovers, a tool changes, a sign-in is needed or a call awaits approval.",
        "当服务持续不可用或恢复、工具发生变化、需要登录或有调用等待批准时，向群聊发送消息。",
    );
    let job = Job::new();
    let test = move || {
        let request = api::test_alerts(&untrack(|| form.shown()).alerts);
        job.start(async {
            match request.send().await {
                Ok(()) => Toast::new(
                    Tone::Good,
                    t("The webhook took the test.", "测试消息已送达。"),
                )
                .show(),
                Err(failure) => report(&failure),
            }
        });
    };
    let formats = || {
        vec![
            (AlertFormat::Auto, t("By its address", "按地址判断")),
            (AlertFormat::Slack, "Slack"),
            (AlertFormat::Feishu, t("Feishu", "飞书")),
            (AlertFormat::Dingtalk, t("DingTalk", "钉钉")),
        ]
    };
    let actions = move || {
        view! { <Button icon=icons::LuSend label=t("Send a test", "发送测试") disabled=job.running() on_click=test /> }
    };
    view! {
        <SettingsCard form title=t("Alerts", "告警") description actions>
            <TextField
                field=field!(form, "alerts.webhook_url", alerts.webhook_url)
                label=t("Webhook address", "Webhook 地址")
                placeholder="https://hooks.example.com/…"
                hint=t("Leave it empty for no alerts.", "留空则不发送告警。")
            />
            <ChoiceField
                field=field!(form, "alerts.format", alerts.format)
                label=t("Format", "格式")
                options=formats()
            />
            <ChoiceField
                field=field!(form, "alerts.language", alerts.language)
                label=t("Language of messages", "消息语言")
                options=vec![(AlertLanguage::En, "English"), (AlertLanguage::Zh, "中文")]
            />
            <div class="columns">
                <NumberField
                    field=field!(form, "alerts.after_seconds", alerts.after_seconds)
                    label=t("Tell when down for (seconds)", "不可用多久后告警（秒）")
                    placeholder="60"
                />
                <TextField
                    field=field!(form, "alerts.signing_secret", alerts.signing_secret)
                    label=t("Signing secret", "签名密钥")
                    hint=t("Only if a Feishu or DingTalk robot has one.", "仅在飞书或钉钉机器人启用了加签时填写。")
                />
            </div>
        </SettingsCard>
    }
}
