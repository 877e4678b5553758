//! A form generated from a JSON Schema. An optional field is sent only while its box is ticked, so an empty string
//! or list is sent as typed, and an untouched field not at all.

use crate::form::{Input, shown};
use crate::prelude::*;

/// Below this, and for shapes that no form suits, the value is edited as JSON.
const MOST_DEPTH: usize = 8;

#[derive(Clone, Copy)]
pub struct SchemaForm {
    schema: StoredValue<Value>,
    pub value: RwSignal<Value>,
    /// The labels of the fields whose text is no value yet.
    pub unreadable: RwSignal<Vec<String>>,
}

/// One place in the value.
#[derive(Clone)]
struct Slot {
    form: SchemaForm,
    pointer: String,
    label: String,
    depth: usize,
}

impl SchemaForm {
    pub fn new(schema: Value) -> Self {
        let form = Self {
            schema: StoredValue::new(schema.clone()),
            value: RwSignal::new(json!({})),
            unreadable: RwSignal::default(),
        };
        form.value.set(Some(form.initial(&schema, 0)).filter(Value::is_object).unwrap_or_else(|| json!({})));
        form
    }

    pub fn view(self) -> AnyView {
        let (root, schema) = (
            Slot { form: self, pointer: String::new(), label: String::new(), depth: 0 },
            self.resolved(&self.schema.get_value()),
        );
        match schema["properties"].as_object().is_some_and(|properties| !properties.is_empty()) {
            true => root.object(&schema),
            false => hint(t("Nothing to fill in.", "无需填写任何内容。")),
        }
    }

    /// Follows `$ref`, merges `allOf`, and takes "X or null" for X.
    fn resolved(self, schema: &Value) -> Value {
        let mut schema = if schema.is_object() { schema.clone() } else { json!({}) };
        for _ in 0..MOST_DEPTH {
            let Some(own) = schema.as_object_mut() else { break };
            let target = own
                .remove("$ref")
                .and_then(|name| self.schema.read_value().pointer(name.as_str()?.strip_prefix('#')?).cloned());
            let mut parts: Vec<Value> =
                target.into_iter().chain(own.remove("allOf").iter().flat_map(items).cloned()).collect();
            for key in ["anyOf", "oneOf"] {
                let branches: Vec<_> = own
                    .get(key)
                    .into_iter()
                    .flat_map(items)
                    .filter(|branch| branch["type"] != "null")
                    .cloned()
                    .collect();
                if branches.len() == 1 {
                    own.remove(key);
                    parts.extend(branches);
                }
            }
            if parts.is_empty() {
                break;
            }
            for (key, value) in parts.iter().filter_map(Value::as_object).flatten() {
                match (own.get_mut(key), value) {
                    (Some(Value::Object(known)), Value::Object(more)) => known.extend(more.clone()),
                    (Some(Value::Array(known)), Value::Array(more)) if key == "required" => known.extend(more.clone()),
                    (Some(_), _) => {}
                    (None, _) => drop(own.insert(key.clone(), value.clone())),
                }
            }
        }
        schema
    }

    fn initial(self, schema: &Value, depth: usize) -> Value {
        let schema = self.resolved(schema);
        match (kind(&schema), choices(&schema).first()) {
            _ if !schema["default"].is_null() => schema["default"].clone(),
            (_, Some((first, _))) => first.clone(),
            ("object", _) => {
                let properties = schema["properties"].as_object().into_iter().flatten().filter(|_| depth < MOST_DEPTH);
                let wanted = properties.filter(|(name, property)| {
                    is_required(&schema, name) || !self.resolved(property)["default"].is_null()
                });
                wanted.map(|(name, property)| (name, self.initial(property, depth + 1))).collect()
            }
            ("string", _) => json!(""),
            ("array", _) => json!([]),
            ("boolean", _) => json!(false),
            ("number" | "integer", _) => schema.get("minimum").cloned().unwrap_or(json!(0)),
            _ => Value::Null,
        }
    }
}

