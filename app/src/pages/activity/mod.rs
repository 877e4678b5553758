//! Activity: the record of calls and events, and what each service costs.

mod alerts;
mod costs;
mod entries;
mod rows;

use self::alerts::AlertSettings;
use self::costs::CostList;
pub use self::entries::Entries;
use super::settings_card::SettingsCard;
use crate::form::{Form, NumberField, SwitchField, field};
use crate::prelude::*;

#[component]
pub fn ActivityPage() -> impl IntoView {
    let title = t("Activity", "活动");
    let description = t(
        "What agents called, and what happened to services and sign-ins.",
        "智能体的调用，以及服务和登录的变化。",
    );
    view! {
        <PageHeader title description />
        <Tabs label=title page="/activity">
            <Tab slot label=t("Calls", "调用")>
                <Entries />
            </Tab>
            <Tab slot name="events" label=t("Events", "事件")>
                <Entries events=true />
            </Tab>
            <Tab slot name="costs" label=t("Costs", "开销")>
                <CostList />
            </Tab>
            <Tab slot name="alerts" label=t("Alerts", "告警")>
                <AlertSettings />
            </Tab>
            <Tab slot name="settings" label=t("Settings", "设置")>
                <RecordSettings />
            </Tab>
        </Tabs>
    }
    .into_any()
}

#[component]
fn RecordSettings() -> impl IntoView {
    let form = Form::stored(api::settings);
    let description = t(
        "The oldest entries are deleted when either limit is reached.",
        "达到任一上限时，最早的记录会被删除。",
    );
    view! {
        <SettingsCard form title=t("The record", "记录") description>
            <div class="columns">
                <NumberField
                    field=field!(form, "activity.keep_days", activity.keep_days)
                    label=t("Days to keep", "保留天数")
                    placeholder="30"
                />
                <NumberField
                    field=field!(form, "activity.max_megabytes", activity.max_megabytes)
                    label=t("Largest size (MB)", "大小上限（MB）")
                    placeholder="100"
                />
            </div>
            <SwitchField
                field=field!(form, "activity.record_payloads", activity.record_payloads)
                label=t("Record arguments and results", "记录参数和结果")
                hint=t(
                    "Their first 2 kB, in memory only. They may hold private data.",
                    "只在内存中保留前 2 kB，其中可能含有隐私数据。",
                )
            />
            <SwitchField
                field=field!(form, "activity.paused", activity.paused)
                label=t("Pause the recording of calls", "暂停记录调用")
            />
        </SettingsCard>
    }
}
