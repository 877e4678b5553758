//! What a source holds, to be reviewed and completed before any of it is added.

use std::sync::Arc;

use model::Transport;
use model::api::{Candidate, Failure, Placeholder, Preview, ServiceForm, Standing};

use crate::form::Input;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Reader {
    pub job: Job,
    outcome: RwSignal<Option<Result<Preview, Failure>>>,
}

impl Reader {
    pub fn new() -> Self {
        Self { job: Job::new(), outcome: RwSignal::new(None) }
    }

    pub fn read(self, source: Value) {
        self.outcome.set(None);
        self.job.start(async move {
            self.outcome.set(Some(Request::post("/imports", &source).json().await));
            scroll_to(".preview");
        });
    }

    pub fn view(self) -> AnyView {
        let outcome = live(move || match self.outcome.get() {
            Some(Ok(preview)) => untrack(|| review(preview)),
            Some(Err(failure)) => failure_notice(&failure),
            None => nothing(),
        });
        group("preview stack wide", vec![self.job.progress(t("Reading…", "正在读取…")), outcome])
    }
}

fn review(preview: Preview) -> AnyView {
    let Preview { id, services, skipped } = preview;
    let choice = |(index, candidate): (usize, &Candidate)| {
        let values: Value = candidate
            .placeholders
            .iter()
            .map(|placeholder| (&placeholder.text, placeholder.default.as_str()))
            .collect();
        json!({"index": index, "name": candidate.name, "values": values, "chosen": candidate.standing == Standing::New})
    };
    let choices = RwSignal::new(services.iter().enumerate().map(choice).collect::<Vec<_>>());
    let chosen = move || choices.read().iter().filter(|choice| choice["chosen"] == true).cloned().collect::<Value>();
    let navigate = leptos_router::hooks::use_navigate();
    let add = move || {
        let (request, navigate) =
            (Request::post(&format!("/imports/{id}"), &json!({"services": untrack(chosen)})), navigate.clone());
        Review {
            saved: Arc::new(move || navigate("/plugins/mcp", Default::default())),
            ..Review::new(request.at(ui().revision()))
        }
        .start();
    };
    let add = button_unless(
        Signal::derive(move || chosen() == json!([])),
        Look::Primary,
        None,
        t("Add selected", "添加所选"),
        add,
    );

    let rows = services.into_iter().enumerate().map(|(index, candidate)| row(candidate, index, choices));
    let skipped = skipped.into_iter().map(|entry| {
        let title = group("title", vec![text("label", entry.name), badge(Tone::Warning, t("skipped", "已跳过"))]);
        group("row tall", vec![group("tool", vec![title, hint(entry.why.as_ref().map_or(entry.reason, say))])])
    });
    let description = t(
        "Check each command and URL: enabling a service later runs it.",
        "请核对每条命令和 URL：启用服务后就会运行它们。",
    );
    card(t("Preview", "预览"), description, vec![add], vec![group("rows", rows.chain(skipped).collect())])
}

fn row(candidate: Candidate, index: usize, choices: RwSignal<Vec<Value>>) -> AnyView {
    let Candidate { form, standing, name, placeholders, variables, vendor_fields } = candidate;
    let (own_name, source) = (form.service.name.clone(), form.settings.source.clone().unwrap_or_default());
    let standing_badge = match standing {
        Standing::New => badge(Tone::Good, t("new", "新服务")),
        Standing::Present => text("badge", fill(t("already present as “{}”", "已存在：“{}”"), &name)),
        Standing::Clash => badge(Tone::Warning, t("name taken: choose another", "名称已被占用，请另选")),
    };
    let mut parts = vec![
        group("title", vec![text("label", own_name.clone()), standing_badge, text("hint", source)]),
        code_block("", facts(&form).into_any()),
    ];
    let sends = |used: &model::api::VariableUse| {
        fill(
            &fill(t("Reads the variable {} and sends it to {}.", "会读取变量 {} 并发送给 {}。"), &used.name),
            &used.sent_to,
        )
    };
    parts.extend(variables.iter().map(|used| text("cause warning", sends(used))));
    parts.push(when(!vendor_fields.is_empty(), || {
        hint(fill(t("Kept for reference only: {}", "仅作参考保留：{}"), vendor_fields.join(", ")))
    }));
    if standing == Standing::Present {
        return group("row tall", vec![group("stack grow", parts)]);
    }

    let name = Input::new(t("Name", "名称"), name, move |text| choices.write()[index]["name"] = text.into())
        .labelled(nothing());
    let value = |placeholder: Placeholder| {
        let Placeholder { text: key, description, secret, required, default } = placeholder;
        let label = key.trim_matches(['$', '{', '}', '<', '>', ' ']).trim_start_matches("input:").to_owned()
            + if required { " *" } else { "" };
        let input = Input::new(label, default, move |text| choices.write()[index]["values"][&key] = text.into());
        Input { kind: if secret { "password" } else { "text" }, ..input }.labelled(hint(description))
    };
    parts.push(group("columns", std::iter::once(name).chain(placeholders.into_iter().map(value)).collect()));
    let chosen = Signal::derive(move || choices.read()[index]["chosen"] == true);
    let pick = checkbox(fill(t("Add {}", "添加 {}"), own_name), chosen, move |on| {
        choices.write()[index]["chosen"] = on.into()
    });
    group("row tall top", vec![pick, group("stack grow", parts)])
}

/// The exact command or URL, and all else that decides what it can do.
fn facts(form: &ServiceForm) -> String {
    let ServiceForm { service, settings } = form;
    let quoted = |word: &String| {
        if word.is_empty() || word.contains([' ', '"', '\'']) { json!(word).to_string() } else { word.clone() }
    };
    let mut lines = vec![match service.transport {
        Transport::Stdio => {
            std::iter::once(&service.command).chain(&service.args).map(quoted).collect::<Vec<_>>().join(" ")
        }
        remote => format!("{} ({})", service.url, transport_label(remote)),
    }];
    lines.extend(service.env.iter().map(|(name, value)| format!("{name}={value}")));
    lines.extend(service.headers.iter().map(|(name, value)| format!("{name}: {value}")));
    let token = Some(&service.authorization.bearer_token).filter(|token| !token.is_empty());
    let rest = json!({"bearer_token": token, "cwd": settings.cwd, "env_file": settings.env_file, "allow_tools": settings.allow_tools});
    lines.extend(
        rest.as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| format!("{key} = {value}")),
    );
    lines.extend((!settings.deny_tools.is_empty()).then(|| format!("deny_tools = {}", json!(settings.deny_tools))));
    lines.iter().map(|line| model::printable(line)).collect::<Vec<_>>().join("\n")
}
