//! The secrets that a service still has in its file, and moving one out of it.

use model::api::SecretMove;
use model::forms::ServiceForm;
use model::secret::HIDDEN;

use crate::form::{Form, FormOutcome, TextField, field};
use crate::prelude::*;

/// MaiBot could not read a secret that has left its own file, so nothing is offered there.
#[component]
pub fn SecretsInFile(
    form: Form<ServiceForm>,
    #[prop(into)] address: Signal<Address>,
) -> impl IntoView {
    let is_maibots = ui().watch(|state| state.shared_with_maibot);
    let fields = Memo::new(move |_| {
        let draft = form.draft.read();
        let texts = draft.current().service.texts().into_iter();
        let masked = texts.filter(|(_, text)| text.contains(HIDDEN));
        masked.map(|(field, _)| field).collect::<Vec<_>>()
    });
    let moving = RwSignal::new(None::<String>);
    let row = move |field: String| {
        let own = field.clone();
        view! {
            <li class="row">
                <span class="name mono">{field}</span>
                <Button label=t("Move to a secret", "移入机密") on_click=move || moving.set(Some(own.clone())) />
            </li>
        }
    };
    let description = t(
        "These values are written in the file and in its history.",
        "这些值以明文保存在配置文件及其历史中。",
    );
    view! {
        <Show when=move || !ui().is_viewer && !is_maibots.get() && !fields.read().is_empty()>
            <Card title=t("Secrets in the file", "文件中的机密") description>
                <ul class="rows">
                    <For each=move || fields.get() key=Clone::clone children=row />
                </ul>
            </Card>
        </Show>
        <For each=move || moving.get() key=Clone::clone let:field>
            <MoveDialog field address=address.get_untracked() on_close=move || moving.set(None) />
        </For>
    }
    .into_any()
}

#[component]
fn MoveDialog(
    field: String,
    address: Address,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let title = fill(t("Move {} to a secret", "把 {} 移入机密"), &field);
    let name = suggested_name(&address.name, &field);
    let form = Form::new(SecretMove { field, name });
    let submit = move || {
        let request = api::move_to_secret(&address, &untrack(|| form.shown()));
        form.status.submit(async move {
            let (tone, text) = if request.send().await?.remains {
                (
                    Tone::Warning,
                    t(
                        "Moved, but the same value is still in another place in the files.",
                        "已移入，但文件中的其他位置仍有相同的值。",
                    ),
                )
            } else {
                (
                    Tone::Good,
                    t(
                        "Moved, and taken out of the history.",
                        "已移入，并已从历史中清除。",
                    ),
                )
            };
            Toast::new(tone, text.to_owned()).show();
            crate::poll::after_change().await;
            on_close.run(());
            Ok(())
        });
    };
    let warning = t(
        "The value is never shown again, and this cannot be undone. The file and its history get a reference to it.",
        "之后将无法再查看该值，此操作也无法撤销。配置文件及其历史中只留下对它的引用。",
    );
    let actions =
        move || view! { <DialogButtons label=t("Move", "移入") job=form.status.job on_close /> };
    view! {
        <Dialog title on_close on_submit=submit actions>
            <div class="stack wide">
                <TextField field=field!(form, "name", name) label=t("The secret's name", "机密名称") />
                <Notice tone=Tone::Warning text=warning />
                <FormOutcome status=form.status />
            </div>
        </Dialog>
    }
}

fn suggested_name(service: &str, field: &str) -> String {
    let last = field
        .strip_prefix("env.")
        .or(field.strip_prefix("headers."));
    let name = format!("{service}_{}", last.unwrap_or("token")).to_ascii_uppercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}
