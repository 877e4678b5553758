//! Single fields, each with its label, hint and problems.

use super::{Form, is_within};
use crate::prelude::*;

pub struct Input {
    pub label: String,
    pub value: String,
    pub placeholder: String,
    pub kind: &'static str,
    pub invalid: Signal<bool>,
    /// The element that holds its hint and problems.
    pub described_by: Option<String>,
    pub changed: Box<dyn Fn(String)>,
}

impl Input {
    pub fn new(label: impl Into<String>, value: impl Into<String>, changed: impl Fn(String) + 'static) -> Self {
        let (label, value, changed) = (label.into(), value.into(), Box::new(changed));
        Self {
            label,
            value,
            placeholder: String::new(),
            kind: "text",
            invalid: false.into(),
            described_by: None,
            changed,
        }
    }

    pub fn view(self) -> AnyView {
        let Self { label, value, placeholder, kind, invalid, described_by, changed } = self;
        let invalid = move || invalid.get().then_some("true");
        let input = move |event| changed(event_target_value(&event));
        // A one-line input would silently drop the line breaks of, say, a private key.
        if kind == "lines" || value.contains('\n') {
            return view! {
                <textarea aria-label=label placeholder=placeholder spellcheck="false" aria-invalid=invalid aria-describedby=described_by prop:value=value on:input=input></textarea>
            }
            .into_any();
        }
        view! {
            <input type=kind aria-label=label value=value placeholder=placeholder spellcheck="false" autocomplete="off" autocapitalize="off" aria-invalid=invalid aria-describedby=described_by on:input=input />
        }
        .into_any()
    }

    pub fn labelled(self, below: AnyView) -> AnyView {
        let label = self.label.clone();
        group("field", vec![view! { <label>{text("label", label)}{self.view()}</label> }.into_any(), below])
    }
}

/// A switch with its name and meaning beside it.
pub fn switch_row(label: &'static str, explanation: &'static str, control: AnyView) -> AnyView {
    group(
        "switch-row",
        vec![group("", vec![text("label", label), when(!explanation.is_empty(), || hint(explanation))]), control],
    )
}

impl Form {
    pub fn text_field(self, path: &str, label: &'static str, placeholder: &str, explanation: &'static str) -> AnyView {
        self.field(path, label, placeholder, explanation, Value::String)
    }

    /// Left empty, the key is removed.
    pub fn optional_field(
        self,
        path: &str,
        label: &'static str,
        placeholder: &str,
        explanation: &'static str,
    ) -> AnyView {
        self.field(
            path,
            label,
            placeholder,
            explanation,
            |text| if text.is_empty() { Value::Null } else { text.into() },
        )
    }

    /// What is no number is sent as typed, for the validator to explain.
    pub fn number_field(
        self,
        path: &str,
        label: &'static str,
        placeholder: &str,
        explanation: &'static str,
    ) -> AnyView {
        self.field(path, label, placeholder, explanation, |text| match serde_json::from_str(text.trim()) {
            Ok(number @ Value::Number(_)) => number,
            _ if text.trim().is_empty() => Value::Null,
            _ => text.into(),
        })
    }

    pub fn switch_field(self, path: &str, label: &'static str, explanation: &'static str) -> AnyView {
        let target = path.to_owned();
        // An absent switch that is turned on and off again is unchanged.
        let off = if self.original.read_untracked().pointer(&super::pointer(path)).is_some() {
            false.into()
        } else {
            Value::Null
        };
        let set = move |on| self.set(&target, if on { true.into() } else { off.clone() });
        group(
            "field",
            vec![
                switch_row(label, explanation, switch(label.into(), self.is_on(path).into(), set)),
                self.notes(path, ""),
            ],
        )
    }

    pub fn choice_field(
        self,
        path: &'static str,
        label: &'static str,
        options: Vec<(&'static str, &'static str)>,
    ) -> AnyView {
        let choose = Callback::new(move |value: &str| self.set(path, value.into()));
        group(
            "field",
            vec![text("label", label), segments(label, options, self.text(path).into(), choose), self.notes(path, "")],
        )
    }

    pub fn field(
        self,
        path: &str,
        label: &'static str,
        placeholder: &str,
        explanation: &'static str,
        parse: fn(String) -> Value,
    ) -> AnyView {
        let target = path.to_owned();
        let input = Input::new(label, shown(&self.peek(path)), move |text| self.set(&target, parse(text)));
        let input = Input {
            placeholder: placeholder.into(),
            invalid: self.is_invalid(path),
            described_by: Some(notes_id(path)),
            ..input
        };
        input.labelled(self.notes(path, explanation))
    }

    pub(super) fn is_invalid(self, path: &str) -> Signal<bool> {
        let path = path.to_owned();
        Signal::derive(move || self.problems.read().iter().any(|problem| is_within(&problem.path, &path)))
    }

    pub(super) fn notes(self, path: &str, explanation: &'static str) -> AnyView {
        let field = path.to_owned();
        let notes = live(move || {
            let problems = self.problems.read();
            let own: Vec<_> = problems
                .iter()
                .filter(|problem| is_within(&problem.path, &field))
                .map(|problem| say(&problem.reason))
                .collect();
            if own.is_empty() {
                when(!explanation.is_empty(), || hint(explanation))
            } else {
                text("problem", own.join("\n"))
            }
        });
        view! { <div id=notes_id(path)>{notes}</div> }.into_any()
    }
}

pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

fn notes_id(path: &str) -> String {
    format!("notes-{path}")
}
