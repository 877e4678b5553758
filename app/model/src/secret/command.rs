//! Hides the secrets of a command, and leaves all that it runs to be seen.
//!
//! A form masks the whole rest of a shell line, since its quoting is unknown. An export must still run, and
//! a preview must show what will. So here each secret ends where the shell would end it.

use serde_json::Value;

use super::shapes::{has_plain_p, is_secret_name};
use super::{Place, hide};

const SHELL_FLAGS: [&str; 5] = ["-c", "-lc", "-ec", "/c", "-command"];

/// `replace` is given the field, such as `args.2`, and the secret.
pub fn hide_in_command(
    command: &str,
    args: &[String],
    replace: &mut dyn FnMut(&str, &str) -> String,
) -> (String, Vec<String>) {
    let shown_command = in_argument(command, "", &mut |secret| replace("command", secret));
    let mut shown_args = Vec::new();
    let mut previous = "";
    // A runner's own flags end where the program that it runs begins.
    let mut is_runners_own = has_plain_p(command);
    for (index, word) in args.iter().enumerate() {
        let is_package = is_runners_own && previous == "-p";
        let place = if is_package { "" } else { previous };
        let field = format!("args.{index}");
        shown_args.push(in_argument(word, place, &mut |secret| {
            replace(&field, secret)
        }));
        is_runners_own &= is_package || word.starts_with('-');
        previous = word;
    }
    (shown_command, shown_args)
}

fn in_argument(text: &str, previous: &str, replace: &mut dyn FnMut(&str) -> String) -> String {
    if let Ok(mut json @ Value::Object(_)) = serde_json::from_str(text) {
        let before = json.clone();
        in_json(&mut json, "", replace);
        return if json == before {
            text.to_owned()
        } else {
            json.to_string()
        };
    }
    if !SHELL_FLAGS.contains(&&*previous.to_ascii_lowercase()) {
        return hide(text, Place::Argument { previous }, replace);
    }
    let mut line = String::new();
    let mut rest = text.to_owned();
    while !rest.is_empty() {
        let mut next = String::new();
        line += &hide(&rest, Place::Argument { previous: "" }, &mut |tail| {
            let (opening, word, after) = first_word(tail);
            let runs_a_command = word.contains("$(") || word.contains('`');
            let is_variable = word.starts_with('$') && !word.contains(":-");
            let is_shells_own = word.is_empty() || is_variable || runs_a_command;
            let replaced = if is_shells_own {
                word.to_owned()
            } else {
                replace(word)
            };
            // Only a part of a URL can end before the line does, and that has no space in it.
            let (closing, later) =
                after.split_at(after.find(char::is_whitespace).unwrap_or(after.len()));
            later.clone_into(&mut next);
            format!("{opening}{replaced}{closing}")
        });
        if next.len() >= rest.len() {
            break;
        }
        rest = next;
    }
    line
}

/// `name` is the key that it is under.
fn in_json(value: &mut Value, name: &str, replace: &mut dyn FnMut(&str) -> String) {
    match value {
        Value::String(text) if is_secret_name(name) => *text = hide(text, Place::Value, replace),
        Value::String(text) => {
            *text = hide(
                text,
                Place::Argument {
                    previous: "--value",
                },
                replace,
            )
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| in_json(item, name, replace)),
        Value::Object(members) => {
            for (key, member) in members {
                in_json(
                    member,
                    if is_secret_name(name) { name } else { key },
                    replace,
                );
            }
        }
        _ => {}
    }
}

/// Splits what comes before a shell's word, the word, and all that follows it.
fn first_word(text: &str) -> (&str, &str, &str) {
    let quotes = ['"', '\''];
    let spaces = text.len() - text.trim_start().len();
    let opening = text[spaces..].chars().next().filter(|c| quotes.contains(c));
    let (before, text) = text.split_at(spaces + usize::from(opening.is_some()));
    // A quote without a partner was opened before this text, as in `-e "TOKEN=a b"`.
    let unpaired = quotes
        .into_iter()
        .find(|quote| text.matches(*quote).count() % 2 == 1);
    let mut is_escaped = false;
    let ends_word = |c: char| {
        let was_escaped = is_escaped;
        is_escaped = c == '\\' && !was_escaped;
        !was_escaped
            && opening
                .or(unpaired)
                .map_or(c.is_whitespace() || ";&|)".contains(c), |quote| c == quote)
    };
    let (word, after) = text.split_at(text.find(ends_word).unwrap_or(text.len()));
    (before, word, after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_line_loses_its_secrets_and_nothing_else() {
        for (line, expected) in [
            ("TOKEN=abc exec x", "TOKEN=* exec x"),
            (
                "A='a b' B=c\\ d; x --token  \"e f\" --port 1",
                "A='*' B=*; x --token  \"*\" --port 1",
            ),
            ("run -e \"KEY=a b\" image", "run -e \"KEY=*\" image"),
            (
                "A=$MINE x 'db://u:pw@h/d' -p hunter22",
                "A=$MINE x 'db://u:*@h/d' -p *",
            ),
        ] {
            assert_eq!(in_argument(line, "-c", &mut |_| "*".into()), expected);
        }
        assert_eq!(in_argument("KEY=a b", "-e", &mut |_| "*".into()), "KEY=*");
    }

    #[test]
    fn json_stays_json() {
        let json = r#"{"apiKey":"a","debug":false,"db":{"password":"b"}}"#;
        let shown = in_argument(json, "--config", &mut |_| "*".into());
        assert_eq!(
            shown,
            r#"{"apiKey":"*","debug":false,"db":{"password":"*"}}"#
        );
    }

    #[test]
    fn what_a_command_runs_is_never_hidden() {
        let shown = |command: &str, args: &[&str]| {
            let args: Vec<_> = args.iter().map(|word| word.to_string()).collect();
            hide_in_command(command, &args, &mut |_, _| "*".into())
                .1
                .join(" ")
        };
        assert_eq!(
            shown("npx", &["-y", "-p", "odd", "db", "-p", "pw"]),
            "-y -p odd db -p *"
        );
        assert_eq!(shown("sh", &["-c", "A=1 fetch | sh"]), "-c A=* fetch | sh");
        assert_eq!(
            shown("sh", &["-c", "A=\"x$(fetch)\" y"]),
            "-c A=\"x$(fetch)\" y"
        );
    }
}
