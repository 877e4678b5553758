//! One service: its state and its settings.

mod changes;
mod editor;
mod fields;
mod limits;
mod log;
mod new;
mod secrets;
mod status;

use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use model::api::{ServiceState, SignInState, ToolSwitch};
use model::{Code, Follower};
pub use new::NewServicePage;

use self::changes::ChangedTools;
use self::editor::StoredServiceEditor;
use self::log::LogTab;
use self::status::StatusTab;
use super::NotFound;
use super::activity::Entries;
use super::manage::delete_service;
use crate::links::{MANAGE, PANEL, as_last_seen, service_page, use_address, use_query, with_tab};
use crate::prelude::*;
use crate::saving::{Review, act, save_now};
use crate::ui::identities;
use crate::words::service_label;

/// The service that a page was opened for, wherever it is by now.
#[derive(Clone, Copy)]
struct Followed {
    follower: Memo<Follower>,
    /// The name that the form is about to give it.
    next_name: StoredValue<String>,
    address: Memo<Address>,
}

#[component]
pub fn ServicePage() -> impl IntoView {
    let asked = use_address();
    // The page puts a renamed service's new address in the URL, and that opens no other service.
    let own_address = StoredValue::new(None::<Address>);
    let visit = Memo::new(move |earlier: Option<&(usize, Option<Follower>)>| {
        let asked = asked.get().unwrap_or_default();
        match earlier {
            Some(earlier) if own_address.read_value().as_ref() == Some(&asked) => earlier.clone(),
            _ => {
                let found = Follower::new(&asked, identities(&ui().state.read_untracked()));
                // A service that is not there yet may come with the next poll.
                if found.is_none() {
                    depend_on(ui().revision);
                }
                own_address.set_value(None);
                (earlier.map_or(0, |(number, _)| number + 1), found)
            }
        }
    });
    let page = move |(_, follower): (usize, Option<Follower>)| match follower {
        Some(follower) => view! { <Service follower own_address /> }.into_any(),
        None => {
            let name = asked.get_untracked().unwrap_or_default().name;
            view! { <NotFound text=say(&Code::NoSuchService.with("name", name)) /> }.into_any()
        }
    };
    view! { <For each=move || [visit.get()] key=|(number, _)| *number children=page /> }
}

#[component]
fn Service(follower: Follower, own_address: StoredValue<Option<Address>>) -> impl IntoView {
    let service = Followed::new(follower);
    let address = service.address;
    let tab = use_query("tab");
    let navigate = use_navigate();
    let keep_url = move |address: &Address| {
        own_address.set_value(Some(address.clone()));
        let tab = tab.get_untracked().unwrap_or_default();
        let options = NavigateOptions {
            replace: true,
            scroll: false,
            ..NavigateOptions::default()
        };
        navigate(&with_tab(&service_page(address), &tab), options);
    };
    Effect::watch(
        move || address.get(),
        move |address, _, _| keep_url(address),
        false,
    );

    let deleting = Job::new();
    let is_gone =
        Memo::new(move |_| service.follower.read().is_gone() && !deleting.running().get());
    let row = ui().row(move || address.get());
    let gone = move || {
        let wording = t(
            "“{}” is no longer in the file. It was deleted, or renamed and changed.",
            "“{}”已不在文件中。它可能被删除了，或被重命名并修改。",
        );
        view! {
            <Notice tone=Tone::Warning text=fill(wording, service_label(&address.read()))>
                <Link label=t("History", "历史") to="/history" />
            </Notice>
        }
    };
    // What was typed stays on show, to be copied or saved once the service is back.
    let shows_tabs = move || !is_gone.get() || !ui().unsaved.read().is_empty();
    view! {
        <BackLinks />
        <PageHeader title=Signal::derive(move || service_label(&address.read()))>
            <Show when=move || !is_gone.get()>
                <ServiceActions address deleting />
            </Show>
        </PageHeader>
        <Show when=move || !is_gone.get() fallback=gone>
            <div class="card status">
                <div class="row">
                    <ServiceFacts row />
                </div>
                <ServiceAdvice address row />
            </div>
        </Show>
        <Show when=shows_tabs>
            <ServiceTabs service />
        </Show>
    }
    .into_any()
}

