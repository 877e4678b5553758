//! The models to sample with: the console's own, or those of a task in MaiBot's
//! `model_config.toml`.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use indexmap::IndexMap;
use model::{Code, Message, SamplingSettings, Secret};
use serde_json::{Map, Value, json};
use url::Url;

/// MaiBot does not pass these on from the top of `extra_params`.
const NOT_PASSED_ON: &str =
    "headers query body max_tokens messages model response_format stream temperature tools";

#[derive(PartialEq)]
pub struct Model {
    pub name: String,
    pub url: Url,
    pub headers: HeaderMap,
    pub key: Secret,
    /// The model's identifier and its own parameters, which each request starts from.
    pub body: Value,
    /// These parameters win even over the service's.
    pub overrides: Map<String, Value>,
    pub is_streamed: bool,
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
        let name = model["name"].as_str().unwrap_or_default().to_owned();
        let kind = provider["client_type"].as_str().unwrap_or("openai");
        if kind != "openai" {
            return Err(Code::ClientTypeUnsupported
                .with("name", name)
                .with("kind", kind));
        }
        let extra = &model["extra_params"];
        let mut body = extra.as_object().cloned().unwrap_or_default();
        body.retain(|key, _| !NOT_PASSED_ON.split(' ').any(|own| own == key));
        body.insert("model".into(), model["model_identifier"].clone());
        let first_given = |key| {
            [model, extra, task]
                .into_iter()
                .find_map(|table| table.get(key))
        };
        body.extend(first_given("temperature").map(|given| ("temperature".into(), given.clone())));

        let key = provider["api_key"].as_str().unwrap_or_default().trim();
        let seconds = provider["timeout"].as_f64().unwrap_or(60.0);
        Ok(Self {
            name,
            url: url(provider, key, &extra["query"])?,
            headers: headers(provider, key, &extra["headers"])?,
            key: key.to_owned().into(),
            body: body.into(),
            overrides: extra["body"].as_object().cloned().unwrap_or_default(),
            is_streamed: model["force_stream_mode"] == true,
            max_tokens: first_given("max_tokens")
                .and_then(Value::as_u64)
                .filter(|most| *most > 0),
            timeout: Duration::from_secs_f64(seconds.clamp(1.0, 3600.0)),
        })
    }
}

fn url(provider: &Value, key: &str, extra_query: &Value) -> Result<Url, Message> {
    let base = provider["base_url"].as_str().unwrap_or_default().trim();
    let scheme = if base.contains("://") { "" } else { "http://" };
    let mut url = Url::parse(&format!("{scheme}{base}")).map_err(|_| Code::UrlInvalid)?;
    url.path_segments_mut()
        .map_err(|()| Code::UrlInvalid)?
        .pop_if_empty()
        .extend(["chat", "completions"]);

    let mut query: IndexMap<_, _> = pairs(&provider["default_query"]).collect();
    if provider["auth_type"] == "query" && !key.is_empty() {
        let name = provider["auth_query_name"].as_str().unwrap_or("api_key");
        query.insert(name, key.to_owned());
    }
    query.extend(pairs(extra_query));
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    Ok(url)
}

/// Of two headers with one name, the later wins.
fn headers(provider: &Value, key: &str, extra: &Value) -> Result<HeaderMap, Message> {
    let text = |name: &str, default| provider[name].as_str().unwrap_or(default).trim();
    let mut all = vec![
        ("OpenAI-Organization", text("organization", "").to_owned()),
        ("OpenAI-Project", text("project", "").to_owned()),
    ];
    all.retain(|(_, value)| !value.is_empty());
    all.extend(pairs(&provider["default_headers"]));
    if !key.is_empty() && !matches!(text("auth_type", "bearer"), "none" | "query") {
        let value = format!("{} {key}", text("auth_header_prefix", "Bearer"));
        all.push((text("auth_header_name", "Authorization"), value));
    }
    all.extend(pairs(extra));

    let mut headers = HeaderMap::new();
    for (name, value) in all {
        let header = HeaderName::try_from(name)
            .ok()
            .zip(HeaderValue::try_from(value.trim()).ok());
        let (name, value) = header.ok_or_else(|| Code::HeaderInvalid.with("name", name))?;
        headers.insert(name, value);
    }
    Ok(headers)
}

fn pairs(table: &Value) -> impl Iterator<Item = (&str, String)> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let members = table.as_object().into_iter().flatten();
    members.map(move |(name, value)| (name.as_str(), text(value)))
}
