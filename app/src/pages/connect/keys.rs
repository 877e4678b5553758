//! Client keys.

use model::Code;
use model::api::{KeyRow, OauthState};
use model::draft::MergePatch;

use super::rules::{RuleBadges, RuleFields};
use super::{FreshKey, plain_name_hint};
use crate::form::{FieldNotes, Form, FormFields, FormOutcome, SwitchField, TextField, field};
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
    let editing = RwSignal::new(None::<(String, String)>);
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
                            key=|key| serde_json::to_string(key).unwrap_or_default()
                            let:row
                        >
                            <KeyItem row editing revoking />
                        </For>
                    </ul>
                </Show>
            </Loaded>
        </Card>
        <Show when=move || is_creating.get()>
            <KeyDialog group_names on_created on_close=move || is_creating.set(false) />
        </Show>
        <For each=move || editing.get() key=Clone::clone let((name, fingerprint))>
            <StoredKeyDialog name fingerprint group_names on_close=move || editing.set(None) />
        </For>
    }
    .into_any()
}

/// `editing` is the name and the fingerprint of the key whose dialog is open.
#[component]
fn KeyItem(
    row: KeyRow,
    editing: RwSignal<Option<(String, String)>>,
    revoking: Job,
) -> impl IntoView {
    let reach = match row.groups.as_deref() {
        None => t("All services", "全部服务").to_owned(),
        Some([]) => t("No services", "无可用服务").to_owned(),
        Some(groups) => fill(t("Groups: {}", "分组：{}"), groups.join(", ")),
    };
    let expiry = row.expires.as_deref().map(|time| {
        let at = model::parse_expiry(time).unwrap_or(0);
        let text = fill(t("until {}", "有效期至 {}"), time);
        let has_passed = Memo::new(move |_| at < ui().now.get());
        move || {
            if has_passed.get() {
                view! { <Badge tone=Tone::Bad text=t("expired", "已过期") /> }.into_any()
            } else {
                view! { <Badge text=text.clone() /> }.into_any()
            }
        }
    });
    let oauth = match row.oauth {
        OauthState::None => None,
        OauthState::Granted => Some((Tone::Info, "OAuth")),
        OauthState::Ended => Some((Tone::Warning, t("OAuth, signed out", "OAuth，已退出"))),
    };
    let identity = (row.name.clone(), row.fingerprint.clone());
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
            {oauth.map(|(tone, text)| view! { <Badge tone text /> })}
            <RuleBadges rules=row.rules.clone() />
            {expiry}
            <Link
                look=Look::Quiet
                label=t("Its tools", "可用工具")
                to=crate::links::with_query("/tools", "key", &row.name)
            />
            <Button
                look=Look::Icon
                icon=icons::LuPencil
                label=fill(t("Edit key {}", "编辑密钥 {}"), &row.name)
                on_click=move || editing.set(Some(identity.clone()))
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
    let actions = move || view! { <DialogButtons label=t("Create", "创建") job=form.status.job on_close=close.into() /> };
    view! {
        <Dialog title=t("Create key", "创建密钥") on_close=close on_submit=create actions>
            <div class="stack wide">
                <TextField
                    field=field!(form, "name", name)
                    label=t("Name", "名称")
                    hint=plain_name_hint()
                />
                <KeyFields form group_names />
                <FormOutcome status=form.status />
            </div>
        </Dialog>
    }
}

#[component]
fn StoredKeyDialog(
    name: String,
    fingerprint: String,
    group_names: Memo<Vec<String>>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let own_name = name.clone();
    let form = Form::stored_at(move || {
        let (name, fingerprint) = (own_name.clone(), fingerprint.clone());
        Ok(api::keys().and_then(move |keys| {
            let mut keys = keys.into_iter();
            let own = keys.find(|key| key.name == name && key.fingerprint == fingerprint);
            own.ok_or_else(|| Failure::new(404, Code::NoSuchKey.with("name", &name)))
        }))
    });
    let save = move || {
        let request = |stored: &KeyRow, shown: &KeyRow| {
            Ok(api::patch_key(
                &stored.name,
                &MergePatch::between(stored, shown),
            ))
        };
        form.save(request, move || on_close.run(()));
    };
    let actions =
        move || view! { <DialogButtons label=t("Save", "保存") job=form.status.job on_close /> };
    view! {
        <Dialog title=name on_close on_submit=save actions>
            <div class="stack wide">
                <FormFields status=form.status>
                    <KeyFields form group_names />
                </FormFields>
                <FormOutcome status=form.status />
            </div>
        </Dialog>
    }
}

#[component]
pub(super) fn KeyFields(form: Form<KeyRow>, group_names: Memo<Vec<String>>) -> impl IntoView {
    let groups = field!(form, "groups", groups);
    let is_limited = groups.is_on();
    let chosen = groups
        .edited_as(|groups| groups.clone().unwrap_or_default(), Some)
        .binding;
    view! {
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
        <RuleFields rules=field!(form, "", rules)>
            <TextField
                field=field!(form, "expires", expires).or_empty()
                label=t("Expires", "过期时间")
                placeholder="2030-01-31"
                hint=t(
                    "A date (at its start, in UTC), or a time such as 2030-01-31T18:00:00+08:00.",
                    "日期（当天 UTC 零点），或形如 2030-01-31T18:00:00+08:00 的时间。",
                )
            />
        </RuleFields>
    }
}
