//! What came back. Text stays text, and no link in it is followed.

use model::api::Failure;

use crate::form::shown;
use crate::prelude::*;

/// A browser freezes on megabytes of text.
const MOST_SHOWN_BYTES: usize = 200_000;

pub fn view(outcome: &Result<Value, Failure>, milliseconds: f64) -> AnyView {
    let failed = outcome.as_ref().map_or(true, |result| result["isError"] == true);
    let verdict = if failed { badge(Tone::Bad, t("Error", "出错")) } else { badge(Tone::Good, t("Done", "完成")) };
    let body = match outcome {
        Err(failure) => vec![group("fields", vec![failure_notice(failure)])],
        Ok(result) => {
            let listed =
                ["content", "messages", "contents"].into_iter().filter_map(|key| result[key].as_array()).flatten();
            let structured = result.get("structuredContent").map(|content| {
                titled(t("Structured content", "结构化内容").into(), long_text(&format!("{content:#}")))
            });
            let raw = group("fields", vec![long_text(&format!("{result:#}"))]);
            vec![
                group("fields", listed.map(block).chain(structured).collect()),
                folded(t("Raw JSON", "原始 JSON").into(), false, vec![raw]),
            ]
        }
    };
    group("result", vec![card(t("Result", "结果"), "", vec![verdict, hint(format!("{milliseconds:.0} ms"))], body)])
}

fn block(content: &Value) -> AnyView {
    let (kind, data) = (shown(&content["mimeType"]), content["data"].as_str().or(content["blob"].as_str()));
    let source = || format!("data:{kind};base64,{}", data.unwrap_or_default());
    let inner = match (content["text"].as_str(), data) {
        _ if content["role"].is_string() => return titled(shown(&content["role"]), block(&content["content"])),
        _ if content["resource"].is_object() => return block(&content["resource"]),
        (Some(text), _) => long_text(text),
        (_, Some(_)) if kind.starts_with("image/") => {
            view! { <img src=source() alt=t("Image from the service", "服务返回的图片") /> }.into_any()
        }
        (_, Some(_)) if kind.starts_with("audio/") => view! { <audio controls src=source()></audio> }.into_any(),
        (_, Some(data)) => hint(format!("{kind}, {}", byte_size(data.len() * 3 / 4))),
        _ => long_text(&format!("{content:#}")),
    };
    if content["uri"].is_string() { titled(shown(&content["uri"]), inner) } else { inner }
}

fn titled(title: String, content: AnyView) -> AnyView {
    group("stack", vec![text("file-name", title), content])
}

fn long_text(whole: &str) -> AnyView {
    let start = &whole[..whole.floor_char_boundary(MOST_SHOWN_BYTES)];
    let cut = || hint(fill(t("Only the start of {} is shown.", "内容共 {}，仅显示开头部分。"), byte_size(whole.len())));
    vec![code_block("", start.to_owned().into_any()), when(start.len() < whole.len(), cut)].into_any()
}
