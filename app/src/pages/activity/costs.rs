//! What each service costs, and the saving that one click gives.

use std::time::Duration;

use model::api::{Costs, ServiceCost, ToolCost, ToolSwitch};
use model::draft::MergePatch;

use crate::prelude::*;
use crate::saving::Review;
use crate::tasks::every;
use crate::words::{byte_size, clock_time};

const DAY_MS: u64 = 24 * 3_600_000;

#[component]
pub fn CostList() -> impl IntoView {
    let tick = every(Duration::from_secs(15));
    let resource = fetched(move || {
        tick.track();
        ui().state.track();
        api::costs()
    });
    view! {
        <Loaded resource let:costs>
            <CostTable costs />
        </Loaded>
    }
}

#[component]
fn CostTable(costs: Memo<Costs>) -> impl IntoView {
    let days = RwSignal::new(30_u64);
    let options = vec![
        (1, t("A day", "一天")),
        (7, t("A week", "一周")),
        (30, t("A month", "一个月")),
    ];
    let unused_since = Memo::new(move |_| {
        // Nothing is known to be unused while calls are not recorded.
        if costs.read().is_paused {
            return 0;
        }
        ui().now.get_untracked().saturating_sub(days.get() * DAY_MS)
    });
    let sum = move |part: fn(&ServiceCost) -> usize| {
        Memo::new(move |_| costs.read().services.iter().map(part).sum::<usize>())
    };
    let memory = sum(|service| service.memory_bytes.unwrap_or(0));
    let list_bytes = sum(|service| service.list_bytes);
    let unused_bytes = Memo::new(move |_| {
        let costs = costs.read();
        let tools = costs
            .services
            .iter()
            .flat_map(|service| unused(service, unused_since.get()));
        tools.map(|tool| tool.list_bytes).sum()
    });
    let size = |bytes: Memo<usize>| {
        Signal::derive(move || Some(bytes.get()).filter(|bytes| *bytes > 0).map(byte_size))
    };
    let coverage = Memo::new(move |_| {
        match costs.read().recorded_since {
        _ if costs.read().is_paused => say(&model::Code::RecordPaused.into()),
        None => t("The record has only just begun, or was paused. A tool may have been used all the same.", "记录才刚刚开始，或曾被暂停。工具实际上可能被使用过。").to_owned(),
        Some(since) if since > unused_since.get() => fill(
            t(
                "The record goes back only to {}. A tool may have been used before that.",
                "记录只能追溯到 {}，在此之前工具可能被使用过。",
            ),
            clock_time(since),
        ),
        Some(_) => String::new(),
    }
    });
    let names = move || {
        let mut services = costs.get().services;
        services.sort_by_key(|service| std::cmp::Reverse(service.list_bytes));
        services
            .into_iter()
            .map(|service| service.name)
            .collect::<Vec<_>>()
    };
    let job = Job::new();
    let row = move |name: String| {
        let service = Memo::new(move |_| {
            let costs = costs.read();
            costs
                .services
                .iter()
                .find(|service| service.name == name)
                .cloned()
                .unwrap_or_default()
        });
        view! { <CostRow service list_bytes unused_since coverage job /> }
    };
    view! {
        <div class="figures">
            <Figure label=t("Memory of services", "服务占用的内存") value=size(memory) />
            <Figure label=t("List size for an agent", "智能体收到的列表大小") value=size(list_bytes) />
            <Figure label=t("Of that, unused", "其中未使用的部分") value=size(unused_bytes) />
        </div>
        <div class="actions">
            <span class="hint">{t("Unused for", "未使用时长")}</span>
            <Segments<u64> label=t("Unused for", "未使用时长") options value=days />
            {move || view! { <Hint text=coverage.get() /> }}
        </div>
        <div class="card">
            <ul class="rows">
                <For each=names key=Clone::clone children=row />
            </ul>
            <Show when=move || costs.read().services.is_empty()>
                <Empty icon=icons::LuPlug text=t("No service is enabled.", "没有已启用的服务。") />
            </Show>
        </div>
    }
    .into_any()
}

