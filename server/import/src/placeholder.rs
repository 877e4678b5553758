//! The places in an entry that its reader is meant to fill in.

use std::sync::LazyLock;

use model::api::Placeholder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // Clients ask for these.
        r"\$\{(?:input:|user_config\.)[^{}]+\}|\$?\{\{ *[\w.]+ *\}\}",
        // Editors fill in these.
        r"\$\{(?:workspaceFolder(?:Basename)?|userHome|pathSeparator|/)\}",
        // Any other variable is passed over, whatever its name.
        r"(?<variable>\$\{[^{}]*\})",
        // READMEs leave these to the reader.
        r"<+\w(?:[\w ./-]{0,58}\w)?>+|(?i:\[your[\w -]+\]|\{(?:your|/?path/to)[\w ./-]+\})",
        r"(?i:\b(?:[a-z]+[-_])?(?:your[-_][\w-]+|x{6,}\b)|\b[a-z][\w-]*[-_]here\b)",
        r"(?i:(?:/absolute)?/path/to/[\w./-]*|\b[a-z]:\\path\\to\\[\w.\\-]*|/(?:users|home)/username\b)",
        r"(?i:\w*(?:你的|您的|您在|你在)\w*(?:key|token|secret|id|密钥|令牌|密码|路径|目录|地址|账号|用户名))",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is fixed")
});

/// A value that is already encoded stays as it is.
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'%');

pub fn find(text: &str) -> impl Iterator<Item = &str> {
    let real = PLACEHOLDER
        .captures_iter(text)
        .filter(move |found| is_real(found, text));
    real.map(|found| found.get_match().as_str())
}

/// `value` gives `None` for one that stays open. It is then spelled so that the service cannot be enabled.
pub fn fill<'v>(text: &str, value: impl Fn(&str) -> Option<&'v str>) -> String {
    let replacement = |found: &Captures<'_>| match value(&found[0]) {
        _ if !is_real(found, text) => found[0].to_owned(),
        Some(value) if is_part_of_url(found, text) && !value.contains("${") => {
            utf8_percent_encode(value, IN_URL).to_string()
        }
        Some(value) => value.to_owned(),
        None => input(
            found[0]
                .trim_matches(['$', '{', '}', '<', '>', ' '])
                .trim_start_matches("input:"),
        ),
    };
    PLACEHOLDER.replace_all(text, replacement).into_owned()
}

pub fn input(name: &str) -> String {
    format!("${{input:{}}}", name.replace(['{', '}'], ""))
}

/// Describes one that its source says nothing about.
pub fn guessed(text: &str) -> Placeholder {
    let default = match text {
        "${userHome}" => std::env::home_dir()
            .unwrap_or_default()
            .display()
            .to_string(),
        "${/}" | "${pathSeparator}" => std::path::MAIN_SEPARATOR.into(),
        _ => String::new(),
    };
    Placeholder {
        text: text.to_owned(),
        secret: model::secret::is_secret_name(&text.replace(' ', "_")),
        default,
        ..Placeholder::default()
    }
}

/// Whether it is a URL's user, password or query value.
fn is_part_of_url(found: &Captures<'_>, text: &str) -> bool {
    let place = found.get_match();
    let before = text[..place.start()].rsplit(' ').next().unwrap_or_default();
    let Some((_, in_url)) = before.split_once("://") else {
        return false;
    };
    let before_path = text[place.end()..].split('/').next().unwrap_or_default();
    in_url.contains('?') || !in_url.contains(['/', '@']) && before_path.contains('@')
}

fn is_real(found: &Captures<'_>, text: &str) -> bool {
    let is_markup = found[0].starts_with('<') && text.contains("</");
    // In `YOUR_NAME=value` it names a variable.
    let is_name = text[found.get_match().end()..].starts_with('=');
    let before = &text[..found.get_match().start()];
    let is_regex_group =
        found[0].starts_with('<') && (before.ends_with("(?P") || before.ends_with("(?"));
    found.name("variable").is_none() && !is_regex_group && !is_markup && !is_name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_encoded_where_it_would_break_a_url() {
        let filled = fill("db://me:<pw>@<host>/<path>?k=<key>", |_| Some("a@/b"));
        assert_eq!(filled, "db://me:a%40%2Fb@a@/b/a@/b?k=a%40%2Fb");
    }

    #[test]
    fn each_open_place_is_found_and_nothing_else() {
        let url = "postgresql://<user>:<pass word>@<host>/<db>";
        assert_eq!(
            find(url).collect::<Vec<_>>(),
            ["<user>", "<pass word>", "<host>", "<db>"]
        );
        for open in [
            "YOUR_API_KEY_HERE",
            "sk-your-key",
            "TOKEN_HERE",
            "<<PASTE_TOKEN_HERE>>",
            "[YOUR_KEY]",
            "sk-xxxxxxxx",
            r"C:\path\to\x",
            "您在高德官网上申请的key",
            "你的密钥",
            "/path/to/notes",
            "${workspaceFolder}",
        ] {
            assert_eq!(find(open).collect::<Vec<_>>(), [open]);
            assert!(fill(open, |_| None).starts_with("${input:"));
        }
        for filled in [
            "${YOUR_KEY}",
            "x <in >out",
            "<b>bold</b>",
            "yourkit",
            "(?P<id>[0-9]+)",
            "你的名字是麦麦",
            "somewhere",
            "YOUR_NAME=me",
        ] {
            assert_eq!(fill(filled, |_| Some("*")), filled);
        }
    }
}
