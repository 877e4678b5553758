//! The two languages, and how values are worded in them.

use leptos::prelude::*;
use model::api::{Failure, State};
use model::{Address, File, Language, Message, Problem, Transport};

use crate::ui::ui;

/// Both wordings stand side by side, so neither can be forgotten. A change of language redraws the page.
pub fn t(english: &'static str, chinese: &'static str) -> &'static str {
    match ui().language.get_untracked() {
        Language::English => english,
        Language::Chinese => chinese,
    }
}

pub fn say(message: &Message) -> String {
    message.text(ui().language.get_untracked())
}

/// Puts a value where the wording has `{}`.
pub fn fill(wording: &str, value: impl ToString) -> String {
    wording.replacen("{}", &value.to_string(), 1)
}

/// Such as "URL: it is not valid".
pub fn titled(title: &str, text: &str) -> String {
    if title.is_empty() {
        text.to_owned()
    } else {
        format!("{title}{}{text}", t(": ", "："))
    }
}

pub fn language_tag(language: Language) -> &'static str {
    match language {
        Language::English => "en",
        Language::Chinese => "zh-CN",
    }
}

pub fn service_label(address: &Address) -> String {
    if address.name.is_empty() {
        t("(no name)", "（未命名）").into()
    } else {
        address.name.clone()
    }
}

pub fn transport_label(transport: Transport) -> &'static str {
    match transport {
        Transport::Stdio => t("Local command (stdio)", "本地命令（stdio）"),
        Transport::StreamableHttp => t("Remote HTTP", "远程 HTTP"),
        Transport::Sse => t("Legacy SSE", "旧版 SSE"),
    }
}

pub fn failure_text(failure: &Failure) -> String {
    let problems = failure.problems.iter().map(problem_text);
    std::iter::once(say(&failure.reason))
        .chain(problems)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn problem_text(problem: &Problem) -> String {
    titled(&problem.path, &say(&problem.reason))
}

/// With the file and the line.
pub fn problem_line(problem: &Problem, state: &State) -> String {
    let line = problem
        .line
        .map(|line| fill(t(", line {}", " 第 {} 行"), line))
        .unwrap_or_default();
    titled(
        &format!("{}{line}", file_name(problem.file, state)),
        &problem_text(problem),
    )
}

pub fn file_name(file: File, state: &State) -> String {
    let path = match file {
        File::Config => &state.config_path,
        File::Settings => &state.settings_path,
        File::Services => return "mcp-services.toml".to_owned(),
    };
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned()
}

pub fn byte_size(bytes: usize) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// In the browser's time zone; the date only if it is not today.
pub fn clock_time(milliseconds: u64) -> String {
    let date = js_sys::Date::new(&(milliseconds as f64).into());
    let time = format!(
        "{:02}:{:02}:{:02}",
        date.get_hours(),
        date.get_minutes(),
        date.get_seconds()
    );
    if date.to_date_string() == js_sys::Date::new_0().to_date_string() {
        return time;
    }
    format!(
        "{}-{:02}-{:02} {time}",
        date.get_full_year(),
        date.get_month() + 1,
        date.get_date()
    )
}

pub fn duration(micros: u64) -> String {
    let seconds = micros / 1_000_000;
    match micros {
        0..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        1_000_000..60_000_000 => fill(t("{} s", "{} 秒"), format!("{:.1}", micros as f64 / 1e6)),
        60_000_000..7_200_000_000 => fill(t("{} min", "{} 分钟"), seconds / 60),
        _ => fill(t("{} h", "{} 小时"), seconds / 3600),
    }
}
