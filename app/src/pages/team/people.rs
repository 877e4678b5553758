//! The people who were invited.

use model::api::{Invitation, Person, PersonRow, Role};

use super::{role_label, send_if_confirmed};
use crate::form::{ChoiceField, Form, FormOutcome, TextField, field};
use crate::prelude::*;
use crate::saving::report;
use crate::words::clock_time;

/// The link that was just made, and whom it is for.
type Fresh = RwSignal<Option<(String, Invitation)>>;

#[component]
pub fn People(changed: Trigger) -> impl IntoView {
    let resource = fetched(move || {
        changed.track();
        api::people()
    });
    let is_inviting = RwSignal::new(false);
    let fresh = Fresh::new(None);
    let job = Job::new();
    let actions = move || {
        view! { <Button icon=icons::LuUserPlus label=t("Invite", "邀请") on_click=move || is_inviting.set(true) /> }
    };
    let link = move || {
        let (name, invitation) = fresh.get()?;
        let advice = t(
            "Send this link to {}. It works once, within 7 days, and is shown only now.",
            "请把此链接发给 {}。它只能使用一次，7 天内有效，且只显示这一次。",
        );
        Some(view! {
            <div class="fields">
                <Notice tone=Tone::Good text=fill(advice, name) />
                <Copyable text=invitation.url />
            </div>
        })
    };
    let close = move || {
        is_inviting.set(false);
        changed.notify();
    };
    view! {
        <Card title=t("People", "成员") description=roles_hint() actions>
            {link}
            <Loaded resource let:people>
                <ul class="rows">
                    <For
                        each=move || people.get()
                        key=|person| (person.name.clone(), person.role, person.invited_until)
                        let:person
                    >
                        <PersonItem person fresh changed job />
                    </For>
                </ul>
                <Show when=move || people.read().is_empty()>
                    <Empty icon=icons::LuUsers text=t("Nobody has been invited.", "还没有邀请任何人。") />
                </Show>
            </Loaded>
        </Card>
        <Show when=move || is_inviting.get()>
            <InviteDialog fresh on_close=close />
        </Show>
    }
    .into_any()
}

#[component]
fn PersonItem(person: PersonRow, fresh: Fresh, changed: Trigger, job: Job) -> impl IntoView {
    let name = StoredValue::new(person.name.clone());
    let named = move |wording| fill(wording, name.get_value());
    let standing = match person.invited_until {
        Some(until) if until < ui().now.get_untracked() => {
            t("The invitation has expired", "邀请已过期").to_owned()
        }
        Some(until) => fill(t("Invited until {}", "邀请有效期至 {}"), clock_time(until)),
        None => String::new(),
    };
    let (other_role, switch_label) = match person.role {
        Role::Viewer => (Role::Admin, t("Make admin", "设为管理员")),
        Role::Admin => (Role::Viewer, t("Make viewer", "设为查看者")),
    };
    let switch_role = move || {
        let title = format!("{}: {}", name.get_value(), role_label(other_role));
        let prompt = Prompt::new(title, || view! { <Hint text=roles_hint() /> });
        let request = api::set_role(&name.read_value(), other_role);
        job.start(send_if_confirmed(
            prompt.confirm(switch_label, Look::Primary),
            request,
            changed,
        ));
    };
    let invite_again = move || {
        let name = name.get_value();
        job.start(async move {
            match api::invite_again(&name).send().await {
                Ok(invitation) => fresh.set(Some((name, invitation))),
                Err(failure) => report(&failure),
            }
            changed.notify();
        });
    };
    let remove = move || {
        let text = t(
            "Their token, invitation and sign-ins end at once. Client keys that they made stay.",
            "此人的令牌、邀请和登录会立即失效。其创建的客户端密钥会保留。",
        );
        let prompt = Prompt::new(
            named(t("Remove {}?", "移除 {}？")),
            move || view! { <Hint text /> },
        );
        let request = api::remove_person(&name.read_value());
        fresh.update(|link| drop(link.take_if(|(invited, _)| *invited == *name.read_value())));
        job.start(send_if_confirmed(
            prompt.confirm(t("Remove", "移除"), Look::Danger),
            request,
            changed,
        ));
    };
    view! {
        <li class="row tall">
            <div class="tool">
                <div class="title">
                    <span class="label">{person.name}</span>
                    <Badge text=role_label(person.role) />
                </div>
                <Hint text=standing />
            </div>
            <div class="actions">
                <Button look=Look::Quiet label=switch_label on_click=switch_role />
                <Button look=Look::Quiet label=t("New link", "重新邀请") on_click=invite_again />
                <Button look=Look::Icon icon=icons::LuTrash2 label=named(t("Remove {}", "移除 {}")) on_click=remove />
            </div>
        </li>
    }
}

#[component]
fn InviteDialog(fresh: Fresh, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let form = Form::new(Person::default());
    let invite = move || {
        let mut person = untrack(|| form.shown());
        person.name = person.name.trim().to_owned();
        form.status.submit(async move {
            let invitation = api::invite(&person).send().await?;
            fresh.set(Some((person.name, invitation)));
            on_close.run(());
            Ok(())
        });
    };
    let options: Vec<_> = Role::ALL
        .iter()
        .map(|&role| (role, role_label(role)))
        .collect();
    let actions = move || view! { <DialogButtons label=t("Make a link", "生成链接") job=form.status.job on_close /> };
    view! {
        <Dialog title=t("Invite someone", "邀请成员") on_close on_submit=invite actions>
            <div class="stack wide">
                <TextField field=field!(form, "name", name) label=t("Name", "名称") />
                <ChoiceField field=field!(form, "role", role) label=t("Role", "角色") options />
                <Hint text=roles_hint() />
                <FormOutcome status=form.status />
            </div>
        </Dialog>
    }
}

fn roles_hint() -> &'static str {
    t(
        "A viewer changes, runs and reveals nothing. An admin can do everything, and so run any program on this machine.",
        "查看者不能修改、运行或查看机密。管理员可以做任何事，包括在这台机器上运行任意程序。",
    )
}
