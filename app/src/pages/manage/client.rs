//! `[mcp.client]`: what services may ask of the console.

use crate::form::Form;
use crate::prelude::*;

const ROOTS: &str = "client.roots.items";

pub fn form() -> AnyView {
    let form = Form::new();
    form.load(Request::get("/mcp"), |_| ());
    let save = Callback::new(move |()| {
        form.submit(Request::patch("/mcp", &form.patch()), move || form.load(Request::get("/mcp"), |_| ()))
    });
    let sections = move || {
        let sections = [identity(form), roots(form), sampling(form), elicitation(form)];
        group("", sections.into_iter().map(|fields| group("fields", fields)).collect())
    };
    let description = t(
        "What the console tells services about itself, and what they may ask of it.",
        "控制台向服务声明的身份，以及服务可以向它请求的能力。",
    );
    vec![
        card(t("Client capabilities", "客户端能力"), description, vec![], vec![form.view(sections)]),
        form.save_bar(vec![], save),
    ]
    .into_any()
}

fn identity(form: Form) -> Vec<AnyView> {
    let name = form.text_field("client.client_name", t("Client name", "客户端名称"), "MaiBot", "");
    vec![group(
        "columns",
        vec![name, form.text_field("client.client_version", t("Client version", "客户端版本"), "1.0.0", "")],
    )]
}

fn roots(form: Form) -> Vec<AnyView> {
    let edit = move |change: &dyn Fn(&mut Vec<Value>)| {
        let mut items = form.peek(ROOTS).as_array().cloned().unwrap_or_default();
        change(&mut items);
        form.set(ROOTS, items.into());
    };
    let root = move |index: usize| {
        let path = |key| format!("{ROOTS}.{index}.{key}");
        let enabled = path("enabled");
        let toggle = move |on: bool| form.set(&enabled, on.into());
        let parts = vec![
            switch(fill(t("Enable root {}", "启用 Root {}"), index + 1), form.is_on(&path("enabled")).into(), toggle),
            form.text_field(&path("uri"), t("Folder or URI", "目录或 URI"), "/home/mai/data", ""),
            form.text_field(&path("name"), t("Display name", "显示名称"), "", ""),
            icon_button(icons::LuX, fill(t("Remove root {}", "移除 Root {}"), index + 1), move || {
                edit(&|items| drop(items.remove(index)))
            }),
        ];
        group("input-row labelled", parts)
    };
    let count = Memo::new(move |_| form.get(ROOTS).as_array().map_or(0, Vec::len));
    let add = move || edit(&|items| items.push(json!({"enabled": true, "uri": "", "name": ""})));
    vec![
        form.switch_field(
            "client.roots.enable",
            t("Roots", "Roots（目录）"),
            t("Tell services which folders they may work in.", "告知服务可以使用哪些目录。"),
        ),
        live(move || (0..count.get()).map(root).collect::<Vec<_>>().into_any()),
        group("", vec![button(Look::Plain, Some(icons::LuPlus), t("Add root", "添加 Root"), add)]),
    ]
}

fn sampling(form: Form) -> Vec<AnyView> {
    let explanation =
        t("Let services ask your model for completions. This costs tokens.", "允许服务调用你的模型。这会消耗 Token。");
    let details = move || {
        let problem = ui().watch(|state| state.sampling_problem.clone());
        let own = t(
            "An OpenAI-compatible API. When set, it is used instead of the task.",
            "兼容 OpenAI 的 API。填写后将取代上面的模型任务。",
        );
        let endpoint = vec![
            form.optional_field(
                "sampling.base_url",
                t("Model endpoint", "模型端点"),
                "https://api.example.com/v1",
                own,
            ),
            form.optional_field("sampling.model", t("Model", "模型"), "", ""),
            form.optional_field("sampling.api_key", t("API key", "API 密钥"), "", ""),
        ];
        let each = t("For each service.", "按服务分别计算。");
        let caps = vec![
            form.number_field("sampling.requests_per_minute", t("Requests per minute", "每分钟请求数"), "10", each),
            form.number_field("sampling.tokens_per_hour", t("Tokens per hour", "每小时 Token 数"), "100000", each),
            form.number_field("sampling.max_tokens", t("Tokens per answer", "单次回答 Token 上限"), "4096", ""),
        ];
        vec![
            live(move || problem.get().map_or_else(nothing, |why| notice(Tone::Warning, say(&why), nothing()))),
            form.text_field(
                "client.sampling.task_name",
                t("Model task", "模型任务名"),
                "planner",
                t("A task in MaiBot's model_config.toml.", "麦麦 model_config.toml 中的任务。"),
            ),
            group("columns", endpoint),
            group("columns", caps),
            form.switch_field("client.sampling.tool_support", t("Tools in sampling", "Sampling 中使用工具"), ""),
            form.switch_field(
                "client.sampling.include_context_support",
                t("Declare includeContext support", "声明支持 includeContext"),
                "",
            ),
        ]
    };
    capability(form, "client.sampling.enable", t("Sampling", "Sampling（模型调用）"), explanation, details)
}

fn elicitation(form: Form) -> Vec<AnyView> {
    let explanation =
        t("Let services ask a person to fill in a form or open a page.", "允许服务请求用户填写表单或打开网页。");
    let details = move || {
        vec![
            form.switch_field("client.elicitation.allow_form", t("Allow forms", "允许表单"), ""),
            form.switch_field("client.elicitation.allow_url", t("Allow URLs", "允许 URL"), ""),
        ]
    };
    capability(form, "client.elicitation.enable", t("Elicitation", "Elicitation（用户输入）"), explanation, details)
}

/// A switch, and the fields that matter while it is on.
fn capability(
    form: Form,
    path: &str,
    label: &'static str,
    explanation: &'static str,
    details: impl Fn() -> Vec<AnyView> + Send + Sync + 'static,
) -> Vec<AnyView> {
    let on = form.is_on(path);
    vec![
        form.switch_field(path, label, explanation),
        live(move || when(on.get(), || group("nested", untrack(&details)))),
    ]
}
