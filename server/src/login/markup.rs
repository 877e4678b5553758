//! Puts text into XML or HTML.

/// The result is fit for an element, or for an attribute in double quotes.
pub fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
