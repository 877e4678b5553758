//! Runs a tool, or fetches a prompt or resource, the way an agent would.

mod result;
mod runner;

use model::api::ToolRow;
use model::{Code, ExactJson, JsonSchema};
use serde_json::{Value, json};

use self::runner::{RunForm, Runner};
use super::NotFound;
use crate::api::Call;
use crate::links::use_query;
use crate::prelude::*;
use crate::schema_form::{SchemaForm, initial_arguments, is_sendable};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    /// With the service that it is meant to be from, if the link says so.
    Tool(String, Option<String>),
    Prompt(String),
    Resource(String),
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
enum Editor {
    Form,
    Json,
}

#[component]
pub fn PlaygroundPage() -> impl IntoView {
    let [tool, service, prompt, resource] =
        ["tool", "service", "prompt", "resource"].map(use_query);
    let subject = move || {
        let asked = [
            tool.get().map(|name| Subject::Tool(name, service.get())),
            prompt.get().map(Subject::Prompt),
            resource.get().map(Subject::Resource),
        ];
        [asked
            .into_iter()
            .flatten()
            .next()
            .unwrap_or(Subject::Nothing)]
    };
    let page = |subject| {
        let (title, content) = match subject {
            Subject::Tool(name, service) => (
                name.clone(),
                view! { <ToolTrial name service /> }.into_any(),
            ),
            Subject::Prompt(name) => (name.clone(), view! { <PromptTrial name /> }.into_any()),
            Subject::Resource(uri) => (uri.clone(), view! { <ResourceTrial uri /> }.into_any()),
            Subject::Nothing => {
                return view! { <NotFound text=say(&Code::NotFound.into()) /> }.into_any();
            }
        };
        view! {
            <div class="back">
                <BackLink label=t("Back to tools", "返回工具") to="/tools" />
            </div>
            <PageHeader title />
            {content}
        }
        .into_any()
    };
    view! { <For each=subject key=Clone::clone children=page /> }
}

#[component]
fn ToolTrial(name: String, service: Option<String>) -> impl IntoView {
    let resource = fetched(move || {
        let (name, meant) = (name.clone(), service.clone());
        api::tools().query("name", &name).and_then(move |page| {
            let tool = page
                .tools
                .into_iter()
                .next()
                .ok_or_else(|| not_offered(&name))?;
            // A key with fewer services may get a tool whose name, without limits, is another service's.
            if meant.as_ref().is_some_and(|meant| *meant != tool.service) {
                let reason = Code::NameOwned
                    .with("name", &name)
                    .with("owner", &tool.service);
                return Err(Failure::new(409, reason));
            }
            Ok(tool)
        })
    });
    view! {
        <Loaded resource let:tool>
            <Hint text=fill(
                t("From the service “{}”.", "来自服务“{}”。"),
                tool.get_untracked().service,
            ) />
            <WhoseInstance service=tool.get_untracked().service />
            <ToolForm tool=tool.get_untracked() />
        </Loaded>
    }
}

#[component]
fn WhoseInstance(service: String) -> impl IntoView {
    let owner = ui().watch(move |state| {
        let mut rows = state
            .services
            .iter()
            .filter(|row| row.name.trim() == service);
        rows.find_map(|row| row.first_owner.clone())
    });
    let wording = t(
        "This runs on the instance of “{}”, so it sees and changes that agent's state.",
        "此调用在“{}”的实例上运行，会看到并改变该智能体的状态。",
    );
    move || Some(view! { <Notice tone=Tone::Info text=fill(wording, owner.get()?) /> })
}

