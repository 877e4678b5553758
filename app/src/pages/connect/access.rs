//! Client keys, and the groups that they can be limited to.

use model::Group;
use model::api::{KeyRow, NewKey, SettingsForm};

use super::endpoint;
use crate::form::{Input, switch_row};
use crate::prelude::*;

pub fn keys(revision: Memo<String>, groups: Memo<Vec<String>>, new_key: RwSignal<Option<String>>) -> AnyView {
    let keys = Fetch::<Vec<KeyRow>>::new(move || (revision.get(), Request::get("/keys")).1);
    let row = |key: &KeyRow| {
        let reach = key.groups.as_ref().map_or(t("All services", "全部服务").into(), |groups| {
            fill(t("Groups: {}", "分组：{}"), groups.join(", "))
        });
        let name = key.name.clone();
        let revoke = move || {
            let review = Review::new(Request::delete(&format!("/keys/{}", encode(&name))).at(ui().revision()));
            Review {
                title: fill(t("Revoke “{}”?", "撤销“{}”？"), &name),
                confirm: (t("Revoke", "撤销"), Look::Danger),
                ..review
            }
            .start();
        };
        group(
            "row",
            vec![
                text("name", key.name.clone()),
                hint(reach),
                when(key.metrics, || badge(Tone::Info, "/metrics")),
                icon_button(icons::LuTrash2, fill(t("Revoke {}", "撤销 {}"), &key.name), revoke),
            ],
        )
    };
    let list = keys.view(move |keys| match &keys[..] {
        [] => empty(icons::LuKeyRound, t("No client keys yet.", "还没有客户端密钥。"), nothing()),
        keys => group("rows", keys.iter().map(row).collect()),
    });
    let shown_once = live(move || {
        new_key.get().map_or_else(nothing, |key| {
            let advice = t(
                "Copy the key now. Only its hash is stored, so it cannot be shown again.",
                "请立即复制密钥。这里只保存它的哈希，之后无法再次显示。",
            );
            group("fields", vec![notice(Tone::Good, advice.into(), nothing()), copyable(key)])
        })
    });
    let draft = KeyDraft {
        name: RwSignal::default(),
        limited: RwSignal::default(),
        metrics: RwSignal::default(),
        chosen: RwSignal::default(),
        groups,
        new_key,
    };
    let create = button(Look::Plain, Some(icons::LuPlus), t("Create key", "创建密钥"), move || draft.ask());
    card(
        t("Client keys", "客户端密钥"),
        t("A key opens the endpoint and nothing else.", "密钥只能访问端点，不能用于管理。"),
        vec![create],
        vec![shown_once, list],
    )
}

#[derive(Clone, Copy)]
struct KeyDraft {
    name: RwSignal<String>,
    limited: RwSignal<bool>,
    metrics: RwSignal<bool>,
    chosen: RwSignal<Vec<String>>,
    groups: Memo<Vec<String>>,
    new_key: RwSignal<Option<String>>,
}

impl KeyDraft {
    fn ask(self) {
        let Self { name, limited, metrics, chosen, groups, .. } = self;
        let body = move || {
            let label = t("Limit to groups", "限定分组");
            let limit = || switch_row(label, "", switch(label.into(), limited.into(), move |on| limited.set(on)));
            let choices = live(move || when(limited.get(), || checklist(t("Groups", "分组"), groups.get(), chosen)));
            let label = t("May read /metrics", "可读取 /metrics");
            let metrics = switch_row(label, "", switch(label.into(), metrics.into(), move |on| metrics.set(on)));
            group("stack wide", vec![name_input(name), when(!groups.read().is_empty(), limit), choices, metrics])
        };
        Dialog::new(t("Create key", "创建密钥"), body)
            .action(t("Create", "创建"), Look::Primary, move || spawn_local(self.create()))
            .open();
    }

    async fn create(self) {
        let groups = self.limited.get_untracked().then(|| self.chosen.get_untracked());
        let request = Request::post(
            "/keys",
            &json!({"name": self.name.get_untracked().trim(), "groups": groups, "metrics": self.metrics.get_untracked()}),
        );
        match request.at(ui().revision()).write::<NewKey>().await {
            Ok(created) => _ = (self.name.try_set(String::new()), self.new_key.try_set(Some(created.key))),
            Err(failure) => report(&failure),
        }
    }
}

