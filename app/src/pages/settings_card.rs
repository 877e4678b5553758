//! The frame of each form that edits a part of the console's settings.

use model::api::SettingsForm;
use model::draft::MergePatch;

use crate::form::{Form, FormFields, SaveBar};
use crate::prelude::*;

/// The children are the fields. `actions` stand beside the button that saves.
#[component]
pub fn SettingsCard(
    form: Form<SettingsForm>,
    title: &'static str,
    #[prop(optional)] description: &'static str,
    #[prop(optional, into)] actions: ViewFnOnce,
    children: ChildrenFn,
) -> impl IntoView {
    view! {
        <Submittable on_submit=move || review_settings(form)>
            <Card title description>
                <FormFields status=form.status>
                    <div class="fields">{children()}</div>
                </FormFields>
            </Card>
            <SaveBar status=form.status>{actions.run()}</SaveBar>
        </Submittable>
    }
    .into_any()
}

pub fn review_settings(form: Form<SettingsForm>) {
    form.review(
        |stored, shown| api::patch_settings(&MergePatch::between(stored, shown)),
        || (),
    );
}
