//! What the panel, the list of services and a service's page all say about a service.

use model::api::{ServiceRow, ServiceState, SignInPage, SignInState, State};
use model::{Code, Transport};

use crate::prelude::*;

/// How to name one entry to the API and in a link.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub name: String,
    /// Set when the name cannot tell which entry is meant, or cannot stand in a path.
    pub index: Option<usize>,
}

impl Entry {
    pub fn all(state: &State) -> Vec<Self> {
        let mut uses = std::collections::HashMap::new();
        for row in &state.services {
            *uses.entry(row.name.trim()).or_insert(0) += 1;
        }
        let entry = |(index, row): (usize, &ServiceRow)| {
            let name = row.name.trim();
            // The router decodes a path more than once.
            let usable =
                uses[name] == 1 && !matches!(name, "" | "." | "..") && !name.contains(['%', '/', '\\', '?', '#']);
            Self { name: name.to_owned(), index: (!usable).then_some(index) }
        };
        state.services.iter().enumerate().map(entry).collect()
    }

    /// The entry that the hub knows by this name: of those that share it, the enabled one.
    pub fn named(name: &str) -> Self {
        let state = ui().state.get_untracked();
        let sharing = Self::all(&state).into_iter().zip(&state.services).filter(|(entry, _)| entry.name == name);
        let running = sharing.min_by_key(|(_, row)| row.state == ServiceState::Disabled);
        running.map_or_else(|| Self { name: name.to_owned(), index: None }, |(entry, _)| entry)
    }

    pub fn position(&self, state: &State) -> Option<usize> {
        self.index.or_else(|| state.services.iter().position(|row| row.name.trim() == self.name))
    }

    pub fn row(&self) -> Memo<ServiceRow> {
        let entry = self.clone();
        ui().watch(move |state| {
            entry.position(state).and_then(|index| state.services.get(index)).cloned().unwrap_or_default()
        })
    }

    pub fn api(&self, action: &str) -> String {
        self.path("/services", action)
    }

    pub fn page(&self) -> String {
        self.path("/plugins/mcp", "")
    }

    pub fn tab(&self, tab: &str) -> String {
        tab_path(&self.page(), tab)
    }

    pub fn label(&self) -> String {
        if self.name.is_empty() { t("(no name)", "（未命名）").into() } else { self.name.clone() }
    }

    pub fn patch(&self, patch: &Value) {
        save_now(Request::patch(&self.api(""), patch));
    }

    fn path(&self, root: &str, action: &str) -> String {
        match self.index {
            Some(index) => format!("{root}/-{action}?index={index}"),
            None => format!("{root}/{}{action}", encode(&self.name)),
        }
    }
}

pub fn service_names() -> Vec<String> {
    let (state, mut seen) = (ui().state.get_untracked(), std::collections::HashSet::new());
    state
        .services
        .iter()
        .map(|row| row.name.trim())
        .filter(|name| !name.is_empty() && seen.insert(*name))
        .map(str::to_owned)
        .collect()
}

/// A list with one row per service. Rows stay in place while their service does, so a poll moves no focus.
pub fn service_list(query: RwSignal<String>, draw: fn(Entry, Memo<ServiceRow>) -> AnyView) -> AnyView {
    let entries = ui().watch(Entry::all);
    let needle = Memo::new(move |_| query.read().trim().to_lowercase());
    let matches = move |row: &ServiceRow| {
        let words = format!("{}\n{}\n{}", row.name, row.transport.word(), transport_label(row.transport));
        words.to_lowercase().contains(&*needle.read())
    };
    let item = move |entry: Entry| {
        let row = entry.row();
        view! { <li hidden=move || !matches(&row.read())>{draw(entry, row)}</li> }
    };
    let none_found = ui().watch(move |state| !state.services.is_empty() && !state.services.iter().any(matches));
    view! {
        <ul class="rows"><For each=move || entries.get() key=Entry::clone children=item /></ul>
        {live(move || when(none_found.get(), || empty(icons::LuSearchX, t("No service matches this search.", "没有匹配的服务。"), nothing())))}
    }
    .into_any()
}

pub fn transport_label(transport: Transport) -> &'static str {
    match transport {
        Transport::Stdio => t("Local command (stdio)", "本地命令（stdio）"),
        Transport::StreamableHttp => t("Remote HTTP", "远程 HTTP"),
        Transport::Sse => t("Legacy SSE", "旧版 SSE"),
    }
}

pub fn state_badge(state: ServiceState) -> AnyView {
    match state {
        ServiceState::Connected => text("state connected", t("Connected", "已连接")),
        ServiceState::NotConnected => text("state waiting", t("Not connected", "未连接")),
        ServiceState::Error => text("state failed", t("Connection error", "连接异常")),
        ServiceState::Disabled => text("state off", t("Disabled", "已禁用")),
    }
}

/// Transport, state and tool count.
pub fn service_facts(row: Memo<ServiceRow>) -> AnyView {
    live(move || {
        let ServiceRow { transport, state, tool_count, .. } = *row.read();
        let state =
            if ui().lost.read().is_some() { text("state off", t("Unknown", "未知")) } else { state_badge(state) };
        let tools =
            fill(if tool_count == 1 { t("{} tool", "{} 个工具") } else { t("{} tools", "{} 个工具") }, tool_count);
        group("facts", vec![text("transport", transport_label(transport)), state, text("count", tools)])
    })
}

