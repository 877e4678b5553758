//! What is wrong with a service: the cause in a sentence, the next retry, and the one action that helps.

use model::api::{ServiceRow, ServiceState, SignInState};
use model::draft::MergePatch;
use model::{Code, Instances, Message, Transport};

use super::service_sign_in::SignInButton;
use crate::links::{MANAGE, service_page, with_query, with_tab};
use crate::prelude::*;
use crate::routing;
use crate::saving::{act, save_now};
use crate::words::{titled, transport_label};

/// How long a row says what it recovered from.
const RECOVERY_SHOWN_MS: u64 = 60_000;

#[derive(Clone, PartialEq)]
enum Concern {
    /// Why it is not connected.
    Reason {
        cause: String,
        /// The folders in which a command was looked for.
        searched: Option<String>,
        tone: Tone,
        remedy: Remedy,
    },
    Downloading,
    Recovered(Option<Message>),
    Conflicts(usize),
    ChangedTools {
        count: usize,
        withheld: bool,
    },
    NeedsSignIn,
    Withheld,
    InheritedPin,
    RiskyFolder(String),
    UnmatchedRules(String),
    InstanceFailed(Message),
    OtherTransport(Transport),
    NotForMaibot(Vec<Message>),
}

#[derive(Clone, PartialEq)]
enum Remedy {
    None,
    SignIn,
    AllowFolders,
    SetMirror,
    SetSecret,
    /// The field at this path is at fault. Retrying helps too, if the fault may be the other end's.
    Edit {
        field: String,
        or_retry: bool,
    },
    Retry,
}

#[component]
pub fn ServiceAdvice(
    #[prop(into)] address: Signal<Address>,
    row: Memo<ServiceRow>,
) -> impl IntoView {
    // Not the row itself, whose retry time changes with each attempt and would take the focus from a button.
    let concerns = Memo::new(move |_| concerns(&row.read()));
    let lines = move || {
        let line = |concern| view! { <ConcernLine concern address=address.get() row /> };
        concerns.get().into_iter().map(line).collect_view()
    };
    lines.into_any()
}

/// Its children are the actions.
#[component]
pub fn Advice(
    #[prop(optional)] tone: Tone,
    text: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="advice">
            <span class=tone.class("cause")>{text}</span>
            {children.map(|actions| actions())}
        </div>
    }
    .into_any()
}

fn concerns(row: &ServiceRow) -> Vec<Concern> {
    let recovered = row.recovered_from.as_ref();
    let recovered =
        recovered.filter(|failure| (1..failure.at + RECOVERY_SHOWN_MS).contains(&ui().now.get()));
    let reason = row.reason.as_ref().filter(|_| row.progress.is_none());
    let concerns = [
        reason.map(|reason| explained(row, reason)),
        row.progress.is_some().then_some(Concern::Downloading),
        recovered.map(|failure| Concern::Recovered(failure.reason.clone())),
        (row.conflicts > 0).then_some(Concern::Conflicts(row.conflicts)),
        (row.changed_tools > 0).then_some(Concern::ChangedTools {
            count: row.changed_tools,
            withheld: row.pinned,
        }),
        (row.sign_in == SignInState::Needed && row.reason.is_none())
            .then_some(Concern::NeedsSignIn),
        row.withheld.then_some(Concern::Withheld),
        row.risky_folder.clone().map(Concern::RiskyFolder),
        (!row.unmatched_rules.is_empty())
            .then(|| Concern::UnmatchedRules(row.unmatched_rules.join(", "))),
        row.inherits_pin.then_some(Concern::InheritedPin),
        row.instance_failure.clone().map(Concern::InstanceFailed),
        row.working_transport.map(Concern::OtherTransport),
        (!row.maibot_warnings.is_empty())
            .then(|| Concern::NotForMaibot(row.maibot_warnings.clone())),
    ];
    concerns.into_iter().flatten().collect()
}

