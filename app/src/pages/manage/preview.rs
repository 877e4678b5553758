//! What a source holds, to be reviewed and completed before any of it is added.

use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use model::api::{
    Accepted, Candidate, Confirmation, Placeholder, Preview, Skipped, Source, Standing, VariableUse,
};
use model::forms::ServiceForm;

use crate::links::MANAGE;
use crate::prelude::*;
use crate::saving::Review;
use crate::words::transport_label;

#[derive(Clone, Copy)]
pub struct Reader {
    pub job: Job,
    outcome: RwSignal<Option<Result<Preview, Failure>>>,
}

/// What the admin makes of one candidate.
#[derive(Clone, Copy)]
struct Decision {
    is_chosen: RwSignal<bool>,
    accepted: RwSignal<Accepted>,
}

impl Reader {
    pub fn new() -> Self {
        Self {
            job: Job::new(),
            outcome: RwSignal::new(None),
        }
    }

    pub fn read(self, source: &Source) {
        self.outcome.set(None);
        let request = api::preview_import(source);
        self.job.restart(async move {
            self.outcome.set(Some(request.send().await));
            crate::dom::scroll_to(".preview");
        });
    }
}

#[component]
pub fn ImportPreview(reader: Reader) -> impl IntoView {
    view! {
        <div class="preview stack wide">
            <JobProgress job=reader.job label=t("Reading…", "正在读取…") />
            <FailureNotice failure=Signal::derive(move || reader.outcome.get()?.err()) />
            <For
                each=move || reader.outcome.get().and_then(Result::ok)
                key=|preview| preview.id.clone()
                let:preview
            >
                <Candidates preview />
            </For>
        </div>
    }
    .into_any()
}

#[component]
fn Candidates(preview: Preview) -> impl IntoView {
    let Preview {
        id,
        services,
        skipped,
    } = preview;
    let decisions: Vec<_> = services
        .iter()
        .enumerate()
        .map(|(index, candidate)| Decision::first(index, candidate))
        .collect();
    let mut start = 0;
    for ways in services.chunk_by(|_, next| next.is_variant) {
        choose_only_one(ways, &decisions[start..start + ways.len()]);
        start += ways.len();
    }
    let rows: Vec<_> = services.into_iter().zip(decisions.clone()).collect();
    let chosen = Memo::new(move |_| {
        decisions
            .iter()
            .filter(|decision| decision.is_chosen.get())
            .map(|decision| decision.accepted.get())
            .collect::<Vec<_>>()
    });

    let job = Job::new();
    let navigate = use_navigate();
    let add = move || {
        let request = api::confirm_import(
            &id,
            &Confirmation {
                services: chosen.get_untracked(),
            },
        );
        let navigate = navigate.clone();
        job.start(async move {
            if Review::of_changes().run(request).await {
                navigate(MANAGE, NavigateOptions::default());
            }
        });
    };
    let nothing_chosen = Signal::derive(move || chosen.read().is_empty());
    let actions = move || {
        view! {
            <Button
                look=Look::Primary
                label=t("Add selected", "添加所选")
                disabled=nothing_chosen
            />
        }
    };
    let description = t(
        "Check each command and URL: enabling a service later runs it.",
        "请核对每条命令和 URL：启用服务后就会运行它们。",
    );
    view! {
        <Submittable on_submit=add>
            <Card title=t("Preview", "预览") description actions>
                <div class="rows">
                    {rows
                        .into_iter()
                        .map(|(candidate, decision)| view! { <CandidateRow candidate decision /> })
                        .collect_view()}
                    {skipped.into_iter().map(|entry| view! { <SkippedRow entry /> }).collect_view()}
                </div>
            </Card>
        </Submittable>
    }
}

/// Choosing one way to run a service lets go of the others.
fn choose_only_one(ways: &[Candidate], decisions: &[Decision]) {
    let switches: Vec<_> = decisions.iter().map(|one| one.is_chosen).collect();
    if ways.iter().any(|way| way.standing == Standing::Present) {
        switches[0].set(false);
    }
    for &own in &switches {
        let all = switches.clone();
        Effect::new(move || {
            if own.get() {
                all.iter()
                    .filter(|other| **other != own)
                    .for_each(|other| other.set(false));
            }
        });
    }
}

impl Decision {
    fn first(index: usize, candidate: &Candidate) -> Self {
        let values = candidate
            .placeholders
            .iter()
            .map(|each| (each.text.clone(), each.default.clone()))
            .collect();
        Self {
            is_chosen: RwSignal::new(candidate.standing == Standing::New && !candidate.is_variant),
            accepted: RwSignal::new(Accepted {
                index,
                name: candidate.free_name.clone(),
                values,
                sandbox: false,
            }),
        }
    }
}

