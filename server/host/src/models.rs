//! The models to sample with: the console's own, or those of a task in MaiBot's
//! `model_config.toml`.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use model::{Code, Message, SamplingSettings, Secret};
use serde_json::{Value, json};
use url::Url;

#[derive(PartialEq)]
pub struct Model {
    pub name: String,
    pub url: Url,
    pub headers: HeaderMap,
    pub key: Secret,
    /// The model's identifier and its own parameters, which each request starts from.
    pub body: Value,
    pub max_tokens: Option<u64>,
    pub timeout: Duration,
}

impl Model {
    pub fn own(base_url: &str, settings: &SamplingSettings) -> Result<Self, Message> {
        let name = settings.model.as_ref().ok_or(Code::ModelRequired)?;
        let key =
            hub::launch::Variables::new(Default::default()).expand(settings.api_key.expose())?;
        let provider = json!({"base_url": base_url, "api_key": key, "timeout": 120});
        Self::new(
            &json!({"name": name, "model_identifier": name}),
            &provider,
            &Value::Null,
        )
    }

    /// A model that cannot be used is passed over, unless none can.
    pub fn of_task(file: Option<&Value>, task_name: &str) -> Result<Vec<Self>, Message> {
        let file = file.ok_or(Code::NoModels)?;
        let task = &file["model_task_config"][task_name];
        let named = |list: &str, name: &Value| {
            file[list]
                .as_array()?
                .iter()
                .find(|entry| entry["name"] == *name)
        };
        let build = |name: &Value| {
            let found = named("models", name)
                .and_then(|model| Some((model, named("api_providers", &model["api_provider"])?)));
            let (model, provider) = found
                .ok_or_else(|| Code::NoSuchModel.with("name", name.as_str().unwrap_or_default()))?;
            Self::new(model, provider, task)
        };
        let mut models = Vec::new();
        let mut problem = None;
        for built in task["model_list"]
            .as_array()
            .into_iter()
            .flatten()
            .map(build)
        {
            match built {
                Ok(model) => models.push(model),
                Err(why) => problem = problem.or(Some(why)),
            }
        }
        if models.is_empty() {
            Err(problem.unwrap_or_else(|| Code::NoSuchTask.with("name", task_name)))
        } else {
            Ok(models)
        }
    }

    fn new(model: &Value, provider: &Value, task: &Value) -> Result<Self, Message> {
        let text = |key: &str, default| provider[key].as_str().unwrap_or(default);
        let name = model["name"].as_str().unwrap_or_default().to_owned();
        if text("client_type", "openai") != "openai" {
            return Err(Code::ClientTypeUnsupported
                .with("name", name)
                .with("kind", text("client_type", "")));
        }
        let mut url = Url::parse(text("base_url", "").trim()).map_err(|_| Code::UrlInvalid)?;
        url.path_segments_mut()
            .map_err(|()| Code::UrlInvalid)?
            .pop_if_empty()
            .extend(["chat", "completions"]);

        let pairs = |key: &str| {
            provider[key]
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
        };
        let mut headers: Vec<_> = pairs("default_headers").collect();
        let mut query: Vec<_> = pairs("default_query").collect();
        let key = text("api_key", "").trim();
        match text("auth_type", "bearer") {
            _ if key.is_empty() => {}
            "none" => {}
            "query" => query.push((text("auth_query_name", "api_key").into(), key.into())),
            "header" => headers.push((
                text("auth_header_name", "Authorization").into(),
                format!("{} {key}", text("auth_header_prefix", "Bearer").trim()),
            )),
            _ => headers.push(("Authorization".into(), format!("Bearer {key}"))),
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let header = |(name, value): (String, String)| {
            HeaderName::try_from(&name)
                .ok()
                .zip(HeaderValue::try_from(value.trim()).ok())
                .ok_or_else(|| Code::HeaderInvalid.with("name", name))
        };

        let mut body = Some(model["extra_params"].clone())
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        body["model"] = model["model_identifier"].clone();
        if let Some(temperature) = model.get("temperature").or(task.get("temperature")) {
            body["temperature"] = temperature.clone();
        }
        Ok(Self {
            name,
            url,
            headers: headers.into_iter().map(header).collect::<Result<_, _>>()?,
            key: key.to_owned().into(),
            body,
            max_tokens: model["max_tokens"]
                .as_u64()
                .or(task["max_tokens"].as_u64())
                .filter(|most| *most > 0),
            timeout: Duration::from_secs_f64(
                provider["timeout"]
                    .as_f64()
                    .unwrap_or(60.0)
                    .clamp(1.0, 3600.0),
            ),
        })
    }
}
