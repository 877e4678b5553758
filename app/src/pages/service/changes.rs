//! Tools that are new or changed, with their diffs.

use model::api::ToolChange;

use crate::prelude::*;
use crate::saving::report;

#[component]
pub fn ChangedTools(address: Memo<Address>) -> impl IntoView {
    let row = ui().row(move || address.get());
    let count = Memo::new(move |_| row.read().changed_tools);
    let resource = fetched(move || {
        depend_on(count);
        api::tool_changes(&address.read())
    });
    let latest = latest(resource);
    let changes = Memo::new(move |_| latest.get().unwrap_or_default());

    let job = Job::new();
    let approve = move |fingerprints: Vec<String>| {
        job.start(async move {
            let _ = api::approve_tool_changes(&address.get_untracked(), fingerprints)
                .send()
                .await
                .inspect_err(report);
            resource.refetch();
            crate::poll::after_change().await;
        });
    };
    let approve_all = move || {
        approve(
            changes
                .get_untracked()
                .into_iter()
                .map(|change| change.fingerprint)
                .collect(),
        )
    };
    let actions = move || view! { <Button look=Look::Primary label=t("Approve all", "全部批准") on_click=approve_all /> };
    let change = move |ToolChange {
                           name,
                           added,
                           diff,
                           fingerprint,
                       }| {
        view! {
            <div class="fields">
                <div class="ends">
                    <div class="title">
                        <span class="mono">{name}</span>
                        <Badge
                            tone=Tone::Warning
                            text=if added { t("New", "新增") } else { t("Changed", "已变更") }
                        />
                    </div>
                    <Button
                        label=t("Approve", "批准")
                        on_click=move || approve(vec![fingerprint.clone()])
                    />
                </div>
                <Diff unified=diff />
            </div>
        }
    };
    let description = if ui().state.read_untracked().shared_with_maibot {
        t(
            "MaiBot connects to the service itself, so it can call these tools already.",
            "麦麦会自行连接该服务，因此已经可以调用这些工具。",
        )
    } else {
        t(
            "Agents act on what a definition says, so read it first.",
            "智能体会按照定义行事，请先阅读。",
        )
    };
    view! {
        <Show when=move || !changes.read().is_empty()>
            <Card title=t("Changed tools", "变更的工具") description actions>
                <div class="rows">
                    <For
                        each=move || changes.get()
                        key=|change| change.fingerprint.clone()
                        children=change
                    />
                </div>
            </Card>
        </Show>
    }
    .into_any()
}
