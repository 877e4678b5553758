//! Runs a tool, or fetches a prompt or resource, the way an agent would.

mod result;

use std::time::Duration;

use leptos_router::hooks::use_query_map;
use model::api::{CallProgress, Failure, ToolPage, ToolRow};

use crate::form::{Input, shown};
use crate::prelude::*;
use crate::schema_form::SchemaForm;

pub fn page() -> AnyView {
    let query = use_query_map();
    live(move || {
        let asked = ["tool", "prompt", "resource"].into_iter().find_map(|kind| Some((kind, query.read().get(kind)?)));
        let (kind, name) = asked.unwrap_or_default();
        let (back, header) =
            (back_link(t("Back to tools", "返回工具"), "/tools"), page_header(name.clone(), "", vec![]));
        let content = untrack(|| match kind {
            "tool" => tool(name),
            "prompt" => prompt(name),
            _ => resource(name),
        });
        vec![back, header, content].into_any()
    })
}

fn tool(name: String) -> AnyView {
    let path = format!("/tools?name={}", encode(&name));
    Fetch::<ToolPage>::new(move || Request::get(&path)).view(move |page| match page.tools.first() {
        Some(tool) => tool_form(tool.clone()),
        None => not_offered(&name),
    })
}

fn tool_form(tool: ToolRow) -> AnyView {
    let ToolRow { exposed_name: name, description, destructive, input_schema, .. } = tool;
    let (form, runner) = (SchemaForm::new(input_schema.unwrap_or_default()), Runner::new());
    let (mode, typed) = (RwSignal::new("form".to_owned()), RwSignal::new(String::new()));
    // The text goes out as it was typed, so that no number is rounded on the way.
    let arguments = move || match (mode.get_untracked().as_str(), form.unreadable.read_untracked().first()) {
        ("form", None) => Ok(form.value.get_untracked().to_string()),
        ("form", Some(label)) => Err(fill(t("“{}” has no valid value yet.", "“{}”的值无效。"), label)),
        _ => match serde_json::from_str(&typed.read_untracked()) {
            Ok(Value::Object(_)) => Ok(typed.get_untracked()),
            _ => Err(t("The arguments must be a JSON object.", "参数必须是 JSON 对象。").to_owned()),
        },
    };
    let change_mode = Callback::new(move |new: &str| {
        match arguments().and_then(|text| serde_json::from_str::<Value>(&text).map_err(|error| error.to_string())) {
            Ok(value) => {
                typed.set(format!("{value:#}"));
                form.value.set(value);
                mode.set(new.into());
            }
            Err(problem) => {
                Toast::new(Tone::Warning, problem).show();
                mode.notify();
            }
        }
    });
    let run = move || {
        let params = match arguments() {
            Ok(arguments) => format!(r#"{{"name":{},"arguments":{arguments}}}"#, json!(name)),
            Err(problem) => return Toast::new(Tone::Warning, problem).show(),
        };
        let start = move || runner.start("tools/call", &params);
        if !destructive {
            return start();
        }
        let body = || {
            t("The service says that this tool may delete or overwrite things.", "服务声明此工具可能删除或覆盖数据。")
                .into_any()
        };
        Dialog::new(fill(t("Run {}?", "运行 {}？"), &name), body).action(t("Run", "运行"), Look::Danger, start).open();
    };
    let shows_form = Memo::new(move |_| *mode.read() == "form");
    let raw = move || {
        Input {
            kind: "lines",
            ..Input::new(t("Arguments as JSON", "JSON 参数"), typed.get(), move |text| typed.set(text))
        }
        .view()
    };
    let editor = live(move || if shows_form.get() { untrack(|| form.view()) } else { untrack(raw) });
    let modes = segments(
        t("Editor", "编辑方式"),
        vec![("form", t("Form", "表单")), ("json", "JSON")],
        mode.into(),
        change_mode,
    );
    runner.view(description, vec![modes], editor, t("Run", "运行"), run)
}

fn prompt(name: String) -> AnyView {
    Fetch::<Value>::new(|| Request::get("/offers")).view(move |offers| {
        let Some(prompt) = offers["prompts"].as_array().into_iter().flatten().find(|prompt| prompt["name"] == name)
        else {
            return not_offered(&name);
        };
        let arguments = || prompt["arguments"].as_array().into_iter().flatten();
        let properties: Value = arguments()
            .map(|one| (shown(&one["name"]), json!({"type": "string", "description": one["description"]})))
            .collect();
        let required: Value =
            arguments().filter(|one| one["required"] == true).map(|one| one["name"].clone()).collect();
        let (form, runner, name) =
            (SchemaForm::new(json!({"properties": properties, "required": required})), Runner::new(), name.clone());
        let get = move || {
            runner.start("prompts/get", &json!({"name": name, "arguments": form.value.get_untracked()}).to_string())
        };
        runner.view(shown(&prompt["description"]), vec![], form.view(), t("Fetch", "获取"), get)
    })
}

fn resource(uri: String) -> AnyView {
    let (typed, runner) = (RwSignal::new(uri.clone()), Runner::new());
    let input = Input::new("URI", uri, move |text| typed.set(text)).labelled(hint(t(
        "In a template, replace each {…} with a value.",
        "如果是模板，请把每个 {…} 替换为实际的值。",
    )));
    runner.view(String::new(), vec![], input, t("Fetch", "获取"), move || {
        runner.start("resources/read", &json!({"uri": typed.get_untracked()}).to_string())
    })
}

fn not_offered(name: &str) -> AnyView {
    notice(Tone::Warning, say(&model::Code::NotOffered.with("name", name)), nothing())
}

#[derive(Clone, Copy)]
struct Runner {
    job: Job,
    path: StoredValue<String>,
    /// With the milliseconds that it took.
    outcome: RwSignal<Option<(Result<Value, Failure>, f64)>>,
}

impl Runner {
    fn new() -> Self {
        Self { job: Job::new(), path: StoredValue::default(), outcome: RwSignal::new(None) }
    }

    fn start(self, method: &str, params: &str) {
        self.path.set_value(format!("/calls/{}", js_sys::Math::random()));
        let request =
            Request::post_text(&self.path.get_value(), format!(r#"{{"method":"{method}","params":{params}}}"#));
        self.outcome.set(None);
        self.job.start(async move {
            let began = js_sys::Date::now();
            let result = request.json().await;
            self.outcome.set(Some((result, js_sys::Date::now() - began)));
            scroll_to(".result");
        });
    }

    fn view(
        self,
        description: String,
        modes: Vec<AnyView>,
        editor: AnyView,
        verb: &'static str,
        run: impl Fn() + 'static,
    ) -> AnyView {
        let run = button_unless(self.job.running(), Look::Primary, Some(icons::LuPlay), verb, run);
        let progress = live(move || when(self.job.running().get(), || self.progress()));
        let parts = vec![
            when(!description.is_empty(), || code_block("prose", description.into_any())),
            card(t("Arguments", "参数"), "", modes, vec![group("fields generated", vec![editor])]),
            live(move || self.outcome.read().as_ref().map_or_else(nothing, |(outcome, ms)| result::view(outcome, *ms))),
            group(
                "save-bar sticky",
                vec![group("actions", vec![progress, self.job.progress(t("Running…", "正在运行…")), run])],
            ),
        ];
        parts.into_any()
    }

    fn progress(self) -> AnyView {
        let tick = every(Duration::from_millis(300));
        let reported =
            Fetch::<Option<CallProgress>>::new(move || (tick.track(), Request::get(&self.path.read_value())).1);
        live(move || {
            reported.value.get().flatten().map_or_else(nothing, |CallProgress { progress, total, message }| {
                let share = total.map(|total| (progress / total).to_string());
                view! { {hint(message.unwrap_or_default())}<progress aria-label=t("Progress", "进度") value=share></progress> }.into_any()
            })
        })
    }
}
