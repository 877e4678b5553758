//! The form of one service: loading, testing and saving it.

use model::Problem;
use model::api::TestResult;
use model::forms::ServiceForm;

use super::Followed;
use super::fields::ServiceFields;
use super::secrets::SecretsInFile;
use crate::dom::{focus, scroll_to};
use crate::form::{Form, FormFields, RevealButton, SaveBar};
use crate::links::use_query;
use crate::prelude::*;
use crate::saving::gone;
use crate::words::transport_label;

#[component]
pub(super) fn StoredServiceEditor(service: Followed) -> impl IntoView {
    let address = service.address;
    let revealed = RwSignal::new(false);
    let form = Form::stored_at(move || match address.get() {
        // Another entry may have its name by now.
        address if service.follower.read().is_gone() => Err(gone(&address)),
        address if revealed.get() => Ok(api::reveal_service(&address)),
        address => Ok(api::service(&address)),
    });

    let stored_problems = ui().watch(move |state| {
        let position = ui().services.read().get_index_of(&*address.read());
        let own = state
            .problems
            .iter()
            .filter(|problem| position.is_some() && problem.service == position);
        // Without its place in the file, which changes with any edit above it.
        own.map(|problem| Problem {
            service: None,
            line: None,
            ..problem.clone()
        })
        .collect::<Vec<_>>()
    });
    Effect::new(move || form.status.problems.set(stored_problems.get()));

    let field_at_fault = use_query("field");
    Effect::new(move || {
        if let Some(path) = field_at_fault.get().filter(|_| form.status.is_loaded.get()) {
            focus(inputs_at(&path));
        }
    });

    let request = move |stored: &ServiceForm, shown: &ServiceForm| {
        service.next_name.set_value(shown.service.name.clone());
        let mended: Vec<_> = stored_problems
            .get_untracked()
            .into_iter()
            .map(|problem| problem.path)
            .collect();
        api::patch_service(
            &address.read_untracked(),
            &shown.patch_from(stored, &mended),
        )
    };
    let actions = move || view! { <RevealButton form revealed /> };
    view! {
        <ServiceEditor form actions on_save=move || form.review(request, || ()) />
        <SecretsInFile form address />
    }
}

/// A selector for the inputs of the field that holds this path. A refused token is in its own field, or in a header.
fn inputs_at(path: &str) -> String {
    let fields = match path.split_once('.') {
        _ if path == "authorization" => vec!["authorization.bearer_token", "headers"],
        Some((table @ ("env" | "headers"), _)) => vec![table],
        _ => vec![path],
    };
    fields
        .iter()
        .map(|field| format!("[data-field='{field}'] :is(input, textarea, button)"))
        .collect::<Vec<_>>()
        .join(",")
}

#[component]
pub(super) fn ServiceEditor(
    form: Form<ServiceForm>,
    #[prop(into)] on_save: Callback<()>,
    #[prop(optional, into)] actions: ViewFnOnce,
) -> impl IntoView {
    // What a test depends on. Its result holds only for as long as this stays the same.
    let connection = Memo::new(move |_| {
        let mut shown = form.shown();
        shown.service.name.clear();
        shown.service.enabled = true;
        shown
    });
    let testing = Job::new();
    let result = RwSignal::new(None::<TestResult>);
    Effect::new(move || {
        depend_on(connection);
        testing.cancel();
        result.set(None);
    });
    let test = move || {
        if !form.status.can_send() {
            return;
        }
        result.set(None);
        let request = api::test_service(&untrack(|| form.shown()));
        testing.start(async move {
            match request.send().await {
                Ok(found) => result.set(Some(found)),
                Err(failure) => form.status.fail(failure),
            }
        });
    };
    view! {
        <Submittable on_submit=on_save>
            <Card title=t("Connection", "连接设置") actions>
                <FormFields status=form.status>
                    <ServiceFields form />
                </FormFields>
            </Card>
            {move || result.get().map(|result| view! { <TestOutcome result /> })}
            <SaveBar status=form.status>
                <JobProgress job=testing label=t("Connecting…", "正在连接…") />
                <Button
                    icon=icons::LuZap
                    label=t("Test connection", "测试连接")
                    disabled=testing.running()
                    on_click=test
                />
            </SaveBar>
        </Submittable>
    }
    .into_any()
}

#[component]
fn TestOutcome(result: TestResult) -> impl IntoView {
    scroll_to(".test-result");
    if let Some(cause) = &result.failure {
        return view! {
            <div class="test-result">
                <Notice tone=Tone::Bad text=say(cause) />
            </div>
        }
        .into_any();
    }
    let mut summary = fill(
        t(
            "The connection works. Tools found: {}.",
            "连接成功，发现 {} 个工具。",
        ),
        result.tools.len(),
    );
    if let Some(working) = result.working_transport {
        summary += &fill(
            t(" It only answers as {}.", "该服务只能通过{}连接。"),
            transport_label(working),
        );
    }
    let tools = result.tools.into_iter().map(|tool| {
        view! {
            <div class="tool">
                <span class="mono">{tool.name}</span>
                <span class="hint clamp">{tool.description}</span>
            </div>
        }
    });
    view! {
        <div class="test-result card fields">
            <Notice tone=Tone::Good text=summary />
            <div class="found-tools">{tools.collect_view()}</div>
        </div>
    }
    .into_any()
}
