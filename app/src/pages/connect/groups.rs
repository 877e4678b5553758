//! Groups of services, each with a URL of its own.

use model::api::SettingsForm;
use model::draft::MergePatch;
use model::forms::GroupForm;
use model::{Code, File, Group, Problem, is_plain_name};

use super::rules::{RuleBadges, RuleFields};
use super::{endpoint, plain_name_hint};
use crate::form::{ChoiceField, Form, FormFields, FormOutcome, TextField, field};
use crate::prelude::*;
use crate::saving::Review;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Editing {
    New,
    Stored(String),
}

#[component]
pub fn Groups(resource: Fetched<SettingsForm>) -> impl IntoView {
    let editing = RwSignal::new(None::<Editing>);
    let deleting = Job::new();
    let actions = move || {
        view! {
            <Button
                icon=icons::LuPlus
                label=t("Add group", "添加分组")
                on_click=move || editing.set(Some(Editing::New))
            />
        }
    };
    let description = t(
        "Each group of services has a URL of its own.",
        "每个服务分组都有独立的 URL。",
    );
    view! {
        <Card title=t("Groups", "分组") description actions>
            <Loaded resource let:settings>
                <Show
                    when=move || !settings.read().groups.is_empty()
                    fallback=|| {
                        view! {
                            <Empty
                                icon=icons::LuLayers
                                text=t("No groups yet.", "还没有分组。")
                            />
                        }
                    }
                >
                    <ul class="rows">
                        <For
                            each=move || settings.get().groups.into_keys()
                            key=Clone::clone
                            let:name
                        >
                            <GroupItem name settings editing deleting />
                        </For>
                    </ul>
                </Show>
            </Loaded>
        </Card>
        <For each=move || editing.get() key=Clone::clone let:subject>
            <GroupDialog subject on_close=move || editing.set(None) />
        </For>
    }
    .into_any()
}

#[component]
fn GroupItem(
    name: String,
    settings: Memo<SettingsForm>,
    editing: RwSignal<Option<Editing>>,
    deleting: Job,
) -> impl IntoView {
    let own = StoredValue::new(name.clone());
    let members = move || {
        settings
            .read()
            .groups
            .get(&*own.read_value())
            .map(|group| group.services.join(", "))
    };
    let badges = move || {
        let rules = settings
            .read()
            .groups
            .get(&*own.read_value())?
            .rules
            .clone();
        Some(view! { <RuleBadges rules /> })
    };
    let edit = move || editing.set(Some(Editing::Stored(own.get_value())));
    let delete = move || {
        let name = own.get_value();
        let review = Review::new(
            fill(t("Delete the group “{}”?", "删除分组“{}”？"), &name),
            t("Delete group", "删除分组"),
            Look::Danger,
        );
        deleting.start(review.run(api::patch_settings(&MergePatch::set(
            &["groups", &name],
            (),
        ))));
    };
    view! {
        <li class="row tall">
            <div class="tool">
                <div class="title">
                    <span class="label">{name.clone()}</span>
                    <Hint text=endpoint(&name) />
                    {badges}
                </div>
                <span class="hint">{members}</span>
            </div>
            <div class="actions tight">
                <Button
                    look=Look::Icon
                    icon=icons::LuPencil
                    label=fill(t("Edit group {}", "编辑分组 {}"), &name)
                    on_click=edit
                />
                <Button
                    look=Look::Icon
                    icon=icons::LuTrash2
                    label=fill(t("Delete group {}", "删除分组 {}"), &name)
                    on_click=delete
                />
            </div>
        </li>
    }
}

#[component]
fn GroupDialog(subject: Editing, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let is_new = subject == Editing::New;
    let title = match &subject {
        Editing::New => t("Add group", "添加分组").to_owned(),
        Editing::Stored(name) => name.clone(),
    };
    // The names in use at the revision that the form last loaded, which is the one that it saves at.
    let taken = ArcStoredValue::new(Vec::<String>::new());
    let noted = taken.clone();
    let form = Form::stored_at(move || {
        let subject = subject.clone();
        let noted = noted.clone();
        Ok(api::settings().and_then(move |settings| {
            noted.set_value(settings.groups.keys().cloned().collect());
            stored_group(&subject, &settings)
        }))
    });
    let save = move || {
        let taken = taken.clone();
        let request = move |stored: &GroupForm, shown: &GroupForm| {
            let name = shown.name.trim();
            if is_new {
                check_new_name(name, &taken.read_value())?;
            }
            let stored = (!is_new).then(|| stored.group());
            Ok(api::patch_settings(&MergePatch::set(
                &["groups", name],
                MergePatch::between(&stored, &Some(shown.group())),
            )))
        };
        form.save(request, move || on_close.run(()));
    };

    let members = field!(form, "services", services).edited_as(
        |services| services.keys().cloned().collect::<Vec<_>>(),
        |names| names.into_iter().map(|name| (name, ())).collect(),
    );
    let discovery = || {
        vec![
            (None, t("As for all", "跟随全局")),
            (Some(true), t("On", "开启")),
            (Some(false), t("Off", "关闭")),
        ]
    };
    let actions =
        move || view! { <DialogButtons label=t("Save", "保存") job=form.status.job on_close /> };
    // The dialog opens before its fields are there to take the focus.
    Effect::new(move || {
        if form.status.is_loaded.get() {
            crate::dom::focus("dialog input");
        }
    });
    view! {
        <Dialog title on_close on_submit=save actions>
            <div class="stack wide">
                <FormFields status=form
                    .status>
                    {is_new
                        .then(|| {
                            view! {
                                <TextField
                                    field=field!(form, "name", name)
                                    label=t("Name", "名称")
                                    hint=plain_name_hint()
                                />
                            }
                        })}
                    <Checklist
                        label=t("Services", "服务")
                        options=ui().service_names()
                        value=members.binding
                    />
                    <ChoiceField
                        field=field!(form, "discovery", discovery)
                        label=t("Discovery", "工具发现")
                        options=discovery()
                    />
                    <RuleFields rules=field!(form, "", rules) />
                </FormFields>
                <FormOutcome status=form.status />
            </div>
        </Dialog>
    }
}

fn stored_group(subject: &Editing, settings: &SettingsForm) -> Result<GroupForm, Failure> {
    let Editing::Stored(name) = subject else {
        return Ok(GroupForm::new("", &Group::default()));
    };
    let group = settings
        .groups
        .get(name)
        .ok_or_else(|| Failure::new(404, Code::NoSuchGroup.with("name", name)))?;
    Ok(GroupForm::new(name, group))
}

/// A patch for a name that is taken would change that group.
fn check_new_name(name: &str, taken: &[String]) -> Result<(), Failure> {
    let reason = if taken.iter().any(|other| other == name) {
        Code::NameInUse.with("name", name)
    } else if !is_plain_name(name) {
        Code::NameNotPlain.into()
    } else {
        return Ok(());
    };
    Err(Failure::new(422, Code::Invalid).with(vec![Problem::new(File::Settings, "name", reason)]))
}
