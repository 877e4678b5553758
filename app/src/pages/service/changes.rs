//! Tools that are new or changed, with their diffs.

use model::api::ToolChange;

use crate::prelude::*;

pub fn review(entry: Entry) -> AnyView {
    let (row, path, again) = (entry.row(), entry.api("/changes"), Trigger::new());
    let (count, asked) = (Memo::new(move |_| row.read().changed_tools), path.clone());
    let changes = Fetch::<Vec<ToolChange>>::new(move || (count.get(), again.track(), Request::get(&asked)).2);
    let approve = move |label, look, changes: &[ToolChange]| {
        let fingerprints: Vec<_> = changes.iter().map(|change| &change.fingerprint).collect();
        let request = Request::post(&path, &json!({"fingerprints": fingerprints}));
        button(look, None, label, move || {
            let request = request.clone();
            spawn_local(async move {
                request.send().await.err().iter().for_each(report);
                again.notify();
                crate::poll::after_change().await;
            });
        })
    };
    live(move || {
        let changes = changes.value.get().unwrap_or_default();
        let one = |change: &ToolChange| {
            let kind = badge(Tone::Warning, if change.added { t("New", "新增") } else { t("Changed", "已变更") });
            let only_this = approve(t("Approve", "批准"), Look::Plain, std::slice::from_ref(change));
            let title = group("title", vec![text("mono", change.name.clone()), kind]);
            group("fields", vec![group("ends", vec![title, only_this]), diff_lines(&change.diff)])
        };
        let description = match ui().state.read_untracked().shared_with_maibot {
            true => t(
                "MaiBot connects to the service itself, so it can call these tools already.",
                "麦麦会自行连接该服务，因此已经可以调用这些工具。",
            ),
            false => t("Agents act on what a definition says, so read it first.", "智能体会按照定义行事，请先阅读。"),
        };
        when(!changes.is_empty(), || {
            let all = approve(t("Approve all", "全部批准"), Look::Primary, &changes);
            card(
                t("Changed tools", "变更的工具"),
                description,
                vec![all],
                vec![group("rows", changes.iter().map(one).collect())],
            )
        })
    })
}