#[component]
fn CostRow(
    service: Memo<ServiceCost>,
    list_bytes: Memo<usize>,
    unused_since: Memo<u64>,
    coverage: Memo<String>,
    job: Job,
) -> impl IntoView {
    let name = StoredValue::new(service.read_untracked().name.clone());
    let facts = move || {
        let service = service.read();
        let percent = (service.list_bytes * 100 + list_bytes.get() / 2) / list_bytes.get().max(1);
        let share = fill(
            t("{} of the list", "占列表的 {}"),
            format!("{percent}% ({})", byte_size(service.list_bytes)),
        );
        let memory = service
            .memory_bytes
            .map(|bytes| fill(t("{} of memory", "内存 {}"), byte_size(bytes)));
        let on_demand = service
            .on_demand
            .then(|| t("on demand", "按需运行").to_owned());
        let facts = [
            memory,
            Some(share),
            Some(last_use(service.last_used)),
            on_demand,
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    };
    let unused_names = Memo::new(move |_| {
        let service = service.read();
        unused(&service, unused_since.get())
            .map(|tool| tool.name.clone())
            .collect::<Vec<_>>()
    });
    let hide = move || {
        let switch = ToolSwitch {
            tools: Some(unused_names.get_untracked()),
            enabled: Some(false),
            always_listed: None,
        };
        let mut review = Review::of_changes();
        if !coverage.read_untracked().is_empty() {
            review = review.note(Tone::Warning, coverage.get_untracked());
        }
        job.start(review.run(api::switch_tools(
            &ui().running(&name.read_value()),
            &switch,
        )));
    };
    let run_on_demand = move || {
        let note = t(
            "It will stop when idle, and lose what it holds in memory. The next call waits for it to start.",
            "它会在空闲时停止，并丢失内存中的状态。下一次调用需要等待它启动。",
        );
        let patch = MergePatch::set(&["settings", "on_demand"], true);
        let request = api::patch_service(&ui().running(&name.read_value()), &patch);
        job.start(Review::of_changes().note(Tone::Info, note).run(request));
    };
    let hide_button = move || {
        let count = unused_names.read().len();
        let label = fill(t("Hide {} unused", "隐藏 {} 个未使用的工具"), count);
        (count > 0).then(|| view! { <Button label on_click=hide /> })
    };
    let tools = Memo::new(move |_| service.read().tools.clone());
    let tool_row = |tool: ToolCost| {
        view! {
            <div class="ends wraps">
                <span class="mono">{tool.name}</span>
                <Hint text=format!("{} · {}", byte_size(tool.list_bytes), last_use(tool.last_used)) />
            </div>
        }
    };
    // A thousand tools are drawn only for someone who looks at them.
    let is_open = RwSignal::new(false);
    view! {
        <li>
            <div class="row tall cost">
                <div class="tool">
                    <span class="label">{name.get_value()}</span>
                    <span class="hint">{facts}</span>
                </div>
                <div class="actions">
                    {hide_button}
                    <Show when=move || service.read().is_local && !service.read().on_demand>
                        <Button label=t("Run on demand", "按需运行") on_click=run_on_demand />
                    </Show>
                </div>
            </div>
            <details hidden=move || tools.read().is_empty() on:toggle=move |_| is_open.set(true)>
                <summary>{move || fill(t("Tools: {}", "{} 个工具"), tools.read().len())}</summary>
                <div class="fields">
                    {move || is_open.get().then(|| tools.get().into_iter().map(tool_row).collect_view())}
                </div>
            </details>
        </li>
    }
    .into_any()
}

fn unused(service: &ServiceCost, since: u64) -> impl Iterator<Item = &ToolCost> {
    let tools = service.tools.iter();
    tools.filter(move |tool| tool.last_used.unwrap_or(0) < since)
}

fn last_use(at: Option<u64>) -> String {
    match at {
        Some(at) => fill(t("last used {}", "上次使用：{}"), clock_time(at)),
        None => t("no use recorded", "没有使用记录").to_owned(),
    }
}
