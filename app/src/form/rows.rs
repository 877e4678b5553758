//! Lists and tables of texts, edited row by row.

use indexmap::IndexMap;

use super::{Field, FieldNotes};
use crate::dom::{focus, unique_id};
use crate::prelude::*;

/// Names and values. A list has no names.
type Pairs = Vec<(String, String)>;

#[derive(Clone, Default, PartialEq)]
struct Row {
    id: String,
    name: String,
    value: String,
    /// The file has an empty text here. Any other empty row is not sent.
    is_stored_empty: bool,
}

#[component]
pub fn ListField(
    field: Field<Vec<String>>,
    label: &'static str,
    /// What one item is called.
    noun: &'static str,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    let field = field.edited_as(
        |items| {
            items
                .iter()
                .map(|item| (String::new(), item.clone()))
                .collect()
        },
        |pairs: Pairs| pairs.into_iter().map(|(_, item)| item).collect(),
    );
    view! { <Rows field label noun hint has_names=false /> }
}

#[component]
pub fn TableField(
    field: Field<IndexMap<String, String>>,
    label: &'static str,
    /// What one row is called.
    noun: &'static str,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    let field = field.edited_as(
        |table| table.clone().into_iter().collect(),
        |pairs: Pairs| pairs.into_iter().collect(),
    );
    view! { <Rows field label noun hint has_names=true /> }
}

#[component]
fn Rows(
    field: Field<Pairs>,
    label: &'static str,
    noun: &'static str,
    hint: &'static str,
    has_names: bool,
) -> impl IntoView {
    let rows = RwSignal::new(refilled(&[], &field.binding.value.get_untracked()));
    let follow = move |pairs: &Pairs| {
        let shown = rows.get_untracked();
        if !is_same(&filled(&shown, has_names), pairs, has_names) {
            rows.set(refilled(&shown, pairs));
        }
    };
    Effect::watch(move || field.get(), move |pairs, _, _| follow(pairs), false);
    field
        .place
        .block_while(move || has_names.then(|| naming_problem(&rows.read())).flatten());

    let edited = Binding::new(
        move || rows.get(),
        move |edited: Vec<Row>| {
            field.binding.set.run(filled(&edited, has_names));
            rows.set(edited);
        },
    );
    let add = move || {
        let id = unique_id();
        focus(format!("#{id} input"));
        rows.write().push(Row {
            id,
            ..Row::default()
        });
    };
    let place = field.place;
    view! {
        <fieldset class="field" data-field=move || place.path()>
            <legend class="label">{label}</legend>
            <ForEnumerate each=move || rows.get() key=|row| row.id.clone() let(index, row)>
                <RowInputs rows=edited id=row.id noun index has_names invalid=place.is_invalid() />
            </ForEnumerate>
            <div>
                <Button
                    icon=icons::LuPlus
                    label=fill(t("Add {}", "添加{}"), noun.to_lowercase())
                    on_click=add
                />
            </div>
            <FieldNotes place label hint />
        </fieldset>
    }
    .into_any()
}

#[component]
fn RowInputs(
    rows: Binding<Vec<Row>>,
    id: String,
    noun: &'static str,
    index: ReadSignal<usize>,
    has_names: bool,
    invalid: Signal<bool>,
) -> impl IntoView {
    let own = StoredValue::new(id.clone());
    let is_own = move |row: &Row| row.id == *own.read_value();
    let row = rows.part(
        move |rows| {
            rows.iter()
                .find(|row| is_own(row))
                .cloned()
                .unwrap_or_default()
        },
        move |rows, edited| {
            rows.iter_mut()
                .filter(|row| is_own(row))
                .for_each(|row| *row = edited.clone())
        },
    );
    let name = row.part(|row| row.name.clone(), |row, name| row.name = name);
    let value = row.part(
        |row| row.value.clone(),
        |row, value| {
            row.value = value;
            row.is_stored_empty = false;
        },
    );

    let title = move || format!("{noun} {}", index.get() + 1);
    let label = move |part| {
        Signal::derive(move || {
            if has_names {
                format!("{}: {part}", title())
            } else {
                title()
            }
        })
    };
    let placeholder = Signal::derive(move || {
        let unnamed = if row.value.read().is_stored_empty {
            t("(empty text)", "（空文本）")
        } else {
            ""
        };
        if has_names {
            t("Value", "值")
        } else {
            unnamed
        }
        .to_owned()
    });
    let remove = move || {
        // The button is about to go, and the focus would go with it.
        let list = document()
            .get_element_by_id(&own.read_value())
            .and_then(|row| row.parent_element());
        let field = list
            .and_then(|list| list.get_attribute("data-field"))
            .unwrap_or_default();
        focus(format!(
            "[data-field='{field}'] > div > .button:not(.square)"
        ));
        rows.update(|rows| rows.retain(|row| !is_own(row)));
    };
    view! {
        <div class="input-row" id=id>
            {has_names
                .then(|| {
                    view! {
                        <TextInput
                            label=label(t("name", "名称"))
                            placeholder=t("Name", "名称")
                            value=name
                        />
                    }
                })}
            <TextInput label=label(t("value", "值")) placeholder value invalid />
            {move || {
                view! {
                    <Button
                        look=Look::Icon
                        icon=icons::LuX
                        label=fill(t("Remove {}", "移除{}"), title())
                        on_click=remove
                    />
                }
            }}
        </div>
    }
    .into_any()
}

/// What the rows say. Of two with one name the last counts, as it does in the form's table.
fn filled(rows: &[Row], has_names: bool) -> Pairs {
    let said = rows
        .iter()
        .filter(|row| !row.name.trim().is_empty() || !row.value.is_empty() || row.is_stored_empty);
    let pairs = said.map(|row| (row.name.trim().to_owned(), row.value.clone()));
    if has_names {
        pairs.collect::<IndexMap<_, _>>().into_iter().collect()
    } else {
        pairs.collect()
    }
}

/// The order of a table means nothing.
fn is_same(shown: &Pairs, stored: &Pairs, has_names: bool) -> bool {
    if has_names {
        shown.len() == stored.len() && shown.iter().all(|pair| stored.contains(pair))
    } else {
        shown == stored
    }
}

/// Rows for these pairs. One that is on show keeps its input, and with it the focus; so does one still to be filled.
fn refilled(shown: &[Row], pairs: &Pairs) -> Vec<Row> {
    let (mut spare, blank): (Vec<_>, Vec<_>) = shown
        .iter()
        .cloned()
        .partition(|row| !filled(std::slice::from_ref(row), false).is_empty());
    let row = |(name, value): &(String, String)| {
        let is_it =
            |row: &Row| row.name.trim() == name && (!name.is_empty() || row.value == *value);
        let id = spare
            .iter()
            .position(is_it)
            .map_or_else(unique_id, |index| spare.remove(index).id);
        Row {
            id,
            name: name.clone(),
            value: value.clone(),
            is_stored_empty: name.is_empty() && value.is_empty(),
        }
    };
    pairs.iter().map(row).chain(blank).collect()
}

fn naming_problem(rows: &[Row]) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    rows.iter().find_map(|row| match row.name.trim() {
        "" if row.value.is_empty() => None,
        "" => Some(t("Each value needs a name.", "每个值都需要名称。").to_owned()),
        name => {
            (!seen.insert(name)).then(|| fill(t("“{}” is listed twice.", "“{}”出现了两次。"), name))
        }
    })
}