impl Followed {
    fn new(first: Follower) -> Self {
        let next_name = StoredValue::new(first.address().name.clone());
        let follower = Memo::new(move |earlier: Option<&Follower>| {
            let mut follower = earlier.unwrap_or(&first).clone();
            follower.expect_name(&next_name.read_value());
            follower.follow(identities(&ui().state.read()));
            follower
        });
        Self {
            follower,
            next_name,
            address: Memo::new(move |_| follower.read().address().clone()),
        }
    }
}

#[component]
fn ServiceActions(address: Memo<Address>, deleting: Job) -> impl IntoView {
    let row = ui().row(move || address.get());
    let navigate = use_navigate();
    let delete = move || {
        let navigate = navigate.clone();
        deleting.start(async move {
            if delete_service(address.get_untracked()).await {
                crate::leave_guard::forget_changes();
                navigate(MANAGE, NavigateOptions::default());
            }
        });
    };
    let restart = move || act(api::restart_service(&address.read_untracked()));
    let remove_sign_in = move || act(api::remove_service_sign_in(&address.read_untracked()));
    let is_off = Signal::derive(move || row.read().state == ServiceState::Disabled);
    view! {
        <Show when=move || row.read().sign_in == SignInState::Done>
            <Button label=t("Remove sign-in", "移除登录") on_click=remove_sign_in />
        </Show>
        <Button
            icon=icons::LuRotateCw
            label=t("Restart", "重启")
            disabled=is_off
            on_click=restart
        />
        <Button icon=icons::LuTrash2 label=t("Delete service", "删除服务") on_click=delete />
    }
}

#[component]
fn ServiceTabs(service: Followed) -> impl IntoView {
    let address = service.address;
    let name = Signal::derive(move || address.get().name);
    view! {
        <Tabs
            label=t("This service", "此服务")
            page=Signal::derive(move || service_page(&address.read()))
        >
            <Tab slot label=t("Settings", "设置")>
                <StoredServiceEditor service />
            </Tab>
            <Tab slot name="tools" label=t("Tools", "工具")>
                <ToolsTab address />
            </Tab>
            <Tab slot name="status" label=t("Status", "状态")>
                <StatusTab address />
            </Tab>
            <Tab slot name="log" label=t("Log", "日志")>
                <For each=move || [address.get()] key=Clone::clone let:address>
                    <LogTab address />
                </For>
            </Tab>
            <Tab slot name="activity" label=t("Activity", "活动")>
                <Entries of_service=name />
            </Tab>
        </Tabs>
    }
    .into_any()
}

#[component]
fn ToolsTab(address: Memo<Address>) -> impl IntoView {
    let pages = ToolPages::new(move || ToolFilter {
        service: Some(address.get().name),
        ..ToolFilter::default()
    });
    let switch_all = move |on| {
        api::switch_tools(
            &address.read_untracked(),
            &ToolSwitch {
                enabled: Some(on),
                ..ToolSwitch::default()
            },
        )
    };
    // It removes patterns that were written by hand too, so it shows them first.
    let reviewing = Job::new();
    let allow_all = move || reviewing.start(Review::of_changes().run(switch_all(true)));
    let actions = move || {
        view! {
            <Button label=t("Allow all", "全部允许") on_click=allow_all />
            <Button
                label=t("Deny all", "全部禁止")
                on_click=move || save_now(switch_all(false))
            />
        }
    };
    let description = t(
        "A switch applies at once, without a restart.",
        "开关立即生效，无需重启服务。",
    );
    let stored = latest(fetched(move || {
        depend_on(ui().revision);
        api::service(&address.read())
    }));
    let limit = move || {
        let text = match stored.get()?.settings.plain.allow_tools?.is_empty() {
            true => t(
                "All tools are denied, and so is any that the service lists later.",
                "所有工具均已禁止，服务日后列出的工具也是如此。",
            ),
            false => t(
                "Only listed tools are allowed. One that the service adds later starts off.",
                "仅允许已列出的工具。服务日后新增的工具默认关闭。",
            ),
        };
        Some(view! { <Notice tone=Tone::Info text /> })
    };
    view! {
        <ChangedTools address />
        {limit}
        <Card title=t("Tools", "工具") description actions>
            <ToolList pages />
        </Card>
    }
}

#[component]
fn BackLinks() -> impl IntoView {
    view! {
        <div class="back">
            <BackLink label=t("Back to plugin extensions", "返回插件扩展") to=PANEL />
            <Link
                look=Look::Quiet
                label=t("Manage services", "管理服务")
                to=as_last_seen(MANAGE)
            />
        </div>
    }
}