#[component]
fn CandidateRow(candidate: Candidate, decision: Decision) -> impl IntoView {
    let Candidate {
        form,
        standing,
        name,
        placeholders,
        variables,
        vendor_fields,
        is_variant,
        ..
    } = candidate;
    let (tone, text) = match standing {
        Standing::New if is_variant => (
            Tone::Info,
            t("another way to run it", "另一种运行方式").to_owned(),
        ),
        Standing::New => (Tone::Good, t("new", "新服务").to_owned()),
        Standing::Present => (
            Tone::Neutral,
            fill(t("already present as “{}”", "已存在：“{}”"), &name),
        ),
        Standing::Clash => (
            Tone::Warning,
            t("name taken: choose another", "名称已被占用，请另选").to_owned(),
        ),
    };
    let sends = |used: VariableUse| {
        let wording = fill(
            t(
                "Reads the variable {} and sends it to {}.",
                "会读取变量 {} 并发送给 {}。",
            ),
            used.name,
        );
        view! { <span class="cause warning">{fill(&wording, used.sent_to)}</span> }
    };
    let kept = (!vendor_fields.is_empty()).then(|| {
        fill(
            t("Kept for reference only: {}", "仅作参考保留：{}"),
            vendor_fields.join(", "),
        )
    });
    let sandbox = form.settings.plain.sandbox.clone();
    let is_open = move || standing != Standing::Present && !is_variant || decision.is_chosen.get();
    let add = fill(t("Add {}", "添加 {}"), &form.service.name);
    view! {
        <div class="row tall top">
            <Checkbox label=add value=decision.is_chosen />
            <div class="stack grow">
                <div class="title">
                    <span class="label">{form.service.name.clone()}</span>
                    <Badge tone text />
                    <Hint text=form.settings.plain.source.clone().unwrap_or_default() />
                </div>
                <CodeBlock text=facts(&form) />
                {variables.into_iter().map(sends).collect_view()}
                <Hint text=kept.unwrap_or_default() />
                <Show when=is_open>
                    <Completion accepted=decision.accepted.into() placeholders=placeholders.clone() />
                    {sandbox.clone().map(|sandbox| view! { <SandboxOffer accepted=decision.accepted.into() sandbox /> })}
                </Show>
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn SandboxOffer(accepted: Binding<Accepted>, sandbox: model::Sandbox) -> impl IntoView {
    let value = accepted.part(
        |accepted| accepted.sandbox,
        |accepted, on| accepted.sandbox = on,
    );
    let folders = [sandbox.read, sandbox.write].concat().join(", ");
    let wording = if sandbox.network {
        t(
            "It gets the network, and these of your folders: {}. Linux only.",
            "它可以使用网络，以及你的这些文件夹：{}。仅限 Linux。",
        )
    } else {
        t(
            "It gets no network, and these of your folders: {}. Linux only.",
            "它不能使用网络，可以使用你的这些文件夹：{}。仅限 Linux。",
        )
    };
    let text = move || {
        let mut folders = folders.clone();
        for (placeholder, value) in accepted.value.get().values {
            let value = if value.is_empty() { "…" } else { &value };
            folders = folders.replace(&placeholder, value);
        }
        fill(
            wording,
            if folders.is_empty() {
                t("none", "无")
            } else {
                &folders
            },
        )
    };
    view! {
        <SwitchRow label=t("Run in a sandbox", "在沙箱中运行") value />
        <div class="hint">{text}</div>
    }
}

/// The name, and a value for each placeholder.
#[component]
fn Completion(accepted: Binding<Accepted>, placeholders: Vec<Placeholder>) -> impl IntoView {
    let name = accepted.part(
        |accepted| accepted.name.clone(),
        |accepted, name| accepted.name = name,
    );
    let input = move |(index, placeholder): (usize, Placeholder)| {
        let value = accepted.part(
            move |accepted| accepted.values[index].clone(),
            move |accepted, value| accepted.values[index] = value,
        );
        let bare = placeholder
            .text
            .trim_matches(['$', '{', '}', '<', '>', ' '])
            .trim_start_matches("input:");
        let label = if placeholder.required {
            format!("{bare} *")
        } else if placeholder.optional {
            fill(t("{} (optional)", "{}（可选）"), bare)
        } else {
            bare.to_owned()
        };
        let kind = if placeholder.secret {
            TextKind::Password
        } else {
            TextKind::Line
        };
        view! {
            <Labelled label=label.clone() hint=placeholder.description>
                <TextInput kind label value />
            </Labelled>
        }
    };
    let label = t("Name", "名称");
    view! {
        <div class="columns">
            <Labelled label>
                <TextInput label value=name />
            </Labelled>
            {placeholders.into_iter().enumerate().map(input).collect_view()}
        </div>
    }
}

#[component]
fn SkippedRow(entry: Skipped) -> impl IntoView {
    view! {
        <div class="row tall">
            <div class="tool">
                <div class="title">
                    <span class="label">{entry.name}</span>
                    <Badge tone=Tone::Warning text=t("skipped", "已跳过") />
                </div>
                <Hint text=entry.why.as_ref().map_or(entry.reason, say) />
            </div>
        </div>
    }
}

/// The exact command or URL, and all else that decides what it can do.
fn facts(form: &ServiceForm) -> String {
    let service = &form.service;
    let settings = &form.settings.plain;
    let quoted = |word: &String| {
        if word.is_empty() || word.contains([' ', '"', '\'']) {
            json(word)
        } else {
            word.clone()
        }
    };
    let mut lines = vec![if form.is_local() {
        std::iter::once(&service.command)
            .chain(&service.args)
            .map(quoted)
            .collect::<Vec<_>>()
            .join(" ")
    } else {
        format!("{} ({})", service.url, transport_label(service.transport))
    }];
    lines.extend(
        service
            .env
            .iter()
            .map(|(name, value)| format!("{name}={value}")),
    );
    lines.extend(
        service
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}")),
    );
    let token = &service.authorization.bearer_token;
    let others = [
        ("bearer_token", (!token.is_empty()).then(|| json(token))),
        ("cwd", settings.cwd.as_ref().map(json)),
        ("env_file", settings.env_file.as_ref().map(json)),
        ("allow_tools", settings.allow_tools.as_ref().map(json)),
        (
            "deny_tools",
            (!settings.deny_tools.is_empty()).then(|| json(&settings.deny_tools)),
        ),
    ];
    lines.extend(
        others
            .into_iter()
            .filter_map(|(key, value)| Some(format!("{key} = {}", value?))),
    );
    lines
        .iter()
        .map(|line| model::printable(line))
        .collect::<Vec<_>>()
        .join("\n")
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
