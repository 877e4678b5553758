//! The browsers that are signed in.

use model::api::SignInRow;

use super::{role_label, send_if_confirmed};
use crate::prelude::*;
use crate::words::clock_time;

/// Browsers name each other too, so the first that fits is the one.
const BROWSERS: [(&str, &str); 4] = [
    ("Edg", "Edge"),
    ("Firefox", "Firefox"),
    ("Chrome", "Chrome"),
    ("Safari", "Safari"),
];
const SYSTEMS: [(&str, &str); 6] = [
    ("Android", "Android"),
    ("iPhone", "iPhone"),
    ("iPad", "iPad"),
    ("Windows", "Windows"),
    ("Mac", "macOS"),
    ("Linux", "Linux"),
];

#[component]
pub fn SignIns(changed: Trigger) -> impl IntoView {
    let resource = fetched(move || {
        changed.track();
        api::sign_ins()
    });
    let job = Job::new();
    view! {
        <Card title=t("Sign-ins", "登录") description=t("Each lasts 30 days.", "每次登录有效期为 30 天。")>
            <Loaded resource let:sign_ins>
                <ul class="rows">
                    <For each=move || sign_ins.get() key=|row| (row.id.clone(), row.role) let:row>
                        <SignInItem row changed job />
                    </For>
                </ul>
            </Loaded>
        </Card>
    }
    .into_any()
}

#[component]
fn SignInItem(row: SignInRow, changed: Trigger, job: Job) -> impl IntoView {
    let facts = [clock_time(row.at), row.address, device(&row.browser)].join(" · ");
    let question = fill(
        t("End this sign-in of {}?", "结束 {} 的这个登录？"),
        &row.name,
    );
    let end = move || {
        let text = t(
            "That browser is signed out. Whoever has a token or an account can sign in again.",
            "该浏览器会退出登录。持有令牌或账号的人仍可再次登录。",
        );
        let prompt = Prompt::new(question.clone(), move || view! { <Hint text /> });
        let prompt = prompt.confirm(t("End", "结束"), Look::Danger);
        job.start(send_if_confirmed(
            prompt,
            api::end_sign_in(&row.id),
            changed,
        ));
    };
    let action = if row.is_own {
        view! { <Badge tone=Tone::Info text=t("This browser", "当前浏览器") /> }.into_any()
    } else {
        view! { <Button label=t("End", "结束") on_click=end /> }.into_any()
    };
    view! {
        <li class="row tall">
            <div class="tool">
                <div class="title">
                    <span class="label">{row.name}</span>
                    <Badge text=role_label(row.role) />
                </div>
                <Hint text=facts />
            </div>
            {action}
        </li>
    }
}

fn device(user_agent: &str) -> String {
    let among = |known: &[(&str, &'static str)]| {
        let (_, name) = known.iter().find(|(mark, _)| user_agent.contains(mark))?;
        Some(*name)
    };
    match among(&BROWSERS).zip(among(&SYSTEMS)) {
        Some((browser, system)) => format!("{browser}, {system}"),
        None => user_agent.to_owned(),
    }
}
