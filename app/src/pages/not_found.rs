//! Where an address leads when it leads nowhere.

use crate::links::PANEL;
use crate::prelude::*;
use crate::shell::{Brand, Preferences};
use crate::words::failure_text;

/// Inside the console's frame.
#[component]
pub fn NotFound(text: String) -> impl IntoView {
    view! {
        <PageHeader title=t("Not found", "未找到") />
        <div class="card">
            <Empty icon=icons::LuSearchX text>
                <Link label=t("Back to plugin extensions", "返回插件扩展") to=PANEL />
            </Empty>
        </div>
    }
    .into_any()
}

/// On its own, since the visitor may not be signed in.
#[component]
pub fn FailurePage(failure: Failure) -> impl IntoView {
    let title = if failure.status == 404 {
        t("Not found", "未找到")
    } else {
        t("That did not work", "操作未成功")
    };
    view! {
        <main class="sign-in">
            <div class="card fields">
                <Brand />
                <h1>{title}</h1>
                <p>{failure_text(&failure)}</p>
                <Link look=Look::Primary label=t("Open the console", "打开控制台") to=PANEL />
            </div>
            <div class="actions">
                <Preferences />
            </div>
        </main>
    }
}
