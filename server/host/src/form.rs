//! Checks an answer against its question's schema: the part of JSON Schema that elicitation forms use.
//!
//! A rule that is not understood is left to the service, so that no question becomes impossible to answer.

use std::cmp::Ordering;

use indexmap::IndexMap;
use model::{Code, ExactJson, File, Message, Problem};

type Check = Result<(), Message>;

/// The answer with defaults for the fields that it leaves out, or one problem for each field that is wrong.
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
    check_limit(
        field.get("minimum"),
        number,
        Ordering::is_ge,
        Code::AnswerTooSmall,
    )?;
    check_limit(
        field.get("maximum"),
        number,
        Ordering::is_le,
        Code::AnswerTooLarge,
    )?;
    check_limit(
        field.get("exclusiveMinimum"),
        number,
        Ordering::is_gt,
        Code::AnswerNotAbove,
    )?;
    check_limit(
        field.get("exclusiveMaximum"),
        number,
        Ordering::is_lt,
        Code::AnswerNotBelow,
    )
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

fn is_email(text: &str) -> bool {
    let Some((user, domain)) = text.split_once('@') else {
        return false;
    };
    let has_domain = !domain.contains('@') && domain.split('.').all(|label| !label.is_empty());
    !user.is_empty() && has_domain && !text.contains(char::is_whitespace)
}

fn is_uri(text: &str) -> bool {
    !text.contains(char::is_whitespace) && url::Url::parse(text).is_ok()
}

/// chrono also takes a space for the `T`, which JSON Schema does not.
fn is_date_time(text: &str) -> bool {
    !text.contains(' ') && chrono::DateTime::parse_from_rfc3339(text).is_ok()
}

/// Integers are compared exactly, since a float cannot tell long ones apart.
#[derive(Clone, Copy)]
struct Number {
    exact: Option<i128>,
    rounded: f64,
}

impl Number {
    fn of(value: &ExactJson) -> Option<Self> {
        let ExactJson::Spelled(text) = value else {
            return None;
        };
        Some(Self {
            exact: text.parse().ok(),
            rounded: text.parse().ok()?,
        })
    }

    fn count(count: usize) -> Self {
        Self {
            exact: Some(count as i128),
            rounded: count as f64,
        }
    }

    fn is_whole(self) -> bool {
        self.rounded.fract() == 0.0
    }

    fn compare(self, other: Self) -> Ordering {
        match (self.exact, other.exact) {
            (Some(own), Some(other)) => own.cmp(&other),
            _ => self
                .rounded
                .partial_cmp(&other.rounded)
                .expect("JSON has no NaN"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(schema: &str, answer: &str) -> Result<String, Vec<(String, Code)>> {
        let given = ExactJson::parse(answer).unwrap().members().unwrap().clone();
        match complete(&ExactJson::parse(schema).unwrap(), given) {
            Ok(content) => Ok(content.to_string()),
            Err(problems) => Err(problems
                .into_iter()
                .map(|problem| (problem.path, problem.reason.code))
                .collect()),
        }
    }

    #[test]
    fn each_rule_passes_a_good_value_and_names_a_bad_one() {
        let cases = [
            (r#"{"type":"string"}"#, r#""""#, "null", Code::AnswerNotText),
            (
                r#"{"type":"number"}"#,
                "48.85",
                r#""48,85""#,
                Code::AnswerNotNumber,
            ),
            (
                r#"{"type":"integer"}"#,
                "2.0",
                "2.5",
                Code::AnswerNotInteger,
            ),
            (
                r#"{"type":["boolean","null"]}"#,
                "null",
                "0",
                Code::AnswerNotBoolean,
            ),
            (r#"{"type":"array"}"#, "[]", "1", Code::AnswerNotList),
            (r#"{"enum":[1,2]}"#, "2.0", "3", Code::AnswerNotChoice),
            (
                r#"{"oneOf":[{"const":"a"},{"const":"b"}]}"#,
                r#""b""#,
                r#""c""#,
                Code::AnswerNotChoice,
            ),
            (
                r#"{"items":{"anyOf":[{"const":"a"}]}}"#,
                r#"["a"]"#,
                r#"["a","c"]"#,
                Code::AnswerNotChoice,
            ),
            (
                r#"{"anyOf":[{"type":"integer"},{"type":"null"}]}"#,
                "null",
                "true",
                Code::AnswerNotInteger,
            ),
            (r#"{"minimum":0}"#, "-0.0", "-0.5", Code::AnswerTooSmall),
            (
                r#"{"maximum":9007199254740992}"#,
                "9007199254740992",
                "9007199254740993",
                Code::AnswerTooLarge,
            ),
            (r#"{"exclusiveMinimum":1}"#, "2", "1", Code::AnswerNotAbove),
            (r#"{"exclusiveMaximum":1}"#, "0", "1", Code::AnswerNotBelow),
            (
                r#"{"minLength":2}"#,
                r#""ab""#,
                r#""麦""#,
                Code::AnswerTooShort,
            ),
            (
                r#"{"maxLength":2}"#,
                r#""麦麦""#,
                r#""abc""#,
                Code::AnswerTooLong,
            ),
            (r#"{"minItems":1}"#, "[1]", "[]", Code::AnswerTooFew),
            (r#"{"maxItems":1}"#, "[1]", "[1,2]", Code::AnswerTooMany),
            (
                r#"{"format":"email"}"#,
                r#""a@b.c""#,
                r#""a@""#,
                Code::AnswerNotEmail,
            ),
            (
                r#"{"format":"uri"}"#,
                r#""urn:a""#,
                r#""example.com""#,
                Code::AnswerNotUri,
            ),
            (
                r#"{"format":"date"}"#,
                r#""2028-02-29""#,
                r#""2027-02-29""#,
                Code::AnswerNotDate,
            ),
            (
                r#"{"format":"date-time"}"#,
                r#""2030-01-31T09:00:00+08:00""#,
                r#""2030-01-31T09:00""#,
                Code::AnswerNotDateTime,
            ),
            (
                r#"{"pattern":"^A"}"#,
                r#""Ada""#,
                r#""Bob""#,
                Code::AnswerNotMatching,
            ),
            (
                r#"{"pattern":"(?=unknown here)","maxLength":1}"#,
                r#""a""#,
                r#""ab""#,
                Code::AnswerTooLong,
            ),
        ];
        for (field, good, bad, code) in cases {
            let schema = format!(r#"{{"properties":{{"x":{field}}}}}"#);
            let answer = |value| format!(r#"{{"x":{value}}}"#);
            assert_eq!(
                completed(&schema, &answer(good)),
                Ok(answer(good)),
                "{field}"
            );
            assert_eq!(
                completed(&schema, &answer(bad)),
                Err(vec![("x".into(), code)]),
                "{field}"
            );
        }
    }

    #[test]
    fn defaults_fill_only_what_is_left_out() {
        let schema =
            r#"{"properties":{"a":{"default":true},"b":{"default":1.10},"c":{}},"required":["b"]}"#;
        assert_eq!(
            completed(schema, r#"{"a":false}"#).unwrap(),
            r#"{"a":false,"b":1.10}"#
        );
    }

    #[test]
    fn every_wrong_field_is_named_once() {
        let schema = r#"{"properties":{"a":{}},"required":["a","a"],"additionalProperties":false}"#;
        let expected = vec![
            ("z".into(), Code::AnswerNotAsked),
            ("a".into(), Code::AnswerRequired),
        ];
        assert_eq!(completed(schema, r#"{"z":1}"#), Err(expected));
    }
}