pub fn groups(settings: Fetch<SettingsForm>) -> AnyView {
    let draft = GroupDraft {
        name: RwSignal::default(),
        members: RwSignal::default(),
        discovery: RwSignal::default(),
        settings,
    };
    let row = move |(name, stored): (&String, &Group)| {
        let about = vec![
            group("title", vec![text("label", name), text("hint", endpoint(name))]),
            hint(stored.services.join(", ")),
        ];
        let (edited, removal) = ((name.clone(), stored.clone()), json!({"groups": {name: null}}));
        let actions = vec![
            icon_button(icons::LuPencil, fill(t("Edit group {}", "编辑分组 {}"), name), move || {
                draft.ask(Some(edited.clone()))
            }),
            icon_button(icons::LuTrash2, fill(t("Delete group {}", "删除分组 {}"), name), move || {
                Review::new(Request::patch("/settings", &removal).at(ui().revision())).start();
            }),
        ];
        group("row tall", vec![group("tool", about), group("actions tight", actions)])
    };
    let list = settings.view(move |settings| match settings.groups.is_empty() {
        true => empty(icons::LuLayers, t("No groups yet.", "还没有分组。"), nothing()),
        false => group("rows", settings.groups.iter().map(row).collect()),
    });
    let add = button(Look::Plain, Some(icons::LuPlus), t("Add group", "添加分组"), move || draft.ask(None));
    card(
        t("Groups", "分组"),
        t("Each group of services has a URL of its own.", "每个服务分组都有独立的 URL。"),
        vec![add],
        vec![list],
    )
}

#[derive(Clone, Copy)]
struct GroupDraft {
    name: RwSignal<String>,
    members: RwSignal<Vec<String>>,
    /// As JSON: `null` follows the general setting.
    discovery: RwSignal<String>,
    settings: Fetch<SettingsForm>,
}

impl GroupDraft {
    fn ask(self, stored: Option<(String, Group)>) {
        let is_new = stored.is_none();
        let (name, stored) = stored.unwrap_or_default();
        let title = if is_new { t("Add group", "添加分组").into() } else { name.clone() };
        self.name.set(name);
        self.members.set(stored.services);
        self.discovery.set(json!(stored.discovery).to_string());
        let discovery = move || {
            let (label, options) = (
                t("Discovery", "工具发现"),
                vec![("null", t("As for all", "跟随全局")), ("true", t("On", "开启")), ("false", t("Off", "关闭"))],
            );
            group(
                "field",
                vec![
                    text("label", label),
                    segments(
                        label,
                        options,
                        self.discovery.into(),
                        Callback::new(move |value: &str| self.discovery.set(value.into())),
                    ),
                ],
            )
        };
        let body = move || {
            group(
                "stack wide",
                vec![
                    when(is_new, || name_input(self.name)),
                    checklist(t("Services", "服务"), service_names(), self.members),
                    discovery(),
                ],
            )
        };
        Dialog::new(title, body).action(t("Save", "保存"), Look::Primary, move || self.save(is_new)).open();
    }

    fn save(self, is_new: bool) {
        let name = self.name.get_untracked().trim().to_owned();
        if is_new
            && self.settings.value.read_untracked().as_ref().is_some_and(|settings| settings.groups.contains_key(&name))
        {
            return Toast::new(Tone::Bad, say(&model::Code::NameInUse.with("name", name))).show();
        }
        save_now(Request::patch(
            "/settings",
            &json!({"groups": {name: {"services": self.members.get_untracked(), "discovery": self.discovery.get_untracked().parse::<bool>().ok()}}}),
        ));
    }
}

fn name_input(name: RwSignal<String>) -> AnyView {
    Input::new(t("Name", "名称"), name.get_untracked(), move |text| name.set(text))
        .labelled(hint(say(&model::Code::NameNotPlain.into())))
}
