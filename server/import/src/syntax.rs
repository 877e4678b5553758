//! JSON5, TOML or YAML to one kind of value. A broken text is refused whole, with its line and without quoting it.

use std::sync::LazyLock;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use model::{Code, Message};
use regex::Regex;
use serde_json::{Map, Value};

use crate::MOST_NESTING;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    /// `"key": {...}` pairs without outer braces.
    Fragment,
    Toml,
    Yaml,
}

struct Fault {
    line: usize,
    cause: String,
}

impl Syntax {
    /// Tells the syntax by the file's ending if that tells, else by the first line that is no comment.
    pub fn of(name: &str, text: &str) -> Option<Self> {
        static STARTS: LazyLock<[(Regex, Syntax); 4]> = LazyLock::new(|| {
            let starts = [
                (r#"^(\{|｛|/\*|\[\s*(\{|$))"#, Syntax::Json),
                (
                    r#"^("[^"]*"\s*:|'[^']*'\s*:\s*\{|[\w$]+\s*:\s*\{\s*$)"#,
                    Syntax::Fragment,
                ),
                (r#"^(\[.+\]\s*(#.*)?$|[\w."'-]+\s*=)"#, Syntax::Toml),
                (r"^(---|%YAML|- |[^:]+:(\s|$))", Syntax::Yaml),
            ];
            starts.map(|(pattern, syntax)| {
                (Regex::new(pattern).expect("the pattern is fixed"), syntax)
            })
        });
        let first = text
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//"));
        let by_content = STARTS
            .iter()
            .find(|(start, _)| start.is_match(first.unwrap_or_default()))
            .map(|(_, syntax)| *syntax);
        let ending = name.rsplit('.').next().unwrap_or_default();
        match ending.to_ascii_lowercase().as_str() {
            "yaml" | "yml" if by_content != Some(Self::Json) => Some(Self::Yaml),
            "toml" if by_content != Some(Self::Json) => Some(Self::Toml),
            "json" | "jsonc" | "json5" if by_content != Some(Self::Fragment) => Some(Self::Json),
            _ => by_content,
        }
    }

    pub fn parse(self, text: &str, source: &str) -> Result<Value, Message> {
        let (parsed, name) = match self {
            Self::Json => (json(text), "JSON"),
            Self::Fragment => (json(&format!("{{{text}\n}}")), "JSON"),
            Self::Toml => (toml(text), "TOML"),
            Self::Yaml => (yaml(text), "YAML"),
        };
        parsed.map_err(|Fault { line, cause }| {
            Code::SourceBroken
                .with("path", source)
                .with("line", line)
                .with("syntax", name)
                .with("cause", model::syntax_cause(&cause, text, line))
        })
    }
}

fn toml(text: &str) -> Result<Value, Fault> {
    model::check_toml_limits(text).map_err(|excess| Fault {
        line: line_at(text, excess.position),
        cause: excess.cause,
    })?;
    let table: toml::Table = toml::from_str(text).map_err(|error| Fault {
        line: line_at(text, error.span().map_or(0, |span| span.start)),
        cause: error.message().to_owned(),
    })?;
    serde_json::to_value(table).map_err(|error| Fault {
        line: 1,
        cause: error.to_string(),
    })
}

/// The library's own budgets bound nesting and aliases.
fn yaml(text: &str) -> Result<Value, Fault> {
    let mut options = serde_saphyr::Options::default();
    // `yes` and `0123` in an env table are meant as they are written.
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    options.with_snippet = false;
    if let Some(budget) = &mut options.budget {
        budget.enforce_alias_anchor_ratio = false;
    }
    serde_saphyr::from_str_with_options(text, options).map_err(|error| Fault {
        line: error.location().map_or(1, |at| at.line() as usize),
        cause: error.to_string(),
    })
}

/// A Chinese keyboard types its own punctuation.
fn json(text: &str) -> Result<Value, Fault> {
    json_as_typed(text).or_else(|fault| {
        let plain = with_plain_punctuation(text);
        if plain == text {
            Err(fault)
        } else {
            json_as_typed(&plain)
        }
    })
}

/// What is inside a string stays.
fn with_plain_punctuation(text: &str) -> String {
    let mut closers: &[char] = &[];
    let mut is_escaped = false;
    let plain = |c: char| {
        let was_escaped = std::mem::take(&mut is_escaped);
        match c {
            _ if was_escaped => c,
            '\n' => {
                closers = &[];
                c
            }
            _ if closers.contains(&c) => {
                closers = &[];
                '"'
            }
            _ if !closers.is_empty() => {
                is_escaped = c == '\\';
                c
            }
            '"' => {
                closers = &['"'];
                c
            }
            '“' | '”' | '＂' => {
                closers = &['"', '“', '”', '＂'];
                '"'
            }
            '，' | '、' => ',',
            '：' => ':',
            '｛' => '{',
            '｝' => '}',
            '［' | '【' => '[',
            '］' | '】' => ']',
            _ => c,
        }
    };
    text.chars().map(plain).collect()
}

fn json_as_typed(text: &str) -> Result<Value, Fault> {
    let options = jsonc_parser::ParseOptions {
        allow_missing_commas: false,
        ..Default::default()
    };
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &options);
    let parsed = parsed.map_err(|error| Fault {
        line: error.line_display(),
        cause: error.kind().to_string(),
    })?;
    parsed
        .value
        .map_or(Ok(Value::Null), |root| plain(root, text, 0))
}

fn plain(node: ast::Value<'_>, text: &str, depth: usize) -> Result<Value, Fault> {
    let start = node.start();
    let fault = |position, cause: &str| Fault {
        line: line_at(text, position),
        cause: cause.to_owned(),
    };
    if depth > MOST_NESTING {
        let cause = format!("nested deeper than {MOST_NESTING} levels");
        return Err(fault(start, &cause));
    }
    Ok(match node {
        ast::Value::StringLit(string) if has_stray_backslash(string.text(text)) => {
            return Err(fault(start, "a Windows path needs each backslash doubled"));
        }
        ast::Value::StringLit(string) => string.value.into(),
        // `1.10` and long ids stay as they are written.
        ast::Value::NumberLit(number) => {
            let exact = number
                .value
                .parse::<serde_json::Number>()
                .ok()
                .filter(|parsed| parsed.to_string() == number.value);
            exact.map_or_else(|| number.value.into(), Value::Number)
        }
        ast::Value::BooleanLit(switch) => switch.value.into(),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::Array(array) => array
            .elements
            .into_iter()
            .map(|item| plain(item, text, depth + 1))
            .collect::<Result<_, _>>()?,
        ast::Value::Object(object) => {
            let mut members = Map::new();
            for member in object.properties {
                let start = member.start();
                let key = member.name.into_string();
                let value = plain(member.value, text, depth + 1)?;
                // Editors' settings repeat keys harmlessly; a repeated server or filter would be lost.
                let matters = |old: &Value| {
                    old.get("command").or(old.get("url")).is_some()
                        || key.ends_with("ervers")
                        || key.ends_with("ools")
                };
                if members
                    .get(&key)
                    .is_some_and(|old| *old != value && matters(old))
                {
                    return Err(fault(start, &format!("“{key}” is there twice")));
                }
                members.insert(key, value);
            }
            Value::Object(members)
        }
    })
}

/// JSON5 reads `\U` as `U`, and in `C:\temp` the backslash even makes a valid escape.
fn has_stray_backslash(literal: &str) -> bool {
    static STRAY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\\[^bfnrtuvx0/"'\n]|["'\s=][A-Za-z]:\\\w"#).expect("the pattern is fixed")
    });
    literal.contains('\\') && STRAY.is_match(&literal.replace(r"\\", "/"))
}

fn line_at(text: &str, position: usize) -> usize {
    1 + text
        .bytes()
        .take(position)
        .filter(|&byte| byte == b'\n')
        .count()
}
