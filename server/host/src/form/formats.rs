//! The text formats that a form may ask for.

pub fn is_email(text: &str) -> bool {
    let Some((user, domain)) = text.split_once('@') else {
        return false;
    };
    let has_domain = !domain.contains('@') && domain.split('.').all(|label| !label.is_empty());
    !user.is_empty() && has_domain && !text.contains(char::is_whitespace)
}

pub fn is_uri(text: &str) -> bool {
    !text.contains(char::is_whitespace) && url::Url::parse(text).is_ok()
}

/// chrono also takes a space for the `T`, which JSON Schema does not.
pub fn is_date_time(text: &str) -> bool {
    !text.contains(' ') && chrono::DateTime::parse_from_rfc3339(text).is_ok()
}
