//! One service: its state and its settings.

mod changes;
mod editor;
mod log;
mod status;

use leptos_router::hooks::{use_navigate, use_params_map, use_query_map};
use model::api::ServiceForm;

use crate::form::{Form, Input};
use crate::prelude::*;

pub fn new_page() -> AnyView {
    let form = Form::new();
    match use_query_map().get_untracked().get("copy") {
        Some(index) => form.load(Request::get(&format!("/services/-?index={}", encode(&index))), |copy| {
            copy["name"] = format!("{}-copy", copy["name"].as_str().unwrap_or_default()).into();
        }),
        None => _ = Effect::new(move || form.reset(json!(ServiceForm::default()), ui().revision())),
    }
    let navigate = use_navigate();
    let save = Callback::new(move |()| {
        let navigate = navigate.clone();
        form.submit(Request::post("/services", &form.value()), move || navigate("/plugins/mcp", Default::default()));
    });
    vec![
        back(),
        page_header(t("Add service", "添加服务").into(), "", vec![]),
        paste(form),
        editor::editor(form, None, save),
    ]
    .into_any()
}

/// Fills the form from a command line or a snippet, through the importer.
fn paste(form: Form) -> AnyView {
    let (typed, job, note) = (RwSignal::new(String::new()), Job::new(), RwSignal::new(String::new()));
    let settled = debounced(typed);
    Effect::new(move || {
        let text = settled.get();
        note.set(String::new());
        if text.trim().is_empty() {
            return;
        }
        job.start(async move {
            match Request::post("/imports", &json!({"text": text})).json::<Value>().await {
                Ok(preview) => {
                    let mut first = preview["services"][0]["form"].clone();
                    first["enabled"] = true.into();
                    form.fill(first);
                    if !preview["services"][1].is_null() {
                        note.set(
                            t(
                                "This filled in the first service. Import adds them all.",
                                "已填入第一个服务。如需全部添加，请使用“导入”。",
                            )
                            .into(),
                        );
                    }
                }
                Err(failure) => note.set(failure_text(&failure)),
            }
        });
    });
    let input = Input::new(t("Paste a command line or snippet", "粘贴命令或配置片段"), "", move |text| {
        typed.set(text)
    });
    let input = Input { kind: "lines", placeholder: "npx -y @modelcontextprotocol/server-memory".into(), ..input };
    group("card fields paste", vec![input.labelled(live(move || hint(note.get())))])
}

pub fn page() -> AnyView {
    let (params, query) = (use_params_map(), use_query_map());
    let entry = Memo::new(move |_| {
        let index = query.read().get("index").and_then(|index| index.parse::<usize>().ok());
        let named =
            index.and_then(|index| Some(ui().state.read_untracked().services.get(index)?.name.trim().to_owned()));
        Entry { name: named.or(params.read().get("name")).unwrap_or_default(), index }
    });
    live(move || {
        let entry = entry.get();
        untrack(|| service(entry))
    })
}

fn service(entry: Entry) -> AnyView {
    let (row, navigate) = (entry.row(), use_navigate());
    let doomed = entry.clone();
    let delete = move || {
        let navigate = navigate.clone();
        let leave = move || {
            ui().dirty.set(false);
            navigate("/plugins/mcp", Default::default());
        };
        Review { saved: std::sync::Arc::new(leave), ..super::manage::deletion(&doomed) }.start();
    };
    let (signed_in, path) =
        (Memo::new(move |_| row.read().sign_in == model::api::SignInState::Done), entry.api("/sign-in"));
    let sign_out = live(move || {
        let path = path.clone();
        when(signed_in.get(), || {
            button(Look::Plain, None, t("Remove sign-in", "移除登录"), move || {
                act(Request::delete(&path).at(ui().revision()))
            })
        })
    });
    let (is_off, path) =
        (Memo::new(move |_| row.read().state == model::api::ServiceState::Disabled), entry.api("/restart"));
    let restart =
        button_unless(is_off.into(), Look::Plain, Some(icons::LuRotateCw), t("Restart", "重启"), move || {
            act(Request::post(&path, &json!({})).at(ui().revision()))
        });
    let actions =
        vec![sign_out, restart, button(Look::Plain, Some(icons::LuTrash2), t("Delete service", "删除服务"), delete)];
    vec![
        back(),
        page_header(entry.label(), "", actions),
        group("card status", vec![group("row", vec![service_facts(row)]), service_advice(entry.clone(), row)]),
        parts(entry),
    ]
    .into_any()
}

fn parts(entry: Entry) -> AnyView {
    let part = |name, label, draw: fn(Entry) -> AnyView| -> Tab {
        let entry = entry.clone();
        (name, label, Box::new(move || draw(entry.clone())))
    };
    let parts = vec![
        part("", t("Settings", "设置"), settings),
        part("tools", t("Tools", "工具"), tools),
        part("status", t("Status", "状态"), status::tab),
        part("log", t("Log", "日志"), log::tab),
        part("activity", t("Activity", "活动"), |entry| super::activity::view(Some(entry.name))),
    ];
    tabbed(t("This service", "此服务"), entry.page(), parts)
}

fn tools(entry: Entry) -> AnyView {
    let all = |label, enabled: bool| {
        let path = entry.api("/tools");
        button(Look::Plain, None, label, move || save_now(Request::post(&path, &json!({"enabled": enabled}))))
    };
    let actions = vec![all(t("Allow all", "全部允许"), true), all(t("Deny all", "全部禁止"), false)];
    let description = t("A switch applies at once, without a restart.", "开关立即生效，无需重启服务。");
    let list = tool_list(Some(entry.name.clone()), String::new().into()).0;
    vec![changes::review(entry), card(t("Tools", "工具"), description, actions, vec![list])].into_any()
}

fn settings(entry: Entry) -> AnyView {
    let (form, navigate) = (Form::new(), use_navigate());
    form.load(Request::get(&entry.api("")), |_| ());
    let state = ui().state.get_untracked();
    let stored_problems: Vec<_> = state
        .problems
        .iter()
        .filter(|problem| problem.service.is_some() && problem.service == entry.position(&state))
        .cloned()
        .collect();
    form.problems.set(stored_problems.clone());

    let target = entry.clone();
    let save = Callback::new(move |()| {
        let mut patch = form.patch();
        // The form shows a bad value as what it should be, so saving mends it even if it was not touched.
        for key in stored_problems.iter().filter_map(|problem| problem.path.split('.').next()) {
            if patch.get(key).is_none() {
                patch[key] = form.peek(key);
            }
        }
        let (navigate, old) = (navigate.clone(), target.clone());
        let position = old.position(&ui().state.get_untracked());
        form.submit(Request::patch(&old.api(""), &patch), move || {
            match position.and_then(|index| Entry::all(&ui().state.get_untracked()).into_iter().nth(index)) {
                Some(new) if new != old => {
                    navigate(&new.page(), leptos_router::NavigateOptions { replace: true, ..Default::default() })
                }
                _ => form.load(Request::get(&old.api("")), |_| ()),
            }
        });
    });
    editor::editor(form, Some(entry), save)
}

fn back() -> AnyView {
    let manage = link(Look::Quiet, None, t("Manage services", "管理服务"), "/plugins/mcp");
    group(
        "back",
        vec![
            link(Look::Quiet, Some(icons::LuArrowLeft), t("Back to plugin extensions", "返回插件扩展"), "/plugins"),
            manage,
        ],
    )
}
