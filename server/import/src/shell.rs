//! Cuts pasted text into a shell's commands, and those into words.

use std::sync::LazyLock;

use regex::Regex;

use crate::placeholder;

/// What a shell would have put in: `$NAME`, Windows' `%NAME%`, or a command's output.
static EXPANSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\$(?:env:)?([A-Za-z_][A-Za-z0-9_]*)|%([A-Z_][A-Z0-9_]{2,})%|\$\(([^()]+)\))")
        .expect("the pattern is fixed")
});

/// Returns `None` if a quote is not closed. Comments and prompts are left out.
pub fn commands(text: &str) -> Option<Vec<Vec<String>>> {
    // Word processors and chat programs respell quotes and dashes.
    let text = text
        .replace(['“', '”'], "\"")
        .replace(" —", " --")
        .replace(" –", " --");
    let lines = text.trim().trim_matches('`').lines().map(str::trim);
    let lines = lines.filter(|line| !line.starts_with('#') && !line.starts_with("//"));
    let mut commands = Vec::new();
    let mut pending = String::new();
    for line in lines {
        let is_start = pending.is_empty();
        let prompt = ["$ ", "> ", "% "]
            .into_iter()
            .find(|prompt| is_start && line.starts_with(prompt));
        let line = &line[prompt.map_or(0, str::len)..];
        // sh, cmd and PowerShell each have their own sign that a line goes on.
        if let Some(start) = ["\\", " ^", " `"]
            .into_iter()
            .find_map(|sign| line.strip_suffix(sign))
        {
            pending += start;
            pending.push(' ');
            continue;
        }
        pending += line;
        match words(&pending) {
            Some(words) => {
                let chained = words.split(|word| word == "&&" || word == ";");
                commands.extend(chained.filter(|words| !words.is_empty()).map(Vec::from));
                pending.clear();
            }
            None => pending.push('\n'),
        }
    }
    pending.is_empty().then_some(commands)
}

fn words(line: &str) -> Option<Vec<String>> {
    // On Windows a backslash is part of a path, not an escape.
    let has_windows_path = line.replace(":\\\"", "").contains(":\\");
    let mut respelled = String::new();
    let mut quote = None;
    let mut rest = line;
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        let is_literal = quote == Some('\'');
        match next {
            '$' | '%' if !is_literal && let Some(found) = EXPANSION.captures(rest) => {
                rest = &rest[found[0].len()..];
                respelled += &match found.get(1).or(found.get(2)) {
                    Some(name) => format!("${{{}}}", name.as_str()),
                    None => {
                        placeholder::input(&found[3].replace(|c: char| !c.is_alphanumeric(), "_"))
                    }
                };
                continue;
            }
            '\\' if !is_literal && has_windows_path => respelled.push('\\'),
            '\\' if !is_literal => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '"' | '\'' if quote.is_none() => quote = Some(next),
            _ if quote == Some(next) => quote = None,
            _ => {}
        }
        respelled += &rest[..length];
        rest = &rest[length..];
    }
    shlex::split(&respelled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_gives_the_words_that_its_shell_would() {
        let cases: [(&str, &[&str]); 4] = [
            (
                "# Don't forget\n$ x $A \"b $B\" '$C' \\$D # why",
                &["x", "${A}", "b ${B}", "$C", "$D"],
            ),
            (
                "x ^\n  %TOKEN% C:\\a\\b `\n $env:KEY a%20b%3F",
                &["x", "${TOKEN}", "C:\\a\\b", "${KEY}", "a%20b%3F"],
            ),
            ("`x -v $(pwd):/work`", &["x", "-v", "${input:pwd}:/work"]),
            ("x '{\n\"a\": 1\n}'", &["x", "{\n\"a\": 1\n}"]),
        ];
        for (text, expected) in cases {
            assert_eq!(commands(text).unwrap(), [expected]);
        }
    }
}
