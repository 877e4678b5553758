//! The stored secrets: their names, and setting or deleting a value.

use model::api::{NewSecret, SecretRow};
use model::draft::FormValue;
use model::{Code, File, Problem};
use serde::{Deserialize, Serialize};

use crate::form::{FieldNotes, Form, FormOutcome, TextField, field};
use crate::prelude::*;
use crate::saving::report;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct SecretForm {
    name: String,
    /// Empty means all keys.
    key: String,
    value: String,
}

impl FormValue for SecretForm {}

#[component]
pub fn Secrets() -> impl IntoView {
    let changed = Trigger::new();
    let resource = fetched(move || {
        changed.track();
        depend_on(ui().revision);
        api::secrets()
    });
    let setting = RwSignal::new(None::<SecretRow>);
    let actions = move || {
        let add = move || setting.set(Some(SecretRow::default()));
        view! { <Button icon=icons::LuPlus label=t("Add secret", "添加机密") on_click=add /> }
    };
    let description = t(
        "Write ${secret:NAME} in a service's field. A value is never shown again. A key that has its own gets its own instance.",
        "在服务的字段中写 ${secret:名称} 即可引用。值保存后不再显示。拥有专属值的密钥会使用独立的实例。",
    );
    let identity = |secret: &SecretRow| (secret.name.clone(), secret.key.clone());
    let close = move || {
        setting.set(None);
        changed.notify();
    };
    view! {
        <Card title=t("Secrets", "机密") description actions>
            <Loaded resource let:secrets>
                <ul class="rows">
                    <For each=move || secrets.get() key=identity let:secret>
                        <SecretItem secret setting changed />
                    </For>
                </ul>
                <Show when=move || secrets.read().is_empty()>
                    <Empty icon=icons::LuKeyRound text=t("No secrets yet.", "还没有机密。") />
                </Show>
            </Loaded>
        </Card>
        <For each=move || setting.get() key=identity let:secret>
            <SecretDialog secret on_close=close />
        </For>
    }
    .into_any()
}

#[component]
fn SecretItem(
    secret: SecretRow,
    setting: RwSignal<Option<SecretRow>>,
    changed: Trigger,
) -> impl IntoView {
    let owner = secret.key.clone().unwrap_or_else(|| all_keys().to_owned());
    let title = format!("{} ({owner})", secret.name);
    let own = StoredValue::new(secret.clone());
    let question = fill(t("Delete {}?", "删除 {}？"), &title);
    let job = Job::new();
    let delete = move || {
        let text = t("This cannot be undone.", "此操作无法撤销。");
        let prompt = Prompt::new(question.clone(), move || view! { <Hint text /> });
        job.start(async move {
            if prompt
                .confirm(t("Delete", "删除"), Look::Danger)
                .ask()
                .await
            {
                let _ = api::remove_secret(&own.get_value())
                    .send()
                    .await
                    .inspect_err(report);
                changed.notify();
            }
        });
    };
    view! {
        <li class="row">
            <span class="name mono">{secret.name}</span>
            <Hint text=owner />
            <Button
                look=Look::Icon
                icon=icons::LuPencil
                label=fill(t("Replace {}", "替换 {}"), &title)
                on_click=move || setting.set(Some(own.get_value()))
            />
            <Button
                look=Look::Icon
                icon=icons::LuTrash2
                label=fill(t("Delete {}", "删除 {}"), &title)
                on_click=delete
            />
        </li>
    }
}

#[component]
fn SecretDialog(secret: SecretRow, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let form = Form::new(SecretForm {
        name: secret.name,
        key: secret.key.unwrap_or_default(),
        value: String::new(),
    });
    let keys = latest(fetched(api::keys));
    let options = Signal::derive(move || {
        let names = keys.get().into_iter().flatten().map(|key| key.name);
        all_or_one_of(all_keys(), names.collect::<Vec<_>>())
    });
    let save = move || {
        let SecretForm { name, key, value } = untrack(|| form.shown());
        let key = Some(key).filter(|key| !key.is_empty());
        form.status.submit(async move {
            if name.trim().is_empty() {
                let unnamed = Problem::new(File::Config, "name", Code::SecretNameInvalid);
                return Err(Failure::new(422, Code::Invalid).with(vec![unnamed]));
            }
            api::set_secret(name.trim(), &NewSecret { key, value })
                .send()
                .await?;
            crate::poll::after_change().await;
            on_close.run(());
            Ok(())
        });
    };
    // A password input would drop the line breaks of a private key.
    let value = field!(form, "value", value);
    let label = t("Value", "值");
    let actions =
        move || view! { <DialogButtons label=t("Save", "保存") job=form.status.job on_close /> };
    view! {
        <Dialog title=t("Set a secret", "设置机密") on_close on_submit=save actions>
            <div class="stack wide">
                <TextField field=field!(form, "name", name) label=t("Name", "名称") placeholder="GITHUB_TOKEN" />
                <Labelled label=t("For", "用于")>
                    <Select label=t("For", "用于") options value=field!(form, "key", key).binding />
                </Labelled>
                <Labelled label>
                    <TextInput kind=TextKind::Growing label value=value.binding />
                </Labelled>
                <FieldNotes
                    place=value.place
                    label
                    hint=t("It replaces any earlier value of this name for this key.", "它会替换该名称在此密钥下原有的值。")
                />
                <FormOutcome status=form.status />
            </div>
        </Dialog>
    }
}

fn all_keys() -> &'static str {
    t("All keys", "所有密钥")
}
