//! The control for one value of a generated form.

use model::{ExactJson, MOST_SCHEMA_DEPTH, SchemaKind};

use super::{Members, Slot};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    Choice,
    /// A list of choices, each at most once.
    Choices,
    Object,
    List,
    Boolean,
    Text,
    /// A number, or any value that its schema's control could not show.
    Json,
    /// An object or list that is left out.
    Nothing,
}

#[component]
pub(super) fn Control(place: Slot, #[prop(optional, into)] invalid: Signal<bool>) -> impl IntoView {
    let kind = place.schema.kind();
    let has_choices = !place.schema.choices().is_empty();
    let has_properties = !place.schema.property_names().is_empty();
    let item_choices: Vec<_> = place
        .schema
        .item()
        .choices()
        .into_iter()
        .map(|(value, _)| value)
        .collect();
    let fits_boxes = move |items: &[ExactJson]| {
        let ticked = item_choices.iter().filter(|choice| items.contains(choice));
        !item_choices.is_empty() && ticked.count() == items.len()
    };
    let nests = place.depth < MOST_SCHEMA_DEPTH;
    let shape = Memo::new(move |_| match (kind, &*place.value.value.read()) {
        _ if has_choices => Shape::Choice,
        (SchemaKind::Object | SchemaKind::List, None) => Shape::Nothing,
        (SchemaKind::Object, Some(ExactJson::Object(_))) if nests && has_properties => {
            Shape::Object
        }
        (SchemaKind::List, Some(ExactJson::List(items))) if fits_boxes(items) => Shape::Choices,
        (SchemaKind::List, Some(ExactJson::List(_))) if nests => Shape::List,
        (SchemaKind::Boolean, None | Some(ExactJson::Bool(_))) => Shape::Boolean,
        (SchemaKind::Text, None | Some(ExactJson::Text(_))) => Shape::Text,
        _ => Shape::Json,
    });
    let control = move |shape| {
        let place = place.clone();
        match shape {
            Shape::Choice => view! { <ChoiceControl place /> }.into_any(),
            Shape::Choices => view! { <ChoicesControl place /> }.into_any(),
            Shape::Object => view! { <Members parent=place /> }.into_any(),
            Shape::List => view! { <ListControl place /> }.into_any(),
            Shape::Boolean => view! { <BooleanControl place /> }.into_any(),
            Shape::Text => view! { <TextControl place invalid /> }.into_any(),
            Shape::Json => view! { <JsonControl place invalid /> }.into_any(),
            Shape::Nothing => ().into_any(),
        }
    };
    view! { <For each=move || [shape.get()] key=|shape| *shape children=control /> }.into_any()
}

#[component]
fn ChoiceControl(place: Slot) -> impl IntoView {
    let is_always_there = place.is_always_sent && place.value.value.read_untracked().is_some();
    let nothing = match place.is_always_sent {
        true => t("(choose)", "（请选择）"),
        false => t("(not sent)", "（不发送）"),
    };
    let left_out = (!is_always_there).then(|| (String::new(), nothing.to_owned()));
    let choices = place
        .schema
        .choices()
        .into_iter()
        .map(|(value, title)| (value.to_string(), title));
    let options: Vec<_> = left_out.into_iter().chain(choices).collect();
    let value = place.value.part(spelled, |value, json: String| {
        *value = ExactJson::parse(&json).ok()
    });
    view! { <Select label=place.label options value /> }
}

#[component]
fn ChoicesControl(place: Slot) -> impl IntoView {
    let choice = |(choice, label): (ExactJson, String)| {
        let sought = choice.clone();
        let value = place.value.part(
            move |list| {
                list.as_ref()
                    .is_some_and(|list| list.items().contains(&sought))
            },
            move |list, is_ticked| {
                if let Some(ExactJson::List(items)) = list {
                    items.retain(|item| *item != choice);
                    items.extend(is_ticked.then(|| choice.clone()));
                }
            },
        );
        view! { <Checkbox label value shows_label=true /> }
    };
    let boxes = place
        .schema
        .item()
        .choices()
        .into_iter()
        .map(choice)
        .collect_view();
    view! {
        <div class="checklist" role="group" aria-label=place.label.clone()>
            {boxes}
        </div>
    }
}

