//! Checks an answer against its question's schema: the part of JSON Schema that elicitation forms
//! use.
//!
//! A rule that is not understood is left to the service, so that no question becomes impossible to
//! answer.

mod formats;
mod number;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use indexmap::IndexMap;
use model::{Code, ExactJson, File, Message, Problem};

use self::formats::{is_date_time, is_email, is_uri};
use self::number::Number;

type Check = Result<(), Message>;

/// Returns the answer with defaults for the fields that it leaves out, or one problem for each
/// field that is wrong.
pub fn complete(
    schema: &ExactJson,
    given: IndexMap<String, ExactJson>,
) -> Result<ExactJson, Vec<Problem>> {
    let fields = schema.get("properties");
    let mut content = IndexMap::new();
    for (name, field) in fields.members().into_iter().flatten() {
        if !field.get("default").is_null() {
            content.insert(name.clone(), field.get("default").clone());
        }
    }

    let mut faults = IndexMap::new();
    let is_closed = *schema.get("additionalProperties") == ExactJson::Bool(false);
    for (name, value) in given {
        let checked = match fields.get(&name) {
            ExactJson::Null if is_closed => Err(Code::AnswerNotAsked.into()),
            field => check(field, &value),
        };
        if let Err(reason) = checked {
            faults.insert(name.clone(), reason);
        }
        content.insert(name, value);
    }
    for name in schema
        .get("required")
        .items()
        .iter()
        .filter_map(ExactJson::as_str)
    {
        if !content.contains_key(name) {
            faults.insert(name.to_owned(), Code::AnswerRequired.into());
        }
    }

    if faults.is_empty() {
        return Ok(ExactJson::Object(content));
    }
    Err(faults
        .into_iter()
        .map(|(name, reason)| Problem::new(File::default(), name, reason))
        .collect())
}

fn check(field: &ExactJson, value: &ExactJson) -> Check {
    check_type(field.get("type"), value)?;
    check_choice(field, value)?;
    check_alternatives(field, value)?;
    match value {
        ExactJson::Text(text) => check_text(field, text),
        ExactJson::List(items) => check_list(field, items),
        _ => Number::of(value).map_or(Ok(()), |number| check_number(field, number)),
    }
}

/// `wanted` is one type's name, or a list of them.
fn check_type(wanted: &ExactJson, value: &ExactJson) -> Check {
    let names = wanted
        .as_str()
        .into_iter()
        .chain(wanted.items().iter().filter_map(ExactJson::as_str));
    any_of(names.map(|name| match name {
        "string" => require(value.as_str().is_some(), Code::AnswerNotText),
        "number" => require(Number::of(value).is_some(), Code::AnswerNotNumber),
        "integer" => require(
            Number::of(value).is_some_and(Number::is_whole),
            Code::AnswerNotInteger,
        ),
        "boolean" => require(matches!(value, ExactJson::Bool(_)), Code::AnswerNotBoolean),
        "array" => require(matches!(value, ExactJson::List(_)), Code::AnswerNotList),
        "object" => require(value.members().is_some(), Code::AnswerWrongType),
        "null" => require(value.is_null(), Code::AnswerWrongType),
        _ => Ok(()),
    }))
}

fn check_choice(field: &ExactJson, value: &ExactJson) -> Check {
    let choices = choices(field);
    let is_chosen = |choice: &&ExactJson| match (Number::of(choice), Number::of(value)) {
        (Some(choice), Some(value)) => choice.compare(value).is_eq(),
        _ => *choice == value,
    };
    if choices.is_empty() || choices.iter().any(is_chosen) {
        return Ok(());
    }
    let shown = |choice: &&ExactJson| {
        choice
            .as_str()
            .map_or_else(|| choice.to_string(), str::to_owned)
    };
    Err(Code::AnswerNotChoice.with(
        "choices",
        choices.iter().map(shown).collect::<Vec<_>>().join(", "),
    ))
}

/// The only values that a field takes; empty if it takes others too.
fn choices(field: &ExactJson) -> Vec<&ExactJson> {
    if let Some(only) = constant(field) {
        return vec![only];
    }
    match field.get("enum").items() {
        [] => alternatives(field)
            .map(constant)
            .collect::<Option<_>>()
            .unwrap_or_default(),
        listed => listed.iter().collect(),
    }
}

fn constant(field: &ExactJson) -> Option<&ExactJson> {
    field.members()?.get("const")
}

fn alternatives(field: &ExactJson) -> impl Iterator<Item = &ExactJson> {
    field
        .get("oneOf")
        .items()
        .iter()
        .chain(field.get("anyOf").items())
}

fn check_alternatives(field: &ExactJson, value: &ExactJson) -> Check {
    any_of(alternatives(field).map(|alternative| check(alternative, value)))
}

fn check_number(field: &ExactJson, number: Number) -> Check {
    let limit =
        |key, holds: fn(Ordering) -> bool, code| check_limit(field.get(key), number, holds, code);
    limit("minimum", Ordering::is_ge, Code::AnswerTooSmall)?;
    limit("maximum", Ordering::is_le, Code::AnswerTooLarge)?;
    limit("exclusiveMinimum", Ordering::is_gt, Code::AnswerNotAbove)?;
    limit("exclusiveMaximum", Ordering::is_lt, Code::AnswerNotBelow)
}

fn check_list(field: &ExactJson, items: &[ExactJson]) -> Check {
    let count = Number::count(items.len());
    check_limit(
        field.get("minItems"),
        count,
        Ordering::is_ge,
        Code::AnswerTooFew,
    )?;
    check_limit(
        field.get("maxItems"),
        count,
        Ordering::is_le,
        Code::AnswerTooMany,
    )?;
    items
        .iter()
        .try_for_each(|item| check(field.get("items"), item))
}

fn check_text(field: &ExactJson, text: &str) -> Check {
    let length = Number::count(text.chars().count());
    check_limit(
        field.get("minLength"),
        length,
        Ordering::is_ge,
        Code::AnswerTooShort,
    )?;
    check_limit(
        field.get("maxLength"),
        length,
        Ordering::is_le,
        Code::AnswerTooLong,
    )?;
    match field.get("format").as_str() {
        Some("email") => require(is_email(text), Code::AnswerNotEmail)?,
        Some("uri") => require(is_uri(text), Code::AnswerNotUri)?,
        Some("date") => require(
            is_date_time(&format!("{text}T00:00:00Z")),
            Code::AnswerNotDate,
        )?,
        Some("date-time") => require(is_date_time(text), Code::AnswerNotDateTime)?,
        _ => {}
    }
    match field.get("pattern").as_str().map(regex::Regex::new) {
        Some(Ok(pattern)) => require(
            pattern.is_match(text),
            Code::AnswerNotMatching.with("pattern", &pattern),
        ),
        _ => Ok(()),
    }
}

/// `holds` is given how the number compares to the limit.
fn check_limit(
    limit: &ExactJson,
    number: Number,
    holds: fn(Ordering) -> bool,
    code: Code,
) -> Check {
    match Number::of(limit) {
        Some(bound) if !holds(number.compare(bound)) => Err(code.with("limit", limit)),
        _ => Ok(()),
    }
}

/// Passes if one of the checks does, or there is none. Otherwise the first one says why not.
fn any_of(checks: impl Iterator<Item = Check>) -> Check {
    checks
        .reduce(|first, next| if next.is_ok() { next } else { first })
        .unwrap_or(Ok(()))
}

fn require(holds: bool, reason: impl Into<Message>) -> Check {
    if holds { Ok(()) } else { Err(reason.into()) }
}
