//! Output that holds other people's text, which must not be able to steer the terminal.

use std::io::{ErrorKind, Write};

use model::printable;
use serde::Serialize;

pub fn print_text(text: &str) {
    for line in text.lines() {
        let cells: Vec<_> = line.split('\t').map(printable).collect();
        print_line(&cells.join("\t"));
    }
}

pub fn print_json(value: &(impl Serialize + ?Sized)) {
    print_escaped(&serde_json::to_string_pretty(value).expect("our own types have string keys"));
}

pub fn json_line(value: &impl Serialize) {
    print_escaped(&serde_json::to_string(value).expect("our own types have string keys"));
}

/// The time in UTC, as the console's own log has it.
pub fn time(milliseconds: u64) -> String {
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_millis(milliseconds);
    humantime::format_rfc3339_seconds(time).to_string()
}

/// JSON escapes only the first 32 control characters, and some terminals act on the later ones too.
fn print_escaped(json: &str) {
    let escaped = |c: char| {
        if ('\u{7f}'..='\u{9f}').contains(&c) {
            format!("\\u{:04x}", c as u32)
        } else {
            c.into()
        }
    };
    print_line(&json.chars().map(escaped).collect::<String>());
}

pub fn print_table<const COLUMNS: usize>(rows: impl Iterator<Item = [String; COLUMNS]>) {
    let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(60)
    });
    for row in rows {
        let cells = row.iter().zip(widths);
        let line: String = cells
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect();
        print_line(line.trim_end());
    }
}

/// `println!` would panic once a reader such as `head` has had enough.
fn print_line(line: &str) {
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        written => written.expect("standard output takes the line"),
    }
}

pub fn print_file_diffs(diffs: &[model::api::FileDiff], paths: &config::Paths) {
    for diff in diffs {
        print_text(&format!("{}:", paths.of(diff.file).display()));
        print_text(&diff.text);
    }
}
