//! The terminal's two languages. JSON and the console's own log are always English.

use std::sync::LazyLock;

use model::api::Failure;
use model::{Language, Message, Problem, printable};

pub static LANGUAGE: LazyLock<Language> = LazyLock::new(|| match sys_locale::get_locale() {
    Some(locale) if locale.starts_with("zh") => Language::Chinese,
    _ => Language::English,
});

/// Like `format!`, with the English and the Chinese wording first.
macro_rules! t {
    ($english:literal, $chinese:literal $(, $value:expr)* $(,)?) => {
        match *$crate::words::LANGUAGE {
            model::Language::English => format!($english $(, $value)*),
            model::Language::Chinese => format!($chinese $(, $value)*),
        }
    };
}
pub(crate) use t;

pub fn say(message: &Message) -> String {
    message.text(*LANGUAGE)
}

/// This goes to standard error, since scripts read the output.
pub fn warn(text: &str) {
    eprintln!("{}", t!("warning: {}", "警告：{}", printable(text)));
}

/// Returns the error with each of its causes.
pub fn explain(error: &anyhow::Error) -> String {
    let causes: Vec<_> = error.chain().map(cause_text).collect();
    t!("error: {}", "错误：{}", causes.join(&t!(": ", "：")))
}

fn cause_text(cause: &(dyn std::error::Error + 'static)) -> String {
    if *LANGUAGE == Language::English {
        return cause.to_string();
    }
    if let Some(failure) = cause.downcast_ref::<Failure>() {
        let problems = failure.problems.iter().map(problem_line);
        return say(&failure.reason) + &problems.collect::<String>();
    }
    let of_system = || model::Code::of_io_error(cause.downcast_ref()?).map(Message::from);
    let message = cause.downcast_ref::<Message>().cloned().or_else(of_system);
    message.map_or_else(|| cause.to_string(), |message| say(&message))
}

fn problem_line(problem: &Problem) -> String {
    let line = problem.line.map(|line| format!("第 {line} 行："));
    format!("\n  {}{}", line.unwrap_or_default(), worded(problem))
}

/// Returns the problem with its message in the user's language.
pub fn worded(problem: &Problem) -> Problem {
    Problem {
        message: say(&problem.reason),
        ..problem.clone()
    }
}
