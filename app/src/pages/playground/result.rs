//! What came back. Text stays text, and no link in it is followed.

use model::ExactJson;

use crate::prelude::*;
use crate::words::byte_size;

/// A browser freezes on megabytes of text.
const MOST_SHOWN_BYTES: usize = 200_000;

#[component]
pub fn CallResult(outcome: Result<ExactJson, Failure>, milliseconds: f64) -> impl IntoView {
    let has_failed = outcome.as_ref().map_or(true, |result| {
        *result.get("isError") == ExactJson::Bool(true)
    });
    let (tone, text) = if has_failed {
        (Tone::Bad, t("Error", "出错"))
    } else {
        (Tone::Good, t("Done", "完成"))
    };
    let actions = move || {
        view! {
            <Badge tone text />
            <Hint text=format!("{milliseconds:.0} ms") />
        }
    };
    let body = match outcome {
        Ok(result) => view! { <Contents result /> }.into_any(),
        Err(failure) => view! {
            <div class="fields">
                <FailureNotice failure=Some(failure) />
            </div>
        }
        .into_any(),
    };
    view! {
        <div class="result">
            <Card title=t("Result", "结果") actions>
                {body}
            </Card>
        </div>
    }
    .into_any()
}

#[component]
fn Contents(result: ExactJson) -> impl IntoView {
    let listed = ["content", "messages", "contents"]
        .into_iter()
        .flat_map(|key| result.get(key).items());
    let blocks = listed
        .map(|content| view! { <Block content=content.clone() /> })
        .collect_view();
    let structured = result
        .members()
        .and_then(|members| members.get("structuredContent"))
        .map(|content| format!("{content:#}"));
    let structured = structured.map(|text| {
        view! {
            <Titled title=t("Structured content", "结构化内容")>
                <LongText text />
            </Titled>
        }
    });
    view! {
        <div class="fields">{blocks} {structured}</div>
        <Folded summary=t("Raw JSON", "原始 JSON")>
            <LongText text=format!("{result:#}") />
        </Folded>
    }
}

#[component]
fn Block(content: ExactJson) -> AnyView {
    let text = |key| content.get(key).as_str().map(str::to_owned);
    if let Some(title) = text("role") {
        return view! {
            <Titled title>
                <Block content=content.get("content").clone() />
            </Titled>
        }
        .into_any();
    }
    if content.get("resource").members().is_some() {
        return view! { <Block content=content.get("resource").clone() /> }.into_any();
    }
    let uri = text("uri");
    let body = match (text("text"), text("data").or_else(|| text("blob"))) {
        (Some(text), _) => view! { <LongText text /> }.into_any(),
        (None, Some(base64)) => {
            let media_type = text("mimeType").unwrap_or_default();
            view! { <Blob file_name=file_name(uri.as_deref(), &media_type) media_type base64 /> }
                .into_any()
        }
        (None, None) => view! { <LongText text=format!("{content:#}") /> }.into_any(),
    };
    match uri {
        Some(title) => view! { <Titled title>{body}</Titled> }.into_any(),
        None => body,
    }
}

#[component]
fn Blob(file_name: String, media_type: String, base64: String) -> impl IntoView {
    let source = || format!("data:{media_type};base64,{base64}");
    let image = media_type
        .starts_with("image/")
        .then(|| view! { <img src=source() alt=t("Image from the service", "服务返回的图片") /> });
    let audio = media_type
        .starts_with("audio/")
        .then(|| view! { <audio controls src=source()></audio> });
    let size = byte_size(base64.trim_end_matches('=').len() * 3 / 4);
    view! {
        {image}
        {audio}
        <div class="actions">
            // Never with the service's own type, so that the browser only saves it.
            <Download file_name data=format!("data:application/octet-stream;base64,{base64}") />
            <Hint text=format!("{media_type} {size}") />
        </div>
    }
}

/// The last part of its URI, or else a name from its type.
fn file_name(uri: Option<&str>, media_type: &str) -> String {
    let last_part = uri.and_then(|uri| uri.split(['?', '#']).next()?.rsplit(['/', ':']).next());
    match last_part.filter(|part| !part.is_empty()) {
        Some(part) => {
            model::printable(&percent_encoding::percent_decode_str(part).decode_utf8_lossy())
        }
        None => format!(
            "result.{}",
            media_type.split(['/', '+', ';']).nth(1).unwrap_or("bin")
        ),
    }
}

#[component]
fn Titled(#[prop(into)] title: String, children: Children) -> impl IntoView {
    view! {
        <div class="stack">
            <span class="file-name">{title}</span>
            {children()}
        </div>
    }
    .into_any()
}

#[component]
fn LongText(text: String) -> impl IntoView {
    let start = &text[..text.floor_char_boundary(MOST_SHOWN_BYTES)];
    let cut = fill(
        t(
            "Only the start of {} is shown.",
            "内容共 {}，仅显示开头部分。",
        ),
        byte_size(text.len()),
    );
    view! {
        <CodeBlock text=start.to_owned() />
        {(start.len() < text.len()).then(|| view! { <Hint text=cut /> })}
    }
    .into_any()
}
