//! Posts alerts in the shape that Slack, Feishu or DingTalk takes.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use hub::launch::Variables;
use model::{
    AlertFormat, AlertLanguage, Alerts, Code, Language, Message, Secret, now_ms, printable,
};
use net::{Fault, Trust};
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use super::news::Alert;

const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const MOST_LINES: usize = 20;
const MOST_ANSWER_CHARS: usize = 200;

/// `page` is the console's address, if others can reach it.
pub async fn post(
    settings: &Alerts<Secret>,
    alerts: &[Alert],
    page: Option<&str>,
) -> Result<(), Fault> {
    let expand = |secret: &Secret| {
        Variables::new(Default::default())
            .expand(secret.expose())
            .map_err(Fault::unsent)
    };
    let url = Url::parse(expand(&settings.webhook_url)?.trim()).ok();
    let mut url = url
        .filter(|url| url.scheme().starts_with("http"))
        .ok_or(Fault::unsent(Code::UrlInvalid))?;
    let secret = expand(&settings.signing_secret)?;
    let text = text_of(alerts, settings.language, page);
    let body = match format_for(settings.format, &url) {
        AlertFormat::Feishu => for_feishu(&text, &secret),
        AlertFormat::Dingtalk => for_dingtalk(&text, &secret, &mut url),
        AlertFormat::Slack | AlertFormat::Auto => for_slack(&text, alerts),
    };

    let own_url = url.clone();
    let client = tokio::task::spawn_blocking(move || {
        net::client_for(&own_url, ANSWER_WITHIN, &Trust::default())
    });
    let client = client
        .await
        .unwrap_or_else(|error| Err(Code::Internal.with("cause", error)));
    let request = client.map_err(Fault::unsent)?.post(url.clone()).json(&body);
    let response = request
        .timeout(ANSWER_WITHIN)
        .send()
        .await
        .map_err(|error| net::failure(&url, &error))?;
    let status = response.status();
    let answer = net::read_body(response, &Default::default())
        .await
        .unwrap_or_default();
    // Feishu and DingTalk answer 200 to what they refuse, with a code that is not zero.
    let fields: Value = serde_json::from_slice(&answer).unwrap_or_default();
    let code = fields["errcode"].as_i64().or(fields["code"]
        .as_i64()
        .filter(|_| body["msg_type"] == "text"));
    if status.is_success() && code.unwrap_or(0) == 0 {
        return Ok(());
    }
    Err(Fault::unsent(
        Code::WebhookRefused
            .with("status", status)
            .with("body", shown(&answer, &url)),
    ))
}

/// Some servers repeat the address that they do not know.
fn shown(answer: &[u8], url: &Url) -> String {
    let mut text = String::from_utf8_lossy(answer).into_owned();
    let parts = url[url::Position::BeforePath..].split(['/', '?', '&', '=']);
    for part in parts.filter(|part| part.len() >= 6) {
        text = text.replace(part, model::secret::HIDDEN);
    }
    text.chars().take(MOST_ANSWER_CHARS).collect()
}

/// The first words are always the same, so that a robot can have them as its keyword.
fn text_of(alerts: &[Alert], language: AlertLanguage, page: Option<&str>) -> String {
    let language = match language {
        AlertLanguage::En => Language::English,
        AlertLanguage::Zh => Language::Chinese,
    };
    let mut messages: Vec<Message> = alerts.iter().map(|alert| alert.message.clone()).collect();
    if messages.len() > MOST_LINES {
        messages.truncate(MOST_LINES);
        messages.push(Code::AlertMore.with("number", alerts.len() - MOST_LINES));
    }
    let lines = messages
        .iter()
        .map(|message| printable(&message.text(language)));
    let lines: Vec<_> = lines.chain(page.map(str::to_owned)).collect();
    format!("MCP Console: {}", lines.join("\n"))
}

fn format_for(chosen: AlertFormat, url: &Url) -> AlertFormat {
    match (chosen, url.host_str()) {
        (AlertFormat::Auto, Some("open.feishu.cn" | "open.larksuite.com")) => AlertFormat::Feishu,
        (AlertFormat::Auto, Some("oapi.dingtalk.com")) => AlertFormat::Dingtalk,
        _ => chosen,
    }
}

/// Slack reads `<!channel>` as a mention, and passes over `events`, which is for programs.
fn for_slack(text: &str, alerts: &[Alert]) -> Value {
    let text = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let event = |alert: &Alert| json!({"event": alert.event, "service": alert.service});
    json!({"text": text, "events": Value::from_iter(alerts.iter().map(event))})
}

/// Feishu reads `<at …>` as a mention, and has no way to escape it.
fn for_feishu(text: &str, secret: &str) -> Value {
    let mut body = json!({"msg_type": "text", "content": {"text": text.replace('<', "‹")}});
    if !secret.is_empty() {
        let seconds = now_ms() / 1000;
        body["timestamp"] = seconds.to_string().into();
        body["sign"] = signature(&format!("{seconds}\n{secret}"), "").into();
    }
    body
}

fn for_dingtalk(text: &str, secret: &str, url: &mut Url) -> Value {
    if !secret.is_empty() {
        let now = now_ms().to_string();
        let sign = signature(secret, &format!("{now}\n{secret}"));
        url.query_pairs_mut()
            .append_pair("timestamp", &now)
            .append_pair("sign", &sign);
    }
    json!({"msgtype": "text", "text": {"content": text}})
}

fn signature(key: &str, text: &str) -> String {
    let mac =
        Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length");
    BASE64_STANDARD.encode(mac.chain_update(text).finalize().into_bytes())
}
