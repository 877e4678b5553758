//! One call at a time: its arguments, its progress and its result.

use std::time::Duration;

use model::ExactJson;
use model::api::CallProgress;

use super::result::CallResult;
use crate::api::Call;
use crate::prelude::*;
use crate::tasks::every;

#[derive(Clone, Copy)]
pub struct Runner {
    job: Job,
    /// What the running call's progress is asked for by.
    id: StoredValue<String>,
    /// With the milliseconds that it took.
    outcome: RwSignal<Option<(Result<ExactJson, Failure>, f64)>>,
}

impl Runner {
    pub fn new() -> Self {
        Self {
            job: Job::new(),
            id: StoredValue::default(),
            outcome: RwSignal::new(None),
        }
    }

    pub fn start(self, call: &Call) {
        if self.job.running().get_untracked() {
            return;
        }
        self.id.set_value(js_sys::Math::random().to_string());
        let request = api::call(&self.id.read_value(), call);
        self.job.start(async move {
            self.outcome.set(None);
            let began = js_sys::Date::now();
            let result = request.send().await;
            self.outcome
                .set(Some((result, js_sys::Date::now() - began)));
            crate::dom::scroll_to(".result");
        });
    }
}

/// Its children edit the arguments.
#[component]
pub fn RunForm(
    runner: Runner,
    #[prop(optional)] description: String,
    #[prop(optional, into)] actions: ViewFnOnce,
    verb: &'static str,
    #[prop(into)] on_run: Callback<()>,
    children: Children,
) -> impl IntoView {
    let running = runner.job.running();
    view! {
        <Submittable on_submit=on_run>
            {(!description.is_empty())
                .then(|| view! { <CodeBlock class="prose" text=description /> })}
            <Card title=t("Arguments", "参数") actions>
                <div class="fields generated">{children()}</div>
            </Card>
            {move || {
                runner
                    .outcome
                    .get()
                    .map(|(outcome, milliseconds)| view! { <CallResult outcome milliseconds /> })
            }} <div class="save-bar sticky">
                <div class="actions">
                    <Show when=move || running.get()>
                        <Progress runner />
                    </Show>
                    <JobProgress job=runner.job label=t("Running…", "正在运行…") />
                    <Button look=Look::Primary icon=icons::LuPlay label=verb disabled=running />
                </div>
            </div>
        </Submittable>
    }
    .into_any()
}

#[component]
fn Progress(runner: Runner) -> impl IntoView {
    let tick = every(Duration::from_millis(300));
    let reported = latest(fetched(move || {
        tick.track();
        api::call_progress(&runner.id.read_value())
    }));
    move || {
        let CallProgress {
            progress,
            total,
            message,
        } = reported.get()??;
        let share = total.map(|total| (progress / total).to_string());
        Some(view! {
            <Hint text=message.unwrap_or_default() />
            <progress aria-label=t("Progress", "进度") value=share></progress>
        })
    }
}
