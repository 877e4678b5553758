//! The page on which an admin lets a client connect by OAuth.

use model::api::{ConsentRequest, KeyRow, SignInPage};

use super::keys::KeyFields;
use super::plain_name_hint;
use crate::api::Request;
use crate::form::{Form, FormOutcome, TextField, field};
use crate::leave_guard::forget_changes;
use crate::prelude::*;

#[component]
pub fn ConsentPage() -> impl IntoView {
    let resource = fetched(|| api::consent_request(&query()));
    view! {
        <PageHeader title=t("A client wants to connect", "有客户端请求连接") />
        <Loaded resource let:asked>
            <Consent asked=asked.get_untracked() />
        </Loaded>
    }
    .into_any()
}

#[component]
fn Consent(asked: ConsentRequest) -> impl IntoView {
    let settings = latest(fetched(api::settings));
    let group_names = Memo::new(move |_| {
        settings
            .read()
            .iter()
            .flat_map(|now| now.groups.keys().cloned())
            .collect()
    });
    let form = Form::new(KeyRow {
        name: asked.key_name,
        groups: asked.group.map(|group| vec![group]),
        ..KeyRow::default()
    });
    // A client that has an app of its own leaves this page open.
    let is_answered = RwSignal::new(false);
    let answer = move |request: Request<SignInPage>| {
        form.status.submit(async move {
            let page = request.send().await?;
            is_answered.set(true);
            forget_changes();
            let _ = location().replace(&page.url);
            Ok(())
        });
    };
    let allow = move || {
        let mut key = untrack(|| form.shown());
        key.name = key.name.trim().to_owned();
        answer(api::allow_client(&query(), &key));
    };

    let name = if asked.client_name.is_empty() {
        t("(no name)", "（未命名）").to_owned()
    } else {
        asked.client_name
    };
    let source = match asked.publisher {
        Some(host) => fill(t("It is described by {}.", "它的描述由 {} 发布。"), host),
        None => t(
            "It gave this name itself, and nobody has checked it.",
            "这个名称是它自己填写的，未经验证。",
        )
        .to_owned(),
    };
    let destination = if asked.returns_locally {
        t(
            "Access goes to whichever program on this computer answers at:",
            "访问权限会交给本机上响应以下地址的程序：",
        )
    } else {
        t("Access goes to the site at:", "访问权限会交给以下网站：")
    };
    let warning = t(
        "Allow this only if you have just asked that client to connect. It can then call tools until you revoke its key on the Connect page.",
        "只有在你刚刚让该客户端发起连接时才应允许。此后它可以调用工具，直到你在“接入”页面撤销它的密钥。",
    );
    let disabled = form.status.job.running();
    // Enter allows nothing, so that no client gets in by a slip of the hand.
    view! {
        <div class="card fields">
            <div>
                <h2>{name}</h2>
                <Hint text=source />
            </div>
            <div class="stack">
                <span class="label">{destination}</span>
                <CodeBlock text=asked.returns_to />
            </div>
            <Notice tone=Tone::Warning text=warning />
        </div>
        <Show
            when=move || !is_answered.get()
            fallback=|| view! { <Notice tone=Tone::Good text=t("The client has your answer. You can close this page.", "已答复客户端，可以关闭此页面。") /> }
        >
            <div class="card fields">
                <TextField field=field!(form, "name", name) label=t("Name of its key", "它的密钥名称") hint=plain_name_hint() />
                <KeyFields form group_names />
            </div>
            <FormOutcome status=form.status />
            <div class="actions">
                <Button look=Look::Primary label=t("Allow", "允许") disabled on_click=allow />
                <Button label=t("Deny", "拒绝") disabled on_click=move || answer(api::deny_client(&query())) />
            </div>
        </Show>
    }
}

/// The router would decode it. The server draws only the frame, and needs none.
fn query() -> String {
    if !crate::ui::is_browser() {
        return String::new();
    }
    let search = location().search().unwrap_or_default();
    search.trim_start_matches('?').to_owned()
}
