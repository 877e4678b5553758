//! Sampling costs money, so each service is capped and each request is logged.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hub::{Asker, Refusal};
use model::{Code, Message, SamplingSettings, printable};
use parking_lot::Mutex;
use protocol::{ErrorCode, Json};
use serde_json::Value;

use crate::applied::Applied;
use crate::completion::complete;

const DEFAULT_REQUESTS_PER_MINUTE: usize = 10;
const DEFAULT_TOKENS_PER_HOUR: usize = 100_000;
const DEFAULT_MAX_TOKENS: usize = 4096;

/// Each service's requests of the last hour, with their tokens.
#[derive(Default)]
pub struct Sampler(Mutex<HashMap<Arc<str>, Vec<Spent>>>);

struct Spent {
    at: Instant,
    tokens: u64,
}

impl Sampler {
    pub async fn sample(
        self: Arc<Self>,
        applied: Arc<Applied>,
        asker: Asker,
        params: Value,
    ) -> Result<Json, Refusal> {
        let note = |message: Message| {
            let text = asker.log.excerpt(&message.to_string(), 500);
            tracing::info!(
                "MCP server '{}' {}",
                printable(&asker.service),
                printable(&text)
            );
            asker.log.note(message);
        };
        let most = params["maxTokens"]
            .as_u64()
            .unwrap_or(u64::MAX)
            .min(applied.limits.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS) as u64);
        let reserved = self
            .reserve(
                &asker.service,
                &applied.limits,
                prompt_estimate(&params) + most,
            )
            .map_err(|capped| {
                note(Code::LogSamplingRefused.with_message("cause", capped.clone()));
                Refusal::Console(ErrorCode::INTERNAL_ERROR, capped)
            })?;

        for model in &applied.models {
            asker.log.add_secrets(std::slice::from_ref(&model.key));
            match complete(model, &params, most, &asker).await {
                Ok((result, usage)) => {
                    let [prompt, answer] =
                        ["prompt_tokens", "completion_tokens"].map(|key| usage[key].as_u64());
                    let shown = |tokens: Option<u64>| {
                        tokens.map_or("?".into(), |tokens| tokens.to_string())
                    };
                    let used = Code::LogSampled
                        .with("prompt", shown(prompt))
                        .with("answer", shown(answer));
                    note(used.with("model", &model.name));
                    if let Some((prompt, answer)) = prompt.zip(answer) {
                        self.settle(&asker.service, reserved, prompt.saturating_add(answer));
                    }
                    return Ok(Json::of(&result));
                }
                Err(cause) => note(
                    Code::LogSamplingFailed
                        .with("model", &model.name)
                        .with_message("cause", cause),
                ),
            }
        }
        self.settle(&asker.service, reserved, 0);
        // What the provider said is for the admin, not for the service.
        Err(Refusal::Console(
            ErrorCode::INTERNAL_ERROR,
            Code::NoModelAnswered.into(),
        ))
    }

    /// Counts the most that a request can cost before it is sent, so that parallel ones cannot pass
    /// the cap together.
    fn reserve(
        &self,
        service: &Arc<str>,
        limits: &SamplingSettings,
        tokens: u64,
    ) -> Result<Instant, Message> {
        let mut all = self.0.lock();
        let spent = all.entry(service.clone()).or_default();
        spent.retain(|earlier| earlier.at.elapsed() < Duration::from_secs(3600));
        let recent = spent
            .iter()
            .filter(|earlier| earlier.at.elapsed() < Duration::from_secs(60))
            .count();
        if recent
            >= limits
                .requests_per_minute
                .unwrap_or(DEFAULT_REQUESTS_PER_MINUTE)
        {
            return Err(Code::SamplingCapped.with("what", "requests_per_minute"));
        }
        if spent
            .iter()
            .fold(tokens, |sum, earlier| sum.saturating_add(earlier.tokens))
            > limits.tokens_per_hour.unwrap_or(DEFAULT_TOKENS_PER_HOUR) as u64
        {
            return Err(Code::SamplingCapped.with("what", "tokens_per_hour"));
        }
        let at = Instant::now();
        spent.push(Spent { at, tokens });
        Ok(at)
    }

    fn settle(&self, service: &str, reserved: Instant, tokens: u64) {
        if let Some(all) = self.0.lock().get_mut(service)
            && let Some(spent) = all.iter_mut().find(|spent| spent.at == reserved)
        {
            spent.tokens = tokens;
        }
    }
}

/// About four bytes a token, and a flat price for an image or a sound.
fn prompt_estimate(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64 / 4,
        Value::Array(items) => items.iter().map(prompt_estimate).sum(),
        Value::Object(_) if value["type"] == "image" || value["type"] == "audio" => 1000,
        Value::Object(members) => members.values().map(prompt_estimate).sum(),
        _ => 0,
    }
}
