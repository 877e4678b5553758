//! Adding a service: by hand, from pasted text, or as a copy.

use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use model::api::Source;
use model::draft::{Draft, FormValue};
use model::forms::ServiceForm;

use super::BackLinks;
use super::editor::ServiceEditor;
use crate::form::Form;
use crate::links::{MANAGE, use_address};
use crate::prelude::*;
use crate::tasks::debounced;
use crate::words::failure_text;

#[component]
pub fn NewServicePage() -> impl IntoView {
    let form = Form::new(ServiceForm::default());
    if let Some(original) = use_address().get_untracked() {
        start_as_copy(form, original);
    }
    let navigate = use_navigate();
    let save = move || {
        let navigate = navigate.clone();
        // Against a blank form, so that a copy takes along no field that is not on show.
        let request = |_: &ServiceForm, shown: &ServiceForm| {
            api::add_service(&shown.as_shown(&ServiceForm::default()))
        };
        form.review(request, move || {
            navigate(MANAGE, NavigateOptions::default())
        });
    };
    view! {
        <BackLinks />
        <PageHeader title=t("Add service", "添加服务") />
        <PasteBox form />
        <ServiceEditor form on_save=save />
    }
    .into_any()
}

fn start_as_copy(form: Form<ServiceForm>, original: Address) {
    form.status.is_loaded.set(false);
    let job = Job::new();
    Effect::new(move || {
        let request = api::service(&original);
        job.start(async move {
            match request.send().await {
                Ok(mut copy) => {
                    copy.service.name += "-copy";
                    form.draft.set(Draft::new(copy));
                    form.status.is_loaded.set(true);
                }
                Err(failure) => form.status.load_failure.set(Some(failure)),
            }
        });
    });
}

/// Fills the form from a command line or a snippet, through the importer.
#[component]
fn PasteBox(form: Form<ServiceForm>) -> impl IntoView {
    let typed = RwSignal::new(String::new());
    let note = RwSignal::new(String::new());
    let pasted_before = StoredValue::new(ServiceForm::default());
    let read = async move |text: String| {
        let preview = api::preview_import(&Source::Text(text))
            .send()
            .await
            .map_err(|failure| failure_text(&failure))?;
        let Some(first) = preview.services.first() else {
            let reasons = preview
                .skipped
                .iter()
                .filter_map(|skipped| skipped.why.as_ref())
                .map(say);
            return Err(reasons.collect::<Vec<_>>().join("\n"));
        };
        let mut pasted = first.form.clone();
        // The importer's choices for these are not in the pasted text.
        pasted.service.enabled = true;
        pasted.settings.plain.pinned = false;
        form.draft.update(|draft| {
            draft.typed = draft
                .typed
                .filled_from(&pasted_before.read_value(), &pasted)
        });
        form.status.problems.write().clear();
        pasted_before.set_value(pasted);
        let has_more = t(
            "This filled in the first service. Import adds them all.",
            "已填入第一个服务。如需全部添加，请使用“导入”。",
        );
        Ok(if preview.services.len() > 1 {
            has_more.to_owned()
        } else {
            String::new()
        })
    };

    let job = Job::new();
    let settled = debounced(typed);
    Effect::new(move || {
        let text = settled.get();
        note.set(String::new());
        job.cancel();
        if !text.trim().is_empty() {
            job.restart(async move { note.set(read(text).await.unwrap_or_else(|why| why)) });
        }
    });
    let label = t("Paste a command line or snippet", "粘贴命令或配置片段");
    view! {
        <div class="card fields paste">
            <Labelled label hint=note>
                <TextInput
                    kind=TextKind::Lines
                    label
                    placeholder="npx -y @modelcontextprotocol/server-memory"
                    value=typed
                />
            </Labelled>
        </div>
    }
}
