//! Signing in to a service, and what to do where its provider will not have it.

use model::draft::MergePatch;
use model::{Code, Message};

use crate::links::{service_page, with_query};
use crate::prelude::*;
use crate::saving::{Review, report};
use crate::words::service_label;

#[component]
pub fn SignInButton(address: Address) -> impl IntoView {
    // Not a job of this button, which is drawn anew whenever the failure's wording changes.
    let start = move || spawn_local(sign_in(address.clone()));
    view! { <Button look=Look::Primary label=t("Sign in", "登录") on_click=start /> }
}

/// The address comes from the service, so it is shown before the browser goes there.
async fn sign_in(address: Address) {
    let Some(url) = sign_in_page(&address).await else {
        return;
    };
    let shown = url.clone();
    let body = move || {
        view! {
            <div class="stack">
                <Hint text=t(
                    "You sign in at this address, and then return here.",
                    "你将在以下地址登录，完成后会回到这里。",
                ) />
                <CodeBlock text=shown.clone() />
            </div>
        }
    };
    let prompt = Prompt::new(
        fill(t("Sign in to “{}”", "登录“{}”"), service_label(&address)),
        body,
    );
    if prompt
        .confirm(t("Continue", "继续"), Look::Primary)
        .ask()
        .await
    {
        let _ = location().assign(&url);
    }
}

async fn sign_in_page(address: &Address) -> Option<String> {
    let here = location().pathname().ok()? + &location().search().ok()?;
    loop {
        let failure = match api::start_service_sign_in(address, &here).send().await {
            Ok(page) => return Some(page.url),
            Err(failure) => failure,
        };
        match failure.reason.code {
            Code::SignInOtherIssuer
            | Code::SignInNoIssuer
            | Code::SignInInTheClear
            | Code::SignInInwards => {
                if accept_server(address, &failure.reason).await {
                    continue;
                }
            }
            Code::RegistrationRefused => offer_token(address, &failure.reason).await,
            _ => report(&failure),
        }
        return None;
    }
}

/// Returns whether the admin has accepted the server that the reason names.
async fn accept_server(address: &Address, reason: &Message) -> bool {
    let mut urls = match api::service(address).send().await {
        Ok(form) => form.settings.plain.oauth_accepted_urls,
        Err(failure) => {
            report(&failure);
            return false;
        }
    };
    urls.extend(reason.params.get("url").cloned());
    let patch = MergePatch::set(&["settings", "oauth_accepted_urls"], urls);
    let title = t(
        "Accept this sign-in server for “{}”?",
        "为“{}”接受此登录服务器？",
    );
    Review::new(
        fill(title, service_label(address)),
        t("Accept", "接受"),
        Look::Primary,
    )
    .note(Tone::Warning, say(reason))
    .run(api::patch_service(address, &patch))
    .await
}

async fn offer_token(address: &Address, reason: &Message) {
    let text = say(reason);
    let title = fill(
        t("“{}” needs a token", "“{}”需要令牌"),
        service_label(address),
    );
    let prompt = Prompt::new(title, move || view! { <Hint text=text.clone() /> });
    if prompt
        .confirm(t("Enter a token", "填写令牌"), Look::Primary)
        .ask()
        .await
    {
        let page = with_query(&service_page(address), "field", "authorization");
        let _ = location().assign(&href(&page));
    }
}