#[component]
fn BooleanControl(place: Slot) -> impl IntoView {
    let is_there = place.value.value.read_untracked().is_some();
    if is_there && (place.is_always_sent || place.schema.default().is_some()) {
        let value = place.value.part(
            |value| *value == Some(ExactJson::Bool(true)),
            |value, on| *value = Some(ExactJson::Bool(on)),
        );
        return view! { <Switch label=place.label value /> }.into_any();
    }
    let mut options = vec![
        (Some(ExactJson::Bool(true)), t("Yes", "是")),
        (Some(ExactJson::Bool(false)), t("No", "否")),
    ];
    if !place.is_always_sent {
        options.insert(0, (None, t("Not sent", "不发送")));
    }
    view! { <Segments<Option<ExactJson>> label=place.label options value=place.value /> }.into_any()
}

#[component]
fn TextControl(place: Slot, invalid: Signal<bool>) -> impl IntoView {
    let value = place.value.part(
        |value| {
            value
                .as_ref()
                .and_then(ExactJson::as_str)
                .unwrap_or_default()
                .to_owned()
        },
        |value, text| *value = Some(ExactJson::Text(text)),
    );
    view! { <TextInput kind=TextKind::Growing label=place.label value invalid /> }
}

/// The value holds the very text that was typed, so no older value can go out in its place.
#[component]
fn JsonControl(place: Slot, invalid: Signal<bool>) -> impl IntoView {
    let is_always_sent = place.is_always_sent;
    let value = place.value.part(spelled, move |value, json: String| {
        *value = (is_always_sent || !json.is_empty()).then_some(ExactJson::Spelled(json));
    });
    let is_unreadable =
        Memo::new(move |_| serde_json::to_string(&*place.value.value.read()).is_err());
    let (kind, placeholder, advice) = if place.schema.kind() == SchemaKind::Number {
        (
            TextKind::Line,
            "",
            t(
                "Type a number, with a point for decimals, such as 48.85.",
                "请输入数字，小数用点分隔，例如 48.85。",
            ),
        )
    } else {
        (
            TextKind::Lines,
            "JSON",
            t(
                "This is not valid JSON. Text needs quotes.",
                "这不是有效的 JSON。文本需要加引号。",
            ),
        )
    };
    let invalid = Signal::derive(move || invalid.get() || is_unreadable.get());
    view! {
        <TextInput kind label=place.label placeholder value invalid />
        <Show when=move || is_unreadable.get()>
            <span class="problem">{advice}</span>
        </Show>
    }
}

#[component]
fn ListControl(place: Slot) -> impl IntoView {
    let list = place.value;
    let count = move || {
        list.value
            .read()
            .as_ref()
            .map_or(0, |list| list.items().len())
    };
    let item_schema = place.schema.item();
    let add = move || {
        list.update(|list| {
            if let Some(ExactJson::List(items)) = list {
                items.push(item_schema.initial());
            }
        });
    };
    let add_label = fill(t("Add to {}", "添加到 {}"), &place.label);
    let row = move |index| {
        let place = place.item(index);
        let label = fill(t("Remove {}", "移除 {}"), &place.label);
        let remove = move || place.value.set.run(None);
        view! {
            <div class="input-row">
                <div class="grow">
                    <Control place />
                </div>
                <Button look=Look::Icon icon=icons::LuX label on_click=remove />
            </div>
        }
    };
    view! {
        <div class="stack">
            <For each=move || 0..count() key=|index| *index children=row />
            <div>
                <Button icon=icons::LuPlus label=add_label on_click=add repeats=true />
            </div>
        </div>
    }
}

fn spelled(value: &Option<ExactJson>) -> String {
    value.as_ref().map(ExactJson::to_string).unwrap_or_default()
}
