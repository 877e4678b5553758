//! What one service has said and done lately: bounded, and cleaned of its secrets.

use std::collections::VecDeque;

use model::api::{LogLine, LogSource};
use model::now_ms;
use model::secret::HIDDEN;
use model::{Message, Secret};
use parking_lot::{Mutex, RwLock};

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
    secrets: RwLock<Vec<String>>,
}

impl Log {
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
        // `Bearer abc` may be echoed as `abc`, and a key of several lines is printed line by line.
        let whole = secrets.iter().map(Secret::expose);
        let parts =
            whole.flat_map(|text| text.lines().map(str::trim).chain(text.rsplit(' ').next()));
        let mut known = self.secrets.write();
        for part in parts.filter(|part| part.len() >= SHORTEST_SECRET) {
            known.extend([part.to_owned(), part.escape_debug().to_string()]);
        }
        known.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        known.dedup();
    }

    /// Cleans before it cuts, so that no part of a secret is left at the end.
    pub fn excerpt(&self, text: &str, most_bytes: usize) -> String {
        let mut text = text.to_owned();
        for secret in self.secrets.read().iter() {
            if text.contains(secret) {
                text = text.replace(secret, HIDDEN);
            }
        }
        if text.len() > most_bytes {
            text = format!("{}…", &text[..text.floor_char_boundary(most_bytes)]);
        }
        text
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

#[cfg(test)]
mod tests {
    use model::{Code, Language};

    use super::*;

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
