//! The places in an entry that its reader is meant to fill in.

use std::sync::LazyLock;

use model::api::Placeholder;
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
        r"<\w(?:[\w ./-]{0,58}\w)?>",
        r"(?i)\b(?:[a-z]+[-_])?your[-_][\w-]+|\b[a-z][\w-]*[-_]here\b|(?:/absolute)?/path/to/[\w./-]*",
        r"\w*(?:你的|您的)\w+",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is fixed")
});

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

fn is_real(found: &Captures<'_>, text: &str) -> bool {
    let is_markup = found[0].starts_with('<') && text.contains("</");
    // In `YOUR_NAME=value` it names a variable.
    let is_name = text[found.get_match().end()..].starts_with('=');
    found.name("variable").is_none() && !is_markup && !is_name
}

#[cfg(test)]
mod tests {
    use super::*;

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
            "somewhere",
            "YOUR_NAME=me",
        ] {
            assert_eq!(fill(filled, |_| Some("*")), filled);
        }
    }
}
