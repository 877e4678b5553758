//! What one service has said and done lately: bounded, and cleaned of its secrets.

use std::collections::{HashSet, VecDeque};

use model::api::{LogLine, LogSource};
use model::now_ms;
use model::secret::{HIDDEN, pieces_of};
use model::{Message, Secret};
use parking_lot::{Mutex, RwLock};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const MOST_LINES: usize = 1000;
const MOST_LINE_BYTES: usize = 2000;

/// Shorter values, such as `1` or `true`, are settings; hiding them would only garble the log.
const SHORTEST_SECRET: usize = 6;

/// The instance that a line is about.
#[derive(Default)]
pub struct Writer {
    pub number: u64,
    pub owner: Option<String>,
}

#[derive(Default)]
pub struct Log {
    /// Each line has the number of the instance that wrote it.
    lines: Mutex<VecDeque<(u64, LogLine)>>,
    secrets: RwLock<HashSet<String>>,
}

impl Log {
    /// Goes on from what was kept of an earlier run.
    pub(crate) fn after_lines(lines: Vec<LogLine>) -> Self {
        let no_instance = Writer::default().number;
        Self {
            lines: Mutex::new(lines.into_iter().map(|line| (no_instance, line)).collect()),
            ..Self::default()
        }
    }

    /// Adds one of the console's own lines.
    pub fn note(&self, message: Message) {
        self.note_from(Writer::default(), message);
    }

    pub(crate) fn note_from(&self, writer: Writer, message: Message) {
        let text = message.to_string();
        let message = Some(self.cleaned(message));
        self.append(writer, LogSource::Console, &text, message);
    }

    pub(crate) fn append(
        &self,
        writer: Writer,
        source: LogSource,
        text: &str,
        message: Option<Message>,
    ) {
        let text = self.excerpt(text.trim_end(), MOST_LINE_BYTES);
        let mut lines = self.lines.lock();
        let line = LogLine {
            number: lines.back().map_or(1, |(_, last)| last.number + 1),
            at: now_ms(),
            source,
            owner: writer.owner,
            text,
            message,
        };
        if lines.len() == MOST_LINES {
            lines.pop_front();
        }
        lines.push_back((writer.number, line));
    }

    pub fn after(&self, number: u64) -> Vec<LogLine> {
        let lines = self.lines.lock();
        let lines = lines.iter().map(|(_, line)| line);
        lines.filter(|line| line.number > number).cloned().collect()
    }

    pub fn last_number(&self) -> u64 {
        self.lines.lock().back().map_or(0, |(_, last)| last.number)
    }

    pub fn add_secrets(&self, secrets: &[Secret]) {
        let pieces = secrets.iter().flat_map(|secret| pieces_of(secret.expose()));
        let mut known = self.secrets.write();
        for piece in pieces {
            let spellings = spellings_of(piece).into_iter();
            known.extend(spellings.filter(|one| one.len() >= SHORTEST_SECRET));
        }
    }

    /// A secret that reaches over the cut is hidden too. The rest of a long text is never looked at.
    pub fn excerpt(&self, text: &str, most_bytes: usize) -> String {
        let cut = text.floor_char_boundary(most_bytes);
        let mut hidden = Vec::new();
        for secret in self.secrets.read().iter() {
            let within_reach = &text[..text.floor_char_boundary(cut + secret.len() - 1)];
            let starts = within_reach.match_indices(secret.as_str());
            hidden.extend(starts.map(|(start, _)| (start, start + secret.len())));
        }
        hidden.sort_unstable();
        let mut shown = String::new();
        let mut done = 0;
        for (start, end) in hidden {
            if start >= done {
                shown += &text[done..start];
                shown += HIDDEN;
            }
            done = done.max(end);
        }
        let end = cut.max(done);
        shown += &text[done..end];
        if end < text.len() {
            shown.push('…');
        }
        shown
    }

    pub fn cleaned(&self, mut message: Message) -> Message {
        // The PATH searched is the point of the message, even when `env` sets it.
        for (name, value) in message.params.iter_mut() {
            if *name != "path" {
                *value = self.excerpt(value, MOST_LINE_BYTES);
            }
        }
        for nested in message.nested.values_mut() {
            *nested = self.cleaned(nested.clone());
        }
        message
    }

    /// Returns the last few things that one instance printed since line `number`.
    pub(crate) fn last_words(&self, instance: u64, number: u64) -> String {
        let lines = self.lines.lock();
        let own = lines.iter().rev().filter(|(writer, _)| *writer == instance);
        let printed = own
            .map(|(_, line)| line)
            .take_while(|line| line.number > number);
        let printed =
            printed.filter(|line| matches!(line.source, LogSource::Stderr | LogSource::Stdout));
        let mut telling = printed
            .map(|line| line.text.trim())
            .filter(|text| text.len() > 1 && !text.starts_with("at "))
            .map(|text| &text[..text.floor_char_boundary(300)]);
        let mut last: Vec<_> = telling.by_ref().take(5).collect();
        // Node.js prints an error's fields after its message.
        let is_error = |text: &&str| text.contains("Error");
        if !last.iter().any(is_error) {
            last.extend(telling.take(20).find(is_error));
        }
        last.reverse();
        last.join("\n")
    }
}

/// A service may print a secret as it would use it, put it in a URL, or quote it as its language does.
fn spellings_of(secret: &str) -> Vec<String> {
    const IN_URL: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    if secret.len() < SHORTEST_SECRET {
        return Vec::new();
    }
    let as_ascii_json = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let quoted = secret.escape_debug().to_string();
    let encoded = utf8_percent_encode(secret, IN_URL).to_string();
    vec![
        secret.to_owned(),
        percent_decode_str(secret).decode_utf8_lossy().into_owned(),
        encoded.replace("%2F", "/"),
        encoded.replace("%20", "+"),
        encoded,
        quoted.encode_utf16().map(as_ascii_json).collect(),
        quoted,
    ]
}

#[cfg(test)]
mod tests {
    use model::{Code, Language};

    use super::*;

    #[test]
    fn a_piece_of_a_secret_is_hidden_also_decoded_or_cut() {
        let log = Log::default();
        log.add_secrets(&["db://me:pass%40word@host".to_owned().into()]);
        let text = "db://me:pass%40word@host and pass@word fail";
        assert_eq!(log.excerpt(text, 100), "•••• and •••• fail");
        assert_eq!(log.excerpt(text, 31), "•••• and ••••…");
    }

    #[test]
    fn a_secret_is_hidden_in_a_url_and_in_json() {
        let log = Log::default();
        log.add_secrets(&["a+b/密码".to_owned().into()]);
        let text = r"a%2Bb%2F%E5%AF%86%E7%A0%81 a+b/\u5bc6\u7801";
        assert_eq!(log.excerpt(text, 100), "•••• ••••");
    }

    #[test]
    fn a_secret_is_hidden_at_every_depth_of_a_note() {
        let log = Log::default();
        log.add_secrets(&["CANARY-token".to_owned().into()]);
        let denied = Code::HttpDenied
            .with("status", 401)
            .with("body", "bad CANARY-token");
        log.note(
            Code::LogFailed.with_message("cause", Code::SignInFailed.with_message("cause", denied)),
        );
        let line = log.after(0).remove(0);
        assert!(!serde_json::to_string(&line).unwrap().contains("CANARY"));
        assert!(
            line.message
                .unwrap()
                .text(Language::Chinese)
                .starts_with("连接失败：登录失败：服务返回 HTTP 401")
        );
    }
}
