//! The record as CSV, for spreadsheets.

use std::time::{Duration, UNIX_EPOCH};

use model::api::CallRecord;
use model::{Choice, Language, printable};

/// Without the byte order mark, Excel garbles Chinese.
pub const HEADING: &str = "\u{feff}time,kind,key,service,name,outcome,milliseconds,reason\r\n";

/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn lines(rows: &[CallRecord], language: Language) -> Vec<u8> {
    // Where the separator is `;`, a cell without quotes would be split at it.
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    for row in rows {
        let time = humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(row.at));
        let reason = row.reason.as_ref().map(|reason| reason.text(language));
        let cells = [
            time.to_string(),
            row.kind.word().into(),
            as_text(&row.key),
            as_text(&row.service),
            as_text(&row.tool),
            row.outcome.word().into(),
            format!("{}.{:03}", row.micros / 1000, row.micros % 1000),
            as_text(&reason.unwrap_or_default()),
        ];
        writer
            .write_record(cells)
            .expect("a vector takes any bytes");
    }
    writer.into_inner().expect("a vector takes any bytes")
}

fn as_text(text: &str) -> String {
    let mut cell = printable(&text.replace("\r\n", "\n"));
    if cell.trim_start().starts_with(FORMULA_STARTS) {
        cell.insert(0, '\'');
    }
    cell
}
