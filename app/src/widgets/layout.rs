//! The few shapes that pages are made of.

use icondata_core::Icon;
use model::api::State;
use model::{File, Problem};

use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Tone {
    Info,
    Good,
    Warning,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        ["info", "good", "warning", "bad"][self as usize]
    }
}

/// A `<div>` of views. Sharing this one type keeps the wasm small.
pub fn group(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

pub fn text(class: &'static str, text: impl Into<String>) -> AnyView {
    fn build(class: &'static str, text: String) -> AnyView {
        view! { <span class=class>{text}</span> }.into_any()
    }
    build(class, text.into())
}

/// Redrawn whenever a signal that it reads changes.
pub fn live(draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    fn build(draw: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
        // Leptos would patch the old elements in place, and they would keep what was typed into them. Two view
        // types in turn make it replace them.
        let mut turn = false;
        (move || {
            turn = !turn;
            if turn { leptos::either::Either::Left(draw()) } else { leptos::either::Either::Right(draw()) }
        })
        .into_any()
    }
    build(Box::new(draw))
}

pub fn nothing() -> AnyView {
    ().into_any()
}

pub fn when(condition: bool, draw: impl FnOnce() -> AnyView) -> AnyView {
    if condition { draw() } else { nothing() }
}

pub fn hint(text: impl Into<String>) -> AnyView {
    group("hint", vec![text.into().into_any()])
}

pub fn page_header(title: String, description: &'static str, actions: Vec<AnyView>) -> AnyView {
    let tab_title = format!("{title} · MCP Console");
    Effect::new(move || document().set_title(&tab_title));
    view! {
        <header class="page-header">
            <div><h1>{title}</h1>{when(!description.is_empty(), || hint(description))}</div>
            {group("actions", actions)}
        </header>
    }
    .into_any()
}

pub fn back_link(label: &'static str, path: &str) -> AnyView {
    group("back", vec![link(Look::Quiet, Some(icons::LuArrowLeft), label, path)])
}

pub fn card(title: &'static str, description: &'static str, actions: Vec<AnyView>, body: Vec<AnyView>) -> AnyView {
    view! {
        <section class="card" aria-label=title>
            <header>
                <div><h2>{title}</h2>{when(!description.is_empty(), || hint(description))}</div>
                {group("actions", actions)}
            </header>
            {body}
        </section>
    }
    .into_any()
}

pub fn folded(summary: String, open: bool, body: Vec<AnyView>) -> AnyView {
    view! { <details open=open><summary>{summary}</summary>{body}</details> }.into_any()
}

pub fn notice(tone: Tone, message: String, actions: AnyView) -> AnyView {
    let (symbol, role) = match tone {
        Tone::Info => (icons::LuInfo, "status"),
        Tone::Good => (icons::LuCircleCheck, "status"),
        Tone::Warning => (icons::LuTriangleAlert, "status"),
        Tone::Bad => (icons::LuCircleAlert, "alert"),
    };
    view! { <div class=format!("notice {}", tone.class()) role=role>{icon(symbol)}<p>{message}</p>{actions}</div> }
        .into_any()
}

pub fn empty(symbol: Icon, message: &'static str, actions: AnyView) -> AnyView {
    group("empty", vec![icon(symbol), text("", message), actions])
}

/// Preformatted text. It can take the focus, so that the keyboard can scroll it.
pub fn code_block(class: &'static str, content: AnyView) -> AnyView {
    view! { <pre class=class tabindex="0">{content}</pre> }.into_any()
}

pub fn problem_text(problem: &Problem) -> String {
    let field = if problem.path.is_empty() { String::new() } else { format!("{}: ", problem.path) };
    field + &say(&problem.reason)
}

/// With the file and the line.
pub fn problem_line(problem: &Problem, state: &State) -> String {
    let line = problem.line.map(|line| t(", line {}", " 第 {} 行").replace("{}", &line.to_string()));
    format!("{}{}: {}", file_name(problem.file, state), line.unwrap_or_default(), problem_text(problem))
}

pub fn file_name(file: File, state: &State) -> &str {
    let path = if file == File::Config { &state.config_path } else { &state.settings_path };
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Puts a value where the wording has `{}`.
pub fn fill(wording: &str, value: impl ToString) -> String {
    wording.replacen("{}", &value.to_string(), 1)
}

/// Its name in the address, its label, and its content.
pub type Tab = (&'static str, &'static str, Box<dyn Fn() -> AnyView + Send + Sync>);

/// The parts of one page, chosen by `?tab=`. The first has no name.
pub fn tabbed(label: &'static str, page: String, parts: Vec<Tab>) -> AnyView {
    let (query, names) =
        (leptos_router::hooks::use_query_map(), parts.iter().map(|(name, ..)| *name).collect::<Vec<_>>());
    let shown =
        Memo::new(move |_| names.iter().position(|name| query.read().get_str("tab") == Some(name)).unwrap_or(0));
    let link = |(index, (name, text, _)): (usize, &Tab)| {
        view! { <a href=href(&tab_path(&page, name)) aria-current=move || (shown.get() == index).then_some("page")>{*text}</a> }
    };
    let links = parts.iter().enumerate().map(link).collect_view();
    let content = live(move || {
        let (_, _, draw) = &parts[shown.get()];
        untrack(draw)
    });
    view! { <nav class="tabs" aria-label=label>{links}</nav> {content} }.into_any()
}

pub fn tab_path(page: &str, name: &str) -> String {
    if name.is_empty() {
        page.to_owned()
    } else {
        format!("{page}{}tab={name}", if page.contains('?') { '&' } else { '?' })
    }
}

/// Once it has been drawn.
pub fn scroll_to(selector: &'static str) {
    request_animation_frame(move || {
        document().query_selector(selector).ok().flatten().iter().for_each(web_sys::Element::scroll_into_view)
    });
}

pub fn badge(tone: Tone, label: impl Into<String>) -> AnyView {
    text(["badge info", "badge good", "badge warning", "badge bad"][tone as usize], label)
}

/// Text to paste elsewhere.
pub fn copyable(content: String) -> AnyView {
    let block = code_block("", content.clone().into_any());
    group("copyable", vec![block, icon_button(icons::LuCopy, t("Copy", "复制").into(), move || copy(&content))])
}

fn copy(content: &str) {
    // Over plain HTTP, away from localhost, browsers offer no clipboard.
    let written = window().is_secure_context().then(|| window().navigator().clipboard().write_text(content));
    spawn_local(async {
        let copied = match written {
            Some(promise) => wasm_bindgen_futures::JsFuture::from(promise).await.is_ok(),
            None => false,
        };
        match copied {
            true => Toast::new(Tone::Good, t("Copied.", "已复制。")).show(),
            false => Toast::new(
                Tone::Warning,
                t("The browser refused. Select the text and copy it.", "浏览器拒绝了复制，请手动选中并复制。"),
            )
            .show(),
        }
    });
}

pub fn figure(label: &'static str, value: impl Fn() -> String + Send + Sync + 'static) -> AnyView {
    group("card figure", vec![text("hint", label), live(move || text("value", value()))])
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
    let (date, today) = (js_sys::Date::new(&(milliseconds as f64).into()), js_sys::Date::new_0());
    let time = format!("{:02}:{:02}:{:02}", date.get_hours(), date.get_minutes(), date.get_seconds());
    if date.to_date_string() == today.to_date_string() {
        return time;
    }
    format!("{}-{:02}-{:02} {time}", date.get_full_year(), date.get_month() + 1, date.get_date())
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