impl Slot {
    fn child(&self, step: &str, label: String) -> Self {
        let pointer = format!("{}/{}", self.pointer, step.replace('~', "~0").replace('/', "~1"));
        Self { form: self.form, pointer, label, depth: self.depth + 1 }
    }

    fn get(&self) -> Option<Value> {
        self.form.value.read().pointer(&self.pointer).cloned()
    }

    /// `None` takes it out of its object or list.
    fn set(&self, new: Option<Value>) {
        let Some((parent, step)) = self.pointer.rsplit_once('/') else { return };
        self.form
            .unreadable
            .write()
            .retain(|label| *label != self.label && !(new.is_none() && label.starts_with(&self.label)));
        self.form.value.update(|root| match (root.pointer_mut(parent), step.parse::<usize>(), new) {
            (Some(Value::Array(items)), Ok(index), Some(new)) if index < items.len() => items[index] = new,
            (Some(Value::Array(items)), Ok(index), None) if index < items.len() => drop(items.remove(index)),
            (Some(Value::Array(items)), _, new) => items.extend(new),
            (Some(Value::Object(table)), _, new) => {
                let key = step.replace("~1", "/").replace("~0", "~");
                drop(if let Some(new) = new { table.insert(key, new) } else { table.shift_remove(&key) });
            }
            _ => {}
        });
    }

    fn object(&self, schema: &Value) -> AnyView {
        let property = |(name, property): (&String, &Value)| {
            let property = self.form.resolved(property);
            let title = property["title"].as_str().unwrap_or(name).to_owned();
            let slot =
                self.child(name, if self.depth == 0 { title.clone() } else { format!("{}.{title}", self.label) });
            slot.field(title, property, is_required(schema, name))
        };
        group(
            if self.depth == 0 { "stack wide" } else { "nested" },
            schema["properties"].as_object().into_iter().flatten().map(property).collect(),
        )
    }

    fn field(self, title: String, schema: Value, required: bool) -> AnyView {
        let (about, slot, schema) = (shown(&schema["description"]), StoredValue::new(self), StoredValue::new(schema));
        let present = Memo::new(move |_| slot.read_value().get().is_some());
        let ticked = Trigger::new();
        let include = move |on: bool| {
            let slot = slot.get_value();
            slot.set(on.then(|| slot.form.initial(&schema.read_value(), slot.depth)));
            ticked.notify();
        };
        let tick = || checkbox(fill(t("Send {}", "发送 {}"), &slot.read_value().label), present.into(), include);
        let head = group(
            "field-title",
            vec![when(!required, tick), text("label", title), when(required, || text("hint", t("required", "必填")))],
        );
        let control = live(move || {
            ticked.track();
            untrack(|| slot.get_value().control(&schema.read_value()))
        });
        group("field", vec![head, control, when(!about.is_empty(), || hint(about))])
    }

    fn control(self, schema: &Value) -> AnyView {
        let (now, options) = (self.get(), choices(schema));
        let nests = self.depth < MOST_DEPTH;
        match (kind(schema), &now) {
            _ if !options.is_empty() => self.choice(options, now.as_ref()),
            ("object", Some(Value::Object(_))) if nests && schema["properties"].is_object() => self.object(schema),
            ("array", Some(Value::Array(_))) if nests => self.list(&schema["items"]),
            ("object" | "array", None) => nothing(),
            ("boolean", _) => {
                let slot = self.clone();
                switch(self.label.clone(), Signal::derive(move || slot.get() == Some(true.into())), move |on| {
                    self.set(Some(on.into()))
                })
            }
            ("string", _) => {
                let input = Input::new(self.label.clone(), shown(&now.unwrap_or_default()), move |text| {
                    self.set(Some(text.into()))
                });
                Input { kind: "lines", ..input }.view()
            }
            (other, _) => self
                .json_input(now.map(|now| now.to_string()).unwrap_or_default(), matches!(other, "number" | "integer")),
        }
    }

