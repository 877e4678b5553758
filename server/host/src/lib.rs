//! What services ask of their client, when no calling agent answers: roots, sampling and
//! elicitation.

mod applied;
mod chat;
mod completion;
mod form;
mod models;
mod questions;
mod roots;
mod sampling;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use arc_swap::ArcSwap;
use futures::FutureExt;
use futures::future::BoxFuture;
use hub::{Asker, Refusal};
use model::{Config, Message};
use protocol::{Abilities, Json, Method, Object};
pub use questions::Questions;
use serde_json::Value;

use crate::applied::Applied;
use crate::models::Model;
use crate::sampling::Sampler;

const DEFAULT_ANSWER_SECONDS: f64 = 300.0;

pub struct Host {
    pub questions: Arc<Questions>,
    /// Where relative paths start.
    folder: PathBuf,
    applied: ArcSwap<Applied>,
    sampler: Arc<Sampler>,
    generation: AtomicU64,
}

impl Host {
    pub fn new(folder: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            questions: Arc::default(),
            folder,
            applied: ArcSwap::default(),
            sampler: Arc::default(),
            generation: AtomicU64::default(),
        })
    }

    /// `read_models` gives MaiBot's `model_config.toml`. Returns whether anything changed.
    pub fn apply(
        &self,
        config: &Config,
        read_models: impl FnOnce() -> Result<Option<Value>, Message>,
    ) -> bool {
        let client = &config.mcp.client;
        let settings = &config.settings;
        let models = match &settings.sampling.base_url {
            _ if !client.sampling.enable => Ok(Vec::new()),
            Some(url) => Model::own(url, &settings.sampling).map(|model| vec![model]),
            None => read_models()
                .and_then(|file| Model::of_task(file.as_ref(), &client.sampling.task_name)),
        };
        let applied = Applied {
            roots: client.roots.offered(),
            problem: models.as_ref().err().cloned(),
            models: models.unwrap_or_default(),
            limits: settings.sampling.clone(),
            answer_within: Duration::from_secs_f64(
                settings
                    .elicitation_timeout_seconds
                    .unwrap_or(DEFAULT_ANSWER_SECONDS),
            ),
        };
        let changed = **self.applied.load() != applied;
        self.applied.store(Arc::new(applied));
        self.generation.fetch_add(changed.into(), SeqCst);
        changed
    }

    /// The generation grows whenever the questions or the sampling problem change.
    pub fn generation(&self) -> u64 {
        self.generation.load(SeqCst) + self.questions.generation()
    }

    pub fn sampling_problem(&self) -> Option<Message> {
        self.applied.load().problem.clone()
    }

    /// Returns a root as services are given it.
    pub fn root_uri(&self, given: &str) -> String {
        roots::uri(given, &self.folder)
    }
}

impl hub::Host for Host {
    fn abilities(&self) -> Abilities {
        let sampling =
            Abilities::SAMPLING | Abilities::SAMPLING_CONTEXT | Abilities::SAMPLING_TOOLS;
        let always = Abilities::ROOTS | Abilities::FORM | Abilities::URL;
        if self.applied.load().models.is_empty() {
            always
        } else {
            always | sampling
        }
    }

    fn answer(
        &self,
        asker: Asker,
        method: &Method,
        params: Object,
    ) -> BoxFuture<'static, Result<Json, Refusal>> {
        let applied = self.applied.load_full();
        match method {
            Method::Sample => {
                let params = params.to_json().parse().unwrap_or_default();
                self.sampler.clone().sample(applied, asker, params).boxed()
            }
            Method::Elicit => self
                .questions
                .clone()
                .ask(asker, params, applied.answer_within)
                .boxed(),
            _ => std::future::ready(Ok(roots::list(&applied.roots, &self.folder))).boxed(),
        }
    }
}
