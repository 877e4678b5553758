//! Shows what connecting or disconnecting a client would change, and then does it.

use model::api::{ClientChange, ClientRow, ConnectRequest, Skipped};

use crate::prelude::*;
use crate::words::titled;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Connect,
    /// Moves the services of a client that is connected already.
    Move,
    Disconnect,
}

/// How the dialog speaks of its step. `{}` is the client's name, or the services' names.
#[derive(Clone, Copy)]
struct Wording {
    title: &'static str,
    confirm: &'static str,
    done: &'static str,
    moved: &'static str,
    left: &'static str,
}

#[component]
pub(super) fn ClientDialog(row: ClientRow, step: Step, on_close: Callback<()>) -> impl IntoView {
    let wording = step.wording();
    let id = StoredValue::new(row.id);
    let move_services = RwSignal::new(step == Step::Move);
    let request = move || match step {
        Step::Disconnect => api::disconnect_client(&id.read_value()),
        Step::Connect | Step::Move => {
            let move_services = move_services.get();
            api::connect_client(&id.read_value(), &ConnectRequest { move_services })
        }
    };

    // It is `None` while a preview loads, so that only what is on show can be confirmed.
    let preview = RwSignal::new(None::<ClientChange>);
    let failure = RwSignal::new(None::<Failure>);
    let loading = Job::new();
    let load = move || {
        let trial = request().query("dry_run", true);
        preview.set(None);
        loading.restart(async move {
            match trial.send().await {
                Ok(change) => preview.set(Some(change)),
                Err(refusal) => failure.set(Some(refusal)),
            }
        });
    };
    Effect::new(move || {
        failure.set(None);
        load();
    });

    let saving = Job::new();
    let done = fill(wording.done, &row.name);
    let submit = move || {
        let Some(shown) = preview.get_untracked() else {
            return;
        };
        let done = done.clone();
        saving.start(async move {
            match untrack(request).at(&shown.revision).send().await {
                Ok(_) => {
                    Toast::new(Tone::Good, done).show();
                    crate::poll::after_change().await;
                    on_close.run(());
                }
                Err(refusal) => {
                    failure.set(Some(refusal));
                    untrack(load);
                }
            }
        });
    };
    let actions = move || {
        let disabled = Signal::derive(move || preview.read().is_none() || saving.running().get());
        let look = if step == Step::Disconnect {
            Look::Danger
        } else {
            Look::Primary
        };
        view! {
            <Button label=t("Cancel", "取消") on_click=on_close />
            <Button look label=wording.confirm disabled />
        }
    };
    let offers_move = step == Step::Connect && row.own_services > 0;
    let move_hint = t(
        "They then run in the console, for every key that is not limited to groups.",
        "之后它们在控制台中运行，所有未限定分组的密钥都能使用。",
    );
    view! {
        <Dialog title=fill(wording.title, &row.name) on_close on_submit=submit actions>
            <div class="stack wide">
                <Show when=move || offers_move>
                    <SwitchRow
                        label=t(
                            "Move its services into the console",
                            "把它的服务迁入控制台",
                        )
                        hint=move_hint
                        value=move_services
                    />
                </Show>
                <FailureNotice failure />
                <Show when=move || loading.running().get()>
                    <Spinner label=t("Loading…", "正在加载…") />
                </Show>
                {move || preview.get().map(|change| view! { <Preview change wording /> })}
            </div>
        </Dialog>
    }
    .into_any()
}

#[component]
fn Preview(change: ClientChange, wording: Wording) -> impl IntoView {
    let moved = (!change.moved.is_empty()).then(|| {
        view! { <Notice tone=Tone::Info text=fill(wording.moved, change.moved.join(", ")) /> }
    });
    let stays = |left: &Skipped| {
        let why = left.why.as_ref().map(say).unwrap_or_default();
        titled(&fill(wording.left, &left.name), &why)
    };
    let warnings = (change.left.iter().map(stays))
        .chain(change.warnings.iter().map(say))
        .map(|text| view! { <Notice tone=Tone::Warning text /> })
        .collect_view();
    let has_own_diff = change.is_empty() || !change.diff.is_empty();
    let client_diff = (!change.client_diff.is_empty()).then(|| {
        view! {
            <div class="stack">
                <span class="file-name">{change.path}</span>
                <Diff unified=change.client_diff />
            </div>
        }
    });
    let backup = change.backup.map(|path| {
        view! {
            <Hint text=fill(
                t("Its earlier file is kept at {}", "原文件的备份位于 {}"),
                path,
            ) />
        }
    });
    let own_diff = has_own_diff.then(|| view! { <FileDiffs diffs=change.diff /> });
    view! {
        {moved}
        {warnings}
        {client_diff}
        {own_diff}
        {backup}
    }
    .into_any()
}

impl Step {
    fn wording(self) -> Wording {
        let connecting = Wording {
            title: t("Connect {}?", "接入 {}？"),
            confirm: t("Connect", "接入"),
            done: t(
                "{} is connected. Restart it to load the change.",
                "{} 已接入，重启后生效。",
            ),
            moved: t("Moves to the console: {}", "迁入控制台：{}"),
            left: t("“{}” stays in the client", "“{}”留在客户端"),
        };
        match self {
            Self::Connect => connecting,
            Self::Move => Wording {
                title: t("Move the services of {}?", "迁移 {} 的服务？"),
                confirm: t("Move", "迁移"),
                ..connecting
            },
            Self::Disconnect => Wording {
                title: t("Disconnect {}?", "断开 {}？"),
                confirm: t("Disconnect", "断开"),
                done: t(
                    "{} is disconnected, and its key is revoked.",
                    "{} 已断开，其密钥已撤销。",
                ),
                moved: t("Goes back to the client: {}", "迁回客户端：{}"),
                left: t("“{}” stays in the console", "“{}”留在控制台"),
            },
        }
    }
}
