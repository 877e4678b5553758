//! A form generated from a JSON Schema. It shows all of its value, and what it shows is what is sent.
//!
//! An optional field is sent only while its box is ticked, so an empty text or list is sent as typed.

mod controls;

use model::{ExactJson, JsonSchema, Problem, SchemaKind};

use self::controls::Control;
use crate::prelude::*;

/// One place in the value.
#[derive(Clone)]
struct Slot {
    schema: JsonSchema,
    /// `None` is a member that is left out.
    value: Binding<Option<ExactJson>>,
    label: String,
    depth: usize,
    /// It cannot be left out.
    is_always_sent: bool,
}

#[component]
pub fn SchemaForm(
    schema: JsonSchema,
    value: RwSignal<ExactJson>,
    /// A field that is left out takes its default all the same, so one that has a default cannot be left out.
    #[prop(optional)]
    fills_defaults: bool,
    /// Each is shown at the property that its path names.
    #[prop(optional, into)]
    problems: Signal<Vec<Problem>>,
) -> impl IntoView {
    let has_no_properties = schema.property_names().is_empty();
    let is_empty = move || {
        has_no_properties
            && value
                .read()
                .members()
                .is_none_or(|members| members.is_empty())
    };
    let whole = Binding::from(value).part(
        |value| Some(value.clone()),
        |value, new| *value = new.unwrap_or_default(),
    );
    let parent = Slot {
        schema,
        value: whole,
        label: String::new(),
        depth: 0,
        is_always_sent: true,
    };
    view! {
        <Members parent fills_defaults problems />
        <Show when=is_empty>
            <Hint text=t("Nothing to fill in.", "无需填写任何内容。") />
        </Show>
    }
    .into_any()
}

/// What a form for this schema starts with.
pub fn initial_arguments(schema: &JsonSchema) -> ExactJson {
    ExactJson::Object(schema.initial().members().cloned().unwrap_or_default())
}

/// Whether the value can be sent. If not, the focus goes to the field whose text is no value.
pub fn is_sendable(value: &ExactJson) -> bool {
    let is_json = serde_json::to_string(value).is_ok();
    if !is_json {
        crate::dom::focus(".generated [aria-invalid=true]");
    }
    is_json
}

/// The schema's properties, and any other member that the value has.
#[component]
fn Members(
    parent: Slot,
    #[prop(optional)] fills_defaults: bool,
    #[prop(optional)] problems: Signal<Vec<Problem>>,
) -> impl IntoView {
    let class = if parent.depth == 0 {
        "stack wide generated"
    } else {
        "nested"
    };
    let properties = parent.schema.property_names();
    let object = parent.value;
    // Once shown, a member stays on show, so that it can be ticked again.
    let names = Memo::new(move |shown: Option<&Vec<String>>| {
        let mut names = shown.unwrap_or(&properties).clone();
        for name in object
            .value
            .read()
            .iter()
            .filter_map(ExactJson::members)
            .flat_map(|members| members.keys())
        {
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        names
    });
    let member = move |name: String| {
        let mut place = parent.member(&name);
        place.is_always_sent |= fills_defaults && place.schema.default().is_some();
        let is_required = parent.schema.requires(&name);
        let title = place.schema.title().unwrap_or(&name).to_owned();
        let problem = Signal::derive(move || {
            let problems = problems.read();
            problems
                .iter()
                .find(|problem| problem.path == name)
                .map(|problem| say(&problem.reason))
        });
        view! { <Member place title is_required problem /> }
    };
    view! {
        <div class=class>
            <For each=move || names.get() key=Clone::clone children=member />
        </div>
    }
    .into_any()
}

#[component]
fn Member(
    place: Slot,
    title: String,
    is_required: bool,
    problem: Signal<Option<String>>,
) -> impl IntoView {
    let description = place.schema.description().to_owned();
    let schema = place.schema.clone();
    // Unticking a box and ticking it again loses nothing.
    let set_aside = StoredValue::new(schema.initial());
    let is_sent = place.value.part(Option::is_some, move |value, is_sent| {
        if let Some(typed) = value.take() {
            set_aside.set_value(typed);
        }
        *value = is_sent.then(|| set_aside.get_value());
    });
    let has_box = match schema.kind() {
        // Its one control says whether it is sent too.
        SchemaKind::Boolean => false,
        // It has no control while it is left out.
        SchemaKind::Object | SchemaKind::List if !is_sent.value.get_untracked() => true,
        _ => !place.is_always_sent,
    };
    let need = match (is_required, has_box) {
        (true, _) => t("required", "必填"),
        (false, true) => t("sent if ticked", "勾选后才发送"),
        (false, false) => "",
    };
    let send = fill(t("Send {}", "发送 {}"), &place.label);
    view! {
        <div class="field">
            <div class="field-title">
                {has_box.then(|| view! { <Checkbox label=send value=is_sent /> })}
                <span class="label">{title}</span> <Hint text=need />
            </div>
            <Control place invalid=Signal::derive(move || problem.read().is_some()) />
            {move || problem.get().map(|text| view! { <span class="problem">{text}</span> })}
            <Hint text=description />
        </div>
    }
    .into_any()
}

impl Slot {
    fn member(&self, name: &str) -> Self {
        let schema = self.schema.property(name);
        let title = schema.title().unwrap_or(name);
        let label = if self.depth == 0 {
            title.to_owned()
        } else {
            format!("{}.{title}", self.label)
        };
        let (read_key, written_key) = (name.to_owned(), name.to_owned());
        let value = self.value.part(
            move |object| object.as_ref()?.members()?.get(&read_key).cloned(),
            move |object, member| match (object, member) {
                (Some(ExactJson::Object(members)), Some(member)) => {
                    drop(members.insert(written_key.clone(), member))
                }
                (Some(ExactJson::Object(members)), None) => {
                    drop(members.shift_remove(&written_key))
                }
                _ => {}
            },
        );
        Self {
            value,
            label,
            depth: self.depth + 1,
            is_always_sent: self.schema.requires(name),
            schema,
        }
    }

    /// Setting it to `None` takes it out of its list.
    fn item(&self, index: usize) -> Self {
        let value = self.value.part(
            move |list| list.as_ref()?.items().get(index).cloned(),
            move |list, item| match (list, item) {
                (Some(ExactJson::List(items)), Some(item)) if index < items.len() => {
                    items[index] = item
                }
                (Some(ExactJson::List(items)), None) if index < items.len() => {
                    drop(items.remove(index))
                }
                _ => {}
            },
        );
        let label = format!("{} {}", self.label, index + 1);
        Self {
            schema: self.schema.item(),
            value,
            label,
            depth: self.depth + 1,
            is_always_sent: true,
        }
    }
}
