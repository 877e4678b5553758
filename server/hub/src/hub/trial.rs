//! "Test connection": connects to a draft once, beside the running services.

use std::sync::Arc;

use arc_swap::ArcSwap;
use model::api::{TestResult, ToolSummary};
use model::{Client, Secret, ServiceSettings};
use protocol::{Item, Kind};
use tracing::Instrument;

use super::state::Hub;
use crate::credentials::Borrower;
use crate::instance::{Common, Connection, Setup};
use crate::launch::Launch;
use crate::listing::Listing;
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
        let launch = launch.with_secrets(&self.secrets.load(), &settings);
        let launch = launch.among(&self.shared.project_folders.load());
        let namesake = self.service(draft.key());
        let service = Common {
            name: draft.key().into(),
            log: Arc::default(),
            account: Default::default(),
            shared: self.shared.clone(),
            tuning: ArcSwap::from_pointee(Tuning::new(draft, settings)),
            borrower: Borrower::Draft(namesake.map(|service| service.credential.clone())),
            listing: Listing::default(),
            demands: Default::default(),
            risky_folder: Default::default(),
            fetching: Default::default(),
        };
        let setup = Setup::new(Arc::new(service), None);
        let connection = Connection::new(Arc::new(launch), setup);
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
        let tools = connected.lists[Kind::Tool as usize].iter();
        let tools = tools.flat_map(|list| &list.items);
        let used = connected.link.transport;
        TestResult {
            failure: None,
            tools: tools.map(summary).collect(),
            working_transport: (used != draft.transport).then_some(used),
        }
    }
}