fn explained(row: &ServiceRow, reason: &Message) -> Concern {
    let edit = |field: &str, or_retry| Remedy::Edit {
        field: field.to_owned(),
        or_retry,
    };
    let is_wrong_path = reason
        .params
        .get("status")
        .is_some_and(|status| status.starts_with(['3', '4']));
    let cause = reason.params.get("cause");
    let is_unknown_issuer = cause.is_some_and(|cause| cause.contains("UnknownIssuer"));
    let url = t("Service URL", "服务 URL");
    let (subject, remedy) = match (&row.field, reason.code) {
        _ if row.sign_in == SignInState::Needed => ("", Remedy::SignIn),
        (_, Code::WaitsForSettings) => ("", Remedy::None),
        (Some(field), _) => (field.as_str(), edit(field, false)),
        (_, Code::CommandNotFound | Code::CommandHasSpaces | Code::NotExecutable) => {
            ("", edit("command", false))
        }
        (_, Code::ProjectFoldersMissing) => ("", Remedy::AllowFolders),
        (_, Code::DownloadFailed) => ("", Remedy::SetMirror),
        (_, Code::SecretUnset) => ("", Remedy::SetSecret),
        (_, Code::SandboxUnavailable | Code::SandboxPathMissing | Code::SandboxNotForDocker) => {
            ("", edit("settings.sandbox", false))
        }
        (_, Code::FolderMissing) => ("", edit("settings.cwd", false)),
        (_, Code::VariableUnset | Code::EnvFileLine) => ("", edit("settings.env_file", true)),
        (_, Code::HttpDenied) => (t("Token", "令牌"), edit("authorization", false)),
        (_, Code::NotMcp | Code::UrlInvalid | Code::UrlIsConsole) => (url, edit("url", false)),
        (_, Code::CaFileUnusable) => ("", edit("settings.ca_file", true)),
        (_, Code::TlsFailed) if is_unknown_issuer => {
            (t("CA file", "CA 证书文件"), edit("settings.ca_file", true))
        }
        (_, Code::Unreachable | Code::TlsFailed) => (url, edit("url", true)),
        (_, Code::HandshakeFailed | Code::CallTimeout) if row.transport != Transport::Stdio => {
            (url, edit("url", true))
        }
        (_, Code::HttpStatus) if is_wrong_path => (url, edit("url", true)),
        _ if row.state == ServiceState::Error => ("", Remedy::Retry),
        _ => ("", Remedy::None),
    };
    let tone = if row.error.is_some() {
        Tone::Bad
    } else {
        Tone::Neutral
    };
    let summary = reason.nested.get("summary");
    Concern::Reason {
        cause: titled(subject, &say(summary.unwrap_or(reason))),
        searched: summary.and(reason.params.get("path")).cloned(),
        tone,
        remedy,
    }
}

#[component]
fn ConcernLine(concern: Concern, address: Address, row: Memo<ServiceRow>) -> impl IntoView {
    let tone = Tone::Warning;
    let tools_tab = with_tab(&service_page(&address), "tools");
    match concern {
        Concern::Reason {
            cause,
            searched,
            tone,
            remedy,
        } => view! {
            <Advice tone text=cause>
                <RetryTime row />
                <RemedyButtons remedy address />
                {searched
                    .map(|path| {
                        view! {
                            <details>
                                <summary>{t("PATH searched", "已搜索的 PATH")}</summary>
                                <span class="file-name">{path}</span>
                            </details>
                        }
                    })}
            </Advice>
        }
        .into_any(),
        Concern::Downloading => view! {
            <div class="advice">
                <span class="cause">{move || row.read().progress.as_ref().map(say)}</span>
                <MirrorLink />
            </div>
        }
        .into_any(),
        Concern::Recovered(cause) => {
            let text = fill(
                t("Reconnected after: {}", "已重新连接，此前：{}"),
                cause.as_ref().map(say).unwrap_or_default(),
            );
            view! { <Advice text /> }.into_any()
        }
        Concern::Conflicts(count) => {
            let text = fill(
                t(
                    "Tools hidden by a name conflict: {}.",
                    "有 {} 个工具因名称冲突而被隐藏。",
                ),
                count,
            );
            view! {
                <Advice tone text>
                    <Link label=t("Resolve", "处理") to=tools_tab />
                </Advice>
            }
            .into_any()
        }
        Concern::ChangedTools { count, withheld } => {
            let wording = if withheld {
                t(
                    "New or changed tools, withheld until you approve them: {}.",
                    "有 {} 个新增或变更的工具，批准后才会提供。",
                )
            } else {
                t("New or changed tools: {}.", "有 {} 个工具是新增或变更的。")
            };
            view! {
                <Advice tone text=fill(wording, count)>
                    <Link label=t("Review", "审核") to=tools_tab />
                </Advice>
            }
            .into_any()
        }
        Concern::NeedsSignIn => view! {
            <Advice tone text=say(&Code::SignInNeeded.into())>
                <SignInButton address />
            </Advice>
        }
        .into_any(),
        Concern::Withheld => view! { <Attachment address /> }.into_any(),
        Concern::RiskyFolder(folder) => {
            let wording = t(
                "It is given {}, which has the console's own files in it. An agent could take the admin's powers through it. Give it a narrower folder.",
                "它可以访问 {}，而其中有控制台自己的文件，智能体可能借此获得管理员权限。请改用范围更小的文件夹。",
            );
            view! { <Advice tone text=fill(wording, folder) /> }.into_any()
        }
        Concern::UnmatchedRules(names) => {
            let wording = t(
                "A rule or preset has no effect, because no tool has its name: {}.",
                "有规则或预设没有生效，因为没有叫这个名字的工具：{}。",
            );
            view! { <Advice tone text=fill(wording, names) /> }.into_any()
        }
        Concern::InheritedPin => {
            let text = t(
                "It stays pinned, although a rename by hand left its settings under the old name.",
                "手动重命名后，它的设置仍留在旧名称下，但它保持锁定。",
            );
            let pin = api::patch_service(&address, &MergePatch::set(&["settings", "pinned"], true));
            view! {
                <Advice tone text=text.into()>
                    <Button
                        label=t("Pin it under this name", "以当前名称锁定")
                        on_click=move || save_now(pin.clone())
                    />
                </Advice>
            }
            .into_any()
        }
        Concern::InstanceFailed(cause) => {
            let shared = MergePatch::set(&["settings", "instances"], Instances::Shared);
            let share = api::patch_service(&address, &shared);
            view! {
                <Advice tone text=say(&cause)>
                    <Button
                        label=t("Share one instance", "共用一个实例")
                        on_click=move || save_now(share.clone())
                    />
                </Advice>
            }
            .into_any()
        }
        Concern::NotForMaibot(warnings) => {
            let text = warnings.iter().map(say).collect::<Vec<_>>().join(" ");
            view! {
                <Advice tone text>
                    <Button
                        label=routing::offer_label()
                        on_click=|| spawn_local(routing::route())
                    />
                </Advice>
            }
            .into_any()
        }
        Concern::OtherTransport(working) => {
            let text = fill(
                t("It only answers as {}.", "该服务只能通过{}连接。"),
                transport_label(working),
            );
            let save = move || {
                save_now(api::patch_service(
                    &address,
                    &MergePatch::set(&["transport"], working),
                ))
            };
            view! {
                <Advice tone text>
                    <Button label=t("Save that transport", "保存该传输方式") on_click=save />
                </Advice>
            }
            .into_any()
        }
    }
}

