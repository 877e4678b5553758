//! `NAME=value` lines. Values are literal: dotenv libraries expand `$X`, which mangles passwords
//! and would read the console's own environment.

use std::io::ErrorKind;
use std::path::Path;

use indexmap::IndexMap;
use model::{Code, Message};

use super::slow_file;

const MOST_MIB: u64 = 1;

pub fn read(path: &Path) -> Result<IndexMap<String, String>, Message> {
    let shown = |message: Message| message.with("path", path.display());
    let bytes = slow_file::read(path, (MOST_MIB << 20) + 1).map_err(|error| {
        let unreadable = shown(Code::FileUnreadable.into());
        match error.kind() {
            ErrorKind::TimedOut => unreadable.with_message("cause", Code::FileSilent),
            _ => unreadable.with_io_error("cause", &error),
        }
    })?;
    if bytes.len() as u64 > MOST_MIB << 20 {
        return Err(shown(Code::FileTooLarge.with("most", MOST_MIB)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => {
            parse(&text).map_err(|line| shown(Code::EnvFileLine.with("line", line)))
        }
        _ => Err(shown(
            Code::FileUnreadable.with_message("cause", Code::NotUtf8),
        )),
    }
}

/// Fails with the number of the first line that makes no sense.
pub fn parse(text: &str) -> Result<IndexMap<String, String>, usize> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut variables = IndexMap::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        if rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, next)| next);
        } else {
            let line = || 1 + text[..text.len() - rest.len()].matches('\n').count();
            let (name, value, after) = assignment(rest).ok_or_else(line)?;
            variables.insert(name.to_owned(), value);
            rest = after;
        }
        rest = rest.trim_start();
    }
    Ok(variables)
}

fn assignment(text: &str) -> Option<(&str, String, &str)> {
    let (name, after) = text.split_once('=')?;
    let name = name
        .strip_prefix("export")
        .filter(|rest| rest.starts_with([' ', '\t']))
        .unwrap_or(name);
    let name = name.trim_matches([' ', '\t']);
    if name.is_empty()
        || !name
            .chars()
            .all(|c| c.is_alphanumeric() || "_.-".contains(c))
    {
        return None;
    }
    let (line, next) = after.split_once('\n').unwrap_or((after, ""));
    let start = after.trim_start_matches([' ', '\t']);
    let Some(quote) = start
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))
    else {
        let comment = [" #", "\t#"]
            .iter()
            .filter_map(|mark| line.find(mark))
            .min();
        return Some((
            name,
            line[..comment.unwrap_or(line.len())].trim().to_owned(),
            next,
        ));
    };
    let (value, tail) = quoted(&start[1..], quote)?;
    let (tail, next) = tail.split_once('\n').unwrap_or((tail, ""));
    (tail.trim().is_empty() || tail.trim().starts_with('#')).then_some((name, value, next))
}

/// In double quotes `\"`, `\\` and `\n` are escapes; any other backslash stays.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            end if end == quote => return Some((value, chars.as_str())),
            '\\' if quote == '"' => match chars.next()? {
                'n' => value.push('\n'),
                escaped @ ('"' | '\\') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            other => value.push(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_people_write() {
        let text = "# c\r\nexport A = 1 # why\r\n\r\n  B='x # $y'\nC=\"a\\n\\\"b\nc\" # why\nD=p#$w=\nE=\n名=值";
        let expected = [
            ("A", "1"),
            ("B", "x # $y"),
            ("C", "a\n\"b\nc"),
            ("D", "p#$w="),
            ("E", ""),
            ("名", "值"),
        ];
        assert_eq!(
            parse(text)
                .unwrap()
                .iter()
                .map(|(k, v)| (&**k, &**v))
                .collect::<Vec<_>>(),
            expected
        );
    }

    #[test]
    fn names_the_first_bad_line() {
        assert_eq!(parse("A=1\n\nno equals\nB=2"), Err(3));
        assert_eq!(parse("A=\"open\nB=2"), Err(1));
    }
}
