//! Takes a secret out of the text of earlier versions.

use serde_json::Value;

/// A shorter value may well be part of other text.
const SHORTEST_PART: usize = 8;

/// Returns `text` with `reference` in place of the secret, however TOML has quoted that.
pub fn scrubbed(text: &str, secret: &str, reference: &str) -> String {
    let quoted = Value::from(secret).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let mut text = text.to_owned();
    for spelling in [escaped, secret, &secret.replace('\n', "\r\n")] {
        if secret.len() >= SHORTEST_PART {
            text = text.replace(spelling, reference);
            continue;
        }
        for before in ['"', '\'', '=', ' ', ':'] {
            for after in ['"', '\'', '&', '@'] {
                let whole = |middle| format!("{before}{middle}{after}");
                text = text.replace(&whole(spelling), &whole(reference));
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_in_any_spelling_and_a_short_one_only_where_it_stands_alone() {
        let text = r#"a = "long\\secret" # was 'long\secret'"#;
        assert_eq!(scrubbed(text, r"long\secret", "*"), r#"a = "*" # was '*'"#);
        assert_eq!(
            scrubbed("name = 'me'\nmemo = 1", "me", "*"),
            "name = '*'\nmemo = 1"
        );
    }
}