/// The cause in a sentence, the next retry, and the one action that helps.
pub fn service_advice(entry: Entry, row: Memo<ServiceRow>) -> AnyView {
    // Not the retry time, which changes with each attempt and would take the focus from the button.
    let advice = Memo::new(move |_| ServiceRow { retry_at: None, ..row.get() });
    live(move || {
        let (now, entry) = (advice.get(), entry.clone());
        let mut lines = Vec::new();
        if let Some(reason) = &now.reason {
            let cause = now.field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default() + &say(reason);
            let tone = if now.error.is_some() { "cause bad" } else { "cause" };
            lines.push(group("advice", vec![text(tone, cause), retry_time(row), remedy(&entry, &now, reason.code)]));
        }
        if let Some(failure) = now.recovered_from {
            let cause = failure.reason.as_ref().map(say).unwrap_or_default();
            let recent = Memo::new(move |_| (1..failure.at + 60_000).contains(&ui().now.get()));
            let line = move || {
                group("advice", vec![text("cause", fill(t("Reconnected after: {}", "已重新连接，此前：{}"), &cause))])
            };
            lines.push(live(move || when(recent.get(), &line)));
        }
        if now.conflicts > 0 {
            let cause =
                fill(t("Tools hidden by a name conflict: {}.", "有 {} 个工具因名称冲突而被隐藏。"), now.conflicts);
            lines.push(group(
                "advice",
                vec![text("cause warning", cause), link(Look::Plain, None, t("Resolve", "处理"), &entry.tab("tools"))],
            ));
        }
        if now.changed_tools > 0 {
            let cause = match now.pinned {
                true => t(
                    "New or changed tools, withheld until you approve them: {}.",
                    "有 {} 个新增或变更的工具，批准后才会提供。",
                ),
                false => t("New or changed tools: {}.", "有 {} 个工具是新增或变更的。"),
            };
            let review = link(Look::Plain, None, t("Review", "审核"), &entry.tab("tools"));
            lines.push(group("advice", vec![text("cause warning", fill(cause, now.changed_tools)), review]));
        }
        if now.sign_in == SignInState::Needed && now.reason.is_none() {
            let cause = text("cause warning", say(&Code::SignInNeeded.into()));
            lines.push(group("advice", vec![cause, sign_in_button(&entry)]));
        }
        if now.withheld {
            lines.push(attachment(&entry));
        }
        if let Some(working) = now.working_transport {
            let cause = fill(t("It only answers as {}.", "该服务只能通过{}连接。"), transport_label(working));
            let save = move || entry.patch(&json!({"transport": working.word()}));
            lines.push(group(
                "advice",
                vec![
                    text("cause warning", cause),
                    button(Look::Plain, None, t("Save that transport", "保存该传输方式"), save),
                ],
            ));
        }
        lines.into_any()
    })
}

/// After a rename by hand, the filter that was meant for a service has lost it.
fn attachment(entry: &Entry) -> AnyView {
    let (path, orphans) = (entry.api("/attach"), ui().watch(|state| state.orphaned_settings.clone()));
    live(move || {
        let attach = |orphan: String| {
            let (label, path) = (fill(t("Attach the settings of “{}”", "关联“{}”的设置"), &orphan), path.clone());
            button(Look::Plain, None, label, move || save_now(Request::post(&path, &json!({"settings": orphan}))))
        };
        let cause = t(
            "Its tools are withheld, because a filter that may be meant for it is not in force.",
            "它的工具暂不提供，因为一份可能属于它的过滤设置尚未生效。",
        );
        group(
            "advice",
            std::iter::once(text("cause warning", cause)).chain(orphans.get().into_iter().map(attach)).collect(),
        )
    })
}

/// The address comes from the service, so it is shown before the browser goes there.
fn sign_in_button(entry: &Entry) -> AnyView {
    let (path, title) = (entry.api("/sign-in"), fill(t("Sign in to “{}”", "登录“{}”"), entry.label()));
    button(Look::Primary, None, t("Sign in", "登录"), move || {
        let (request, title) = (Request::post(&path, &json!({})).at(ui().revision()), title.clone());
        spawn_local(async move {
            let url = match request.json::<SignInPage>().await {
                Ok(page) => page.url,
                Err(failure) => return report(&failure),
            };
            let shown = url.clone();
            let body = move || {
                group(
                    "stack",
                    vec![
                        hint(t(
                            "You sign in at this address, and then return here.",
                            "你将在以下地址登录，完成后会回到这里。",
                        )),
                        code_block("", shown.clone().into_any()),
                    ],
                )
            };
            Dialog::new(title, body)
                .action(t("Continue", "继续"), Look::Primary, move || drop(location().assign(&url)))
                .open();
        });
    })
}

fn retry_time(row: Memo<ServiceRow>) -> AnyView {
    live(move || match row.read().retry_at.map(|at| (at, ui().now.get())) {
        None | Some((_, 0)) => nothing(),
        Some((at, now)) if at <= now => text("retry", t("Retrying…", "正在重试…")),
        Some((at, now)) => text("retry", fill(t("Retry in {} s", "{} 秒后重试"), (at - now).div_ceil(1000))),
    })
}

fn remedy(entry: &Entry, row: &ServiceRow, code: Code) -> AnyView {
    let edit_helps =
        [Code::CommandNotFound, Code::CommandHasSpaces, Code::HttpDenied, Code::VariableUnset, Code::NotMcp];
    if row.sign_in == SignInState::Needed {
        sign_in_button(entry)
    } else if row.field.is_some() || edit_helps.contains(&code) {
        link(Look::Plain, None, t("Edit", "编辑"), &entry.page())
    } else if row.state == ServiceState::Error {
        let restart = entry.api("/restart");
        let retry = move || act(Request::post(&restart, &json!({})).at(ui().revision()));
        let log = link(Look::Plain, None, t("Log", "日志"), &entry.tab("log"));
        vec![log, button(Look::Plain, None, t("Retry now", "立即重试"), retry)].into_any()
    } else {
        nothing()
    }
}
