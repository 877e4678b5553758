//! Lists and tables of texts, edited row by row.

use super::{Form, Input, shown};
use crate::prelude::*;

/// Name and value. A list has no names.
type Rows = Vec<(String, String)>;

impl Form {
    /// `noun` names one item, for labels.
    pub fn list_field(
        self,
        path: &'static str,
        label: &'static str,
        noun: &'static str,
        explanation: &'static str,
    ) -> AnyView {
        let items = self.peek(path);
        let rows = items.as_array().into_iter().flatten().map(|item| (String::new(), shown(item))).collect();
        self.rows_field(path, label, noun, explanation, rows, false)
    }

    pub fn table_field(
        self,
        path: &'static str,
        label: &'static str,
        noun: &'static str,
        explanation: &'static str,
    ) -> AnyView {
        let table = self.peek(path);
        let rows = table.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), shown(value))).collect();
        self.rows_field(path, label, noun, explanation, rows, true)
    }

    fn rows_field(
        self,
        path: &'static str,
        label: &'static str,
        noun: &'static str,
        explanation: &'static str,
        rows: Rows,
        named: bool,
    ) -> AnyView {
        let rows = RwSignal::new(rows);
        let edit = move |change: &dyn Fn(&mut Rows)| {
            rows.update(change);
            let rows = rows.get_untracked().into_iter();
            let filled = rows.clone().filter(|(name, value)| !name.is_empty() || !value.is_empty());
            let table = || filled.map(|(name, value)| (name.trim().to_owned(), value)).collect();
            self.set(path, if named { table() } else { rows.map(|(_, value)| value).collect() });
        };
        let row = move |index: usize, (name, value): (String, String)| {
            let title = format!("{noun} {}", index + 1);
            let part = |part| if named { format!("{title}: {part}") } else { title.clone() };
            let name =
                Input::new(part(t("name", "名称")), name, move |text| edit(&|rows| rows[index].0.clone_from(&text)));
            let value =
                Input::new(part(t("value", "值")), value, move |text| edit(&|rows| rows[index].1.clone_from(&text)));
            let placeholder = |text: &str| if named { text.into() } else { String::new() };
            let name = when(named, || Input { placeholder: placeholder(t("Name", "名称")), ..name }.view());
            let value =
                Input { placeholder: placeholder(t("Value", "值")), invalid: self.is_invalid(path), ..value }.view();
            let remove = icon_button(icons::LuX, fill(t("Remove {}", "移除{}"), title), move || {
                edit(&|rows| drop(rows.remove(index)))
            });
            group("input-row", vec![name, value, remove])
        };

        let count = Memo::new(move |_| rows.read().len());
        let inputs = live(move || {
            let _ = count.get();
            untrack(|| {
                rows.get().into_iter().enumerate().map(|(index, pair)| row(index, pair)).collect::<Vec<_>>().into_any()
            })
        });
        let repeated = live(move || {
            let rows = rows.read();
            let names: Vec<_> = rows.iter().map(|(name, _)| name.trim()).filter(|name| !name.is_empty()).collect();
            let twice = names.iter().enumerate().find(|(index, name)| names[..*index].contains(name));
            let wording = t("“{}” is listed twice; only the last is kept.", "“{}”出现了两次，只会保留最后一个。");
            twice.map_or_else(nothing, |(_, name)| text("problem", fill(wording, name)))
        });
        let add = move || {
            edit(&|rows| rows.push(Default::default()));
            request_animation_frame(move || focus_last_row(path));
        };
        let add = button(Look::Plain, Some(icons::LuPlus), fill(t("Add {}", "添加{}"), noun.to_lowercase()), add);
        fieldset(label, path, vec![inputs, repeated, group("", vec![add]), self.notes(path, explanation)])
    }
}

fn focus_last_row(path: &str) {
    let last = format!("fieldset[name='{path}'] .input-row:not(:has(~ .input-row)) input");
    if let Ok(Some(input)) = document().query_selector(&last) {
        let _ = wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(input).focus();
    }
}