    fn choice(self, options: Vec<(Value, String)>, now: Option<&Value>) -> AnyView {
        let unset = now.is_none().then(Default::default);
        let options = unset.into_iter().chain(options.into_iter().map(|(value, title)| (value.to_string(), title)));
        let label = self.label.clone();
        select_with(
            label,
            options.collect(),
            &now.map(Value::to_string).unwrap_or_default(),
            Box::new(move |json| self.set(serde_json::from_str(&json).ok())),
        )
    }

    fn list(self, item: &Value) -> AnyView {
        let item = self.form.resolved(item);
        let (slot, item) = (StoredValue::new(self), StoredValue::new(item));
        let count =
            Memo::new(move |_| slot.read_value().get().and_then(|items| Some(items.as_array()?.len())).unwrap_or(0));
        let nth = move |index: usize| {
            slot.with_value(|slot| slot.child(&index.to_string(), format!("{} {}", slot.label, index + 1)))
        };
        let row = move |index: usize| {
            let remove = icon_button(icons::LuX, fill(t("Remove {}", "移除 {}"), nth(index).label), move || {
                nth(index).set(None)
            });
            group("input-row", vec![group("grow", vec![nth(index).control(&item.read_value())]), remove])
        };
        let rows = live(move || (0..count.get()).map(|index| untrack(|| row(index))).collect::<Vec<_>>().into_any());
        let add = move || {
            let last = nth(count.get_untracked());
            last.set(Some(last.form.initial(&item.read_value(), last.depth)));
        };
        group(
            "stack",
            vec![
                rows,
                group(
                    "",
                    vec![button(
                        Look::Plain,
                        Some(icons::LuPlus),
                        fill(t("Add to {}", "添加到 {}"), &slot.read_value().label),
                        add,
                    )],
                ),
            ],
        )
    }

    /// While the text is no value the form cannot be sent, so an older value never goes out in its place.
    fn json_input(self, now: String, is_number: bool) -> AnyView {
        let (label, unreadable) = (self.label.clone(), self.form.unreadable);
        let changed = move |text: String| {
            let parsed = serde_json::from_str::<Value>(&text).ok().filter(|value| value.is_number() || !is_number);
            self.set(Some(parsed.clone().unwrap_or_default()));
            unreadable.write().extend(parsed.is_none().then(|| self.label.clone()));
        };
        let input = Input::new(label.clone(), now, changed);
        let (kind, placeholder) = if is_number { ("text", "0") } else { ("lines", "JSON") };
        Input {
            kind,
            placeholder: placeholder.into(),
            invalid: Signal::derive(move || unreadable.read().contains(&label)),
            ..input
        }
        .view()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn kind(schema: &Value) -> &str {
    let kinds: Vec<_> = items(&schema["type"])
        .chain([&schema["type"]])
        .filter_map(Value::as_str)
        .filter(|kind| *kind != "null")
        .collect();
    match kinds[..] {
        [only] => only,
        [] if schema["properties"].is_object() => "object",
        _ => "",
    }
}

fn is_required(schema: &Value, name: &str) -> bool {
    items(&schema["required"]).any(|required| required == name)
}

/// The values that it may have, each with its title.
fn choices(schema: &Value) -> Vec<(Value, String)> {
    let titled =
        |value: &Value, title: &Value| (value.clone(), title.as_str().map_or_else(|| shown(value), str::to_owned));
    let listed = items(&schema["enum"])
        .chain(schema.get("const"))
        .enumerate()
        .map(|(index, value)| titled(value, &schema["enumNames"][index]));
    let branches = items(&schema["oneOf"])
        .chain(items(&schema["anyOf"]))
        .map(|branch| Some(titled(branch.get("const")?, &branch["title"])));
    listed.chain(branches.collect::<Option<Vec<_>>>().unwrap_or_default()).collect()
}