#[component]
fn ToolForm(tool: ToolRow) -> impl IntoView {
    let ToolRow {
        exposed_name: name,
        description,
        destructive,
        input_schema,
        ..
    } = tool;
    let schema = JsonSchema::new(input_schema.unwrap_or_default());
    let in_form = RwSignal::new(initial_arguments(&schema));
    let as_json = RwSignal::new(String::new());
    let editor = RwSignal::new(Editor::Form);
    let arguments = move || match editor.get_untracked() {
        Editor::Form => Some(in_form.get_untracked()).filter(is_sendable),
        Editor::Json => {
            let parsed = ExactJson::parse(&as_json.read_untracked())
                .ok()
                .filter(|value| value.members().is_some());
            if parsed.is_none() {
                Toast::new(
                    Tone::Warning,
                    t(
                        "The arguments must be a JSON object.",
                        "参数必须是 JSON 对象。",
                    ),
                )
                .show();
            }
            parsed
        }
    };
    let switch_editor = move |other| match arguments() {
        Some(arguments) => {
            as_json.set(format!("{arguments:#}"));
            in_form.set(arguments);
            editor.set(other);
        }
        // The browser has moved the mark already.
        None => editor.notify(),
    };

    let runner = Runner::new();
    let asking = Job::new();
    let run = move || {
        let Some(arguments) = arguments() else { return };
        let name = name.clone();
        asking.start(async move {
            if !destructive || confirm_destructive(&name).await {
                runner.start(&Call::Tool { name, arguments });
            }
        });
    };
    let actions = move || {
        let options = vec![(Editor::Form, t("Form", "表单")), (Editor::Json, "JSON")];
        let value = Binding {
            value: editor.into(),
            set: Callback::new(switch_editor),
        };
        view! { <Segments<Editor> label=t("Editor", "编辑方式") options value /> }
    };
    let json_editor = move || {
        view! {
            <TextInput
                kind=TextKind::Lines
                label=t("Arguments as JSON", "JSON 参数")
                value=as_json
            />
        }
    };
    view! {
        <RunForm runner description actions verb=t("Run", "运行") on_run=run>
            <Show when=move || editor.get() == Editor::Form fallback=json_editor>
                <SchemaForm schema=schema.clone() value=in_form />
            </Show>
        </RunForm>
    }
}

async fn confirm_destructive(name: &str) -> bool {
    let text = t(
        "The service says that this tool may delete or overwrite things.",
        "服务声明此工具可能删除或覆盖数据。",
    );
    Prompt::new(fill(t("Run {}?", "运行 {}？"), name), move || text)
        .confirm(t("Run", "运行"), Look::Danger)
        .ask()
        .await
}

#[component]
fn PromptTrial(name: String) -> impl IntoView {
    let resource = fetched(move || {
        let name = name.clone();
        api::offers().and_then(move |offers| {
            let mut prompts = offers.get("prompts").items().iter();
            prompts
                .find(|prompt| prompt.get("name").as_str() == Some(&name))
                .map(ExactJson::rounded)
                .ok_or_else(|| not_offered(&name))
        })
    });
    view! {
        <Loaded resource let:prompt>
            <PromptForm prompt=prompt.get_untracked() />
        </Loaded>
    }
}

#[component]
fn PromptForm(prompt: Value) -> impl IntoView {
    let text = |key: &str| prompt[key].as_str().unwrap_or_default().to_owned();
    let name = text("name");
    let schema = schema_of_prompt(&prompt);
    let arguments = RwSignal::new(initial_arguments(&schema));
    let runner = Runner::new();
    let get = move || {
        runner.start(&Call::Prompt {
            name: name.clone(),
            arguments: arguments.get_untracked(),
        })
    };
    view! {
        <RunForm runner description=text("description") verb=t("Fetch", "获取") on_run=get>
            <SchemaForm schema value=arguments />
        </RunForm>
    }
}

/// A prompt lists its arguments, and each is a text.
fn schema_of_prompt(prompt: &Value) -> JsonSchema {
    let mut schema = json!({"properties": {}});
    let mut required = Vec::new();
    for argument in prompt["arguments"].as_array().into_iter().flatten() {
        let name = argument["name"].as_str().unwrap_or_default();
        schema["properties"][name] =
            json!({"type": "string", "description": argument["description"]});
        required.extend((argument["required"] == true).then_some(name));
    }
    schema["required"] = required.into();
    JsonSchema::new(ExactJson::parse(&schema.to_string()).unwrap_or_default())
}

#[component]
fn ResourceTrial(uri: String) -> impl IntoView {
    let value = RwSignal::new(uri);
    let runner = Runner::new();
    let hint = t(
        "In a template, replace each {…} with a value.",
        "如果是模板，请把每个 {…} 替换为实际的值。",
    );
    view! {
        <RunForm
            runner
            verb=t("Fetch", "获取")
            on_run=move || {
                runner
                    .start(
                        &Call::Resource {
                            uri: value.get_untracked(),
                        },
                    )
            }
        >
            <Labelled label="URI" hint>
                <TextInput label="URI" value />
            </Labelled>
        </RunForm>
    }
}

fn not_offered(name: &str) -> Failure {
    Failure::new(404, Code::NotOffered.with("name", name))
}
