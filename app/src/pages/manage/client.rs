//! `[mcp.client]`: what services may ask of the console.

use model::draft::MergePatch;
use model::forms::ClientForm;

use super::roots::Roots;
use crate::form::{Form, FormFields, NumberField, SaveBar, SwitchField, TextField, field};
use crate::prelude::*;

#[component]
pub fn ClientCapabilities() -> impl IntoView {
    let form = Form::stored(api::client);
    let save = move || {
        form.review(
            |stored, shown| api::patch_client(&MergePatch::between(stored, shown)),
            || (),
        )
    };
    let description = t(
        "What the console tells services about itself, and what they may ask of it.",
        "控制台向服务声明的身份，以及服务可以向它请求的能力。",
    );
    view! {
        <Submittable on_submit=save>
            <Card title=t("Client capabilities", "客户端能力") description>
                <FormFields status=form.status>
                    <div>
                        <div class="fields">
                            <Identity form />
                        </div>
                        <div class="fields">
                            <Roots form />
                        </div>
                        <div class="fields">
                            <Sampling form />
                        </div>
                        <div class="fields">
                            <Elicitation form />
                        </div>
                    </div>
                </FormFields>
            </Card>
            <SaveBar status=form.status />
        </Submittable>
    }
    .into_any()
}

#[component]
fn Identity(form: Form<ClientForm>) -> impl IntoView {
    view! {
        <div class="columns">
            <TextField
                field=field!(form, "client.client_name", mcp.client.client_name)
                label=t("Client name", "客户端名称")
                placeholder="MaiBot"
            />
            <TextField
                field=field!(form, "client.client_version", mcp.client.client_version)
                label=t("Client version", "客户端版本")
                placeholder="1.0.0"
            />
        </div>
    }
}

#[component]
fn Sampling(form: Form<ClientForm>) -> impl IntoView {
    let enable = field!(form, "client.sampling.enable", mcp.client.sampling.enable);
    view! {
        <SwitchField
            field=enable
            label=t("Sampling", "Sampling（模型调用）")
            hint=t(
                "Let services ask your model for completions. This costs tokens.",
                "允许服务调用你的模型。这会消耗 Token。",
            )
        />
        <Show when=move || enable.get()>
            <div class="nested">
                <SamplingModel form />
                <SamplingLimits form />
            </div>
        </Show>
    }
}

#[component]
fn SamplingModel(form: Form<ClientForm>) -> impl IntoView {
    let problem = ui().watch(|state| state.sampling_problem.clone());
    view! {
        {move || problem.get().map(|why| view! { <Notice tone=Tone::Warning text=say(&why) /> })}
        <TextField
            field=field!(form, "client.sampling.task_name", mcp.client.sampling.task_name)
            label=t("Model task", "模型任务名")
            placeholder="planner"
            hint=t(
                "A task in MaiBot's model_config.toml.",
                "麦麦 model_config.toml 中的任务。",
            )
        />
        <div class="columns">
            <TextField
                field=field!(form, "sampling.base_url", sampling.plain.base_url).or_empty()
                label=t("Model endpoint", "模型端点")
                placeholder="https://api.example.com/v1"
                hint=t(
                    "An OpenAI-compatible API. When set, it is used instead of the task.",
                    "兼容 OpenAI 的 API。填写后将取代上面的模型任务。",
                )
            />
            <TextField
                field=field!(form, "sampling.model", sampling.plain.model).or_empty()
                label=t("Model", "模型")
            />
            <TextField
                field=field!(form, "sampling.api_key", sampling.api_key)
                label=t("API key", "API 密钥")
            />
        </div>
    }
}

#[component]
fn SamplingLimits(form: Form<ClientForm>) -> impl IntoView {
    let each = t("For each service.", "按服务分别计算。");
    view! {
        <div class="columns">
            <NumberField
                field=field!(
                    form, "sampling.requests_per_minute", sampling.plain.requests_per_minute
                )
                label=t("Requests per minute", "每分钟请求数")
                placeholder="10"
                hint=each
            />
            <NumberField
                field=field!(form, "sampling.tokens_per_hour", sampling.plain.tokens_per_hour)
                label=t("Tokens per hour", "每小时 Token 数")
                placeholder="100000"
                hint=each
            />
            <NumberField
                field=field!(form, "sampling.max_tokens", sampling.plain.max_tokens)
                label=t("Tokens per answer", "单次回答 Token 上限")
                placeholder="4096"
            />
        </div>
        <SwitchField
            field=field!(form, "client.sampling.tool_support", mcp.client.sampling.tool_support)
            label=t("Tools in sampling", "Sampling 中使用工具")
        />
        <SwitchField
            field=field!(
                form, "client.sampling.include_context_support", mcp.client.sampling.include_context_support
            )
            label=t("Declare includeContext support", "声明支持 includeContext")
        />
    }
}

#[component]
fn Elicitation(form: Form<ClientForm>) -> impl IntoView {
    let enable = field!(
        form,
        "client.elicitation.enable",
        mcp.client.elicitation.enable
    );
    view! {
        <SwitchField
            field=enable
            label=t("Elicitation", "Elicitation（用户输入）")
            hint=t(
                "Let services ask a person to fill in a form or open a page.",
                "允许服务请求用户填写表单或打开网页。",
            )
        />
        <Show when=move || enable.get()>
            <div class="nested">
                <SwitchField
                    field=field!(
                        form, "client.elicitation.allow_form", mcp.client.elicitation.allow_form
                    )
                    label=t("Allow forms", "允许表单")
                />
                <SwitchField
                    field=field!(
                        form, "client.elicitation.allow_url", mcp.client.elicitation.allow_url
                    )
                    label=t("Allow URLs", "允许 URL")
                />
            </div>
        </Show>
    }
}
