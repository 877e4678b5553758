//! "Test connection": connects to a draft once, beside the running services.

use std::sync::Arc;

use arc_swap::ArcSwap;
use model::api::{TestResult, ToolSummary};
use model::{Client, Secret, ServiceSettings};
use protocol::{Item, Kind};
use tracing::Instrument;

use super::state::Hub;
use crate::credentials::Borrower;
use crate::instance::{Connection, Setup};
use crate::launch::Launch;
use crate::tuning::Tuning;

impl Hub {
    pub async fn test(
        &self,
        draft: &model::Service<Secret>,
        settings: ServiceSettings,
        client: &Client,
    ) -> TestResult {
        let folder = &self.shared.options.folder;
        let launch = Launch::new(draft, &settings, client, self.shared.servable(), folder);
        let namesake = self.service(draft.key());
        let setup = Setup {
            name: draft.key().into(),
            log: Arc::default(),
            shared: self.shared.clone(),
            tuning: ArcSwap::from_pointee(Tuning::new(draft, settings)),
            borrower: Borrower::Draft(namesake.map(|service| service.credential.clone())),
        };
        let connection = Connection::new(Arc::new(launch), Arc::new(setup));
        let span = tracing::debug_span!("test", service = draft.key());
        let connected = connection.open().instrument(span).await;
        connection.close().await;

        let connected = match connected {
            Ok(connected) => connected,
            Err(cause) => {
                return TestResult {
                    failure: Some(cause),
                    ..TestResult::default()
                };
            }
        };
        let summary = |tool: &Arc<Item>| ToolSummary {
            name: tool.key.to_string(),
            description: tool.description(),
        };
        let used = connected.link.transport;
        TestResult {
            failure: None,
            tools: connected.lists.of(Kind::Tool).iter().map(summary).collect(),
            working_transport: (used != draft.transport).then_some(used),
        }
    }
}
