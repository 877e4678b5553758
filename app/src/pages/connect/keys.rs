//! Client keys.

use model::api::KeyRow;

use super::{DialogButtons, FreshKey, plain_name_hint};
use crate::form::{FieldNotes, Form, FormOutcome, SwitchField, TextField, field};
use crate::prelude::*;
use crate::saving::Review;

#[component]
pub(super) fn Keys(
    resource: Fetched<Vec<KeyRow>>,
    group_names: Memo<Vec<String>>,
    fresh_key: Memo<Option<FreshKey>>,
    on_created: Callback<FreshKey>,
) -> impl IntoView {
    let is_creating = RwSignal::new(false);
    let revoking = Job::new();
    let actions = move || {
        view! {
            <Button
                icon=icons::LuPlus
                label=t("Create key", "创建密钥")
                on_click=move || is_creating.set(true)
            />
        }
    };
    let shown_once = move || {
        let advice = t(
            "Copy the key now. Only its hash is stored, so it cannot be shown again.",
            "请立即复制密钥。这里只保存它的哈希，之后无法再次显示。",
        );
        let text = fresh_key.get()?.secret;
        Some(view! {
            <div class="fields">
                <Notice tone=Tone::Good text=advice />
                <Copyable text />
            </div>
        })
    };
    view! {
        <Card
            title=t("Client keys", "客户端密钥")
            description=t(
                "A key opens the endpoint and nothing else.",
                "密钥只能访问端点，不能用于管理。",
            )
            actions
        >
            {shown_once}
            <Loaded resource let:keys>
                <Show
                    when=move || !keys.read().is_empty()
                    fallback=|| {
                        view! {
                            <Empty
                                icon=icons::LuKeyRound
                                text=t("No client keys yet.", "还没有客户端密钥。")
                            />
                        }
                    }
                >
                    <ul class="rows">
                        <For
                            each=move || keys.get()
                            key=|key| (
                                key.name.clone(),
                                key.groups.clone(),
                                key.metrics,
                                key.maibot,
                            )
                            let:row
                        >
                            <KeyItem row revoking />
                        </For>
                    </ul>
                </Show>
            </Loaded>
        </Card>
        <Show when=move || is_creating.get()>
            <KeyDialog group_names on_created on_close=move || is_creating.set(false) />
        </Show>
    }
    .into_any()
}

#[component]
fn KeyItem(row: KeyRow, revoking: Job) -> impl IntoView {
    let reach = match row.groups.as_deref() {
        None => t("All services", "全部服务").to_owned(),
        Some([]) => t("No services", "无可用服务").to_owned(),
        Some(groups) => fill(t("Groups: {}", "分组：{}"), groups.join(", ")),
    };
    let name = row.name.clone();
    let revoke = move || {
        let review = Review::new(
            fill(t("Revoke “{}”?", "撤销“{}”？"), &name),
            t("Revoke", "撤销"),
            Look::Danger,
        );
        revoking.start(review.run(api::revoke_key(&name)));
    };
    view! {
        <li class="row">
            <span class="name">{row.name.clone()}</span>
            <Hint text=reach />
            {row.maibot.then(|| view! { <Badge tone=Tone::Info text="MaiBot" /> })}
            {row.metrics.then(|| view! { <Badge tone=Tone::Info text="/metrics" /> })}
            <Link
                look=Look::Quiet
                label=t("Its tools", "可用工具")
                to=crate::links::with_query("/tools", "key", &row.name)
            />
            <Button
                look=Look::Icon
                icon=icons::LuTrash2
                label=fill(t("Revoke {}", "撤销 {}"), &row.name)
                on_click=revoke
            />
        </li>
    }
}

#[component]
fn KeyDialog(
    group_names: Memo<Vec<String>>,
    on_created: Callback<FreshKey>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let form = Form::new(KeyRow::default());
    let create = move || {
        let mut wanted = untrack(|| form.shown());
        wanted.name = wanted.name.trim().to_owned();
        form.status.submit(async move {
            let created = api::create_key(&wanted).send().await?;
            on_created.run(FreshKey {
                secret: created.key,
                row: KeyRow {
                    fingerprint: created.fingerprint,
                    ..wanted
                },
            });
            crate::poll::after_change().await;
            on_close.run(());
            Ok(())
        });
    };
    // A key that is made while its dialog closes could never be shown.
    let close = move || {
        if !form.status.job.running().get_untracked() {
            on_close.run(());
        }
    };
    let groups = field!(form, "groups", groups);
    let is_limited = groups
        .binding
        .part(Option::is_some, |groups, on| *groups = on.then(Vec::new));
    let chosen = groups
        .edited_as(|groups| groups.clone().unwrap_or_default(), Some)
        .binding;
    let actions = move || view! { <DialogButtons label=t("Create", "创建") job=form.status.job on_close=close.into() /> };
    view! {
        <Dialog title=t("Create key", "创建密钥") on_close=close on_submit=create actions>
            <div class="stack wide">
                <TextField
                    field=field!(form, "name", name)
                    label=t("Name", "名称")
                    hint=plain_name_hint()
                />
                <Show when=move || is_limited.value.get() || !group_names.read().is_empty()>
                    <SwitchRow label=t("Limit to groups", "限定分组") value=is_limited />
                </Show>
                <Show when=move || is_limited.value.get()>
                    <Checklist label=t("Groups", "分组") options=group_names value=chosen />
                    <FieldNotes place=groups.place label=t("Groups", "分组") />
                </Show>
                <SwitchField
                    field=field!(form, "maibot", maibot)
                    label=t("For MaiBot", "供麦麦使用")
                    hint=t(
                        "A tool that is named like one of MaiBot's own gets a prefix, so that MaiBot does not skip it.",
                        "与麦麦内置工具同名的工具会加上前缀，以免被麦麦跳过。",
                    )
                />
                <SwitchField
                    field=field!(form, "metrics", metrics)
                    label=t("May read /metrics", "可读取 /metrics")
                />
                <FormOutcome status=form.status />
            </div>
        </Dialog>
    }
}