#[component]
fn RetryTime(row: Memo<ServiceRow>) -> impl IntoView {
    let text = move || {
        let at = row.read().retry_at?;
        let text = match ui().now.get() {
            0 => return None,
            now if at <= now => t("Retrying…", "正在重试…").to_owned(),
            now => fill(t("Retry in {} s", "{} 秒后重试"), (at - now).div_ceil(1000)),
        };
        Some(view! { <span class="retry">{text}</span> })
    };
    text.into_any()
}

#[component]
fn RemedyButtons(remedy: Remedy, address: Address) -> impl IntoView {
    let page = service_page(&address);
    let restart = api::restart_service(&address);
    let retry = || view! { <Button label=t("Retry now", "立即重试") on_click=move || act(restart.clone()) /> };
    match remedy {
        Remedy::None => ().into_any(),
        Remedy::SignIn => view! { <SignInButton address /> }.into_any(),
        Remedy::AllowFolders => {
            view! { <Link label=t("Connect", "接入") to="/connect" /> }.into_any()
        }
        Remedy::SetSecret => {
            view! { <Link label=t("Set it", "去设置") to=with_tab(MANAGE, "settings") /> }
                .into_any()
        }
        Remedy::SetMirror => view! {
            <MirrorLink />
            {retry()}
        }
        .into_any(),
        Remedy::Edit { field, or_retry } => view! {
            <Link label=t("Edit", "编辑") to=with_query(&page, "field", &field) />
            {or_retry.then(retry)}
        }
        .into_any(),
        Remedy::Retry => view! {
            <Link label=t("Log", "日志") to=with_tab(&page, "log") />
            {retry()}
        }
        .into_any(),
    }
}

#[component]
fn MirrorLink() -> impl IntoView {
    view! { <Link label=t("Set a mirror", "设置镜像源") to=with_tab(MANAGE, "settings") /> }
}

/// After a rename by hand, the filter that was meant for a service has lost it.
#[component]
fn Attachment(address: Address) -> impl IntoView {
    let orphans = ui().watch(|state| state.orphaned_settings.clone());
    let attach = move |orphan: String| {
        let label = fill(t("Attach the settings of “{}”", "关联“{}”的设置"), &orphan);
        let request = api::attach_settings(&address, orphan);
        view! { <Button label on_click=move || save_now(request.clone()) /> }
    };
    let text = t(
        "Its tools are withheld, because a filter that may be meant for it is not in force.",
        "它的工具暂不提供，因为一份可能属于它的过滤设置尚未生效。",
    );
    view! {
        <Advice tone=Tone::Warning text=text.into()>
            <For each=move || orphans.get() key=Clone::clone children=attach />
        </Advice>
    }
}
