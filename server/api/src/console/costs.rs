//! What each service costs in memory and in an agent's context, and what of it is used.

use std::collections::HashMap;

use model::api::{Costs, ServiceCost, ToolCost};
use model::{Message, Transport};
use protocol::{Era, Kind};

use super::Console;

impl Console {
    /// It blocks.
    pub fn costs(&self) -> Result<Costs, Message> {
        let uses = self.hub.record().last_uses()?;
        let resident = process::resident_by_tree();
        let catalog = self.hub.admin_catalog();
        let mut tools: HashMap<&str, Vec<ToolCost>> = HashMap::new();
        for entry in catalog.listed(Kind::Tool) {
            let used = uses.tools.get(&*entry.service.name);
            tools
                .entry(&entry.service.name)
                .or_default()
                .push(ToolCost {
                    name: entry.item.key.to_string(),
                    list_bytes: entry.definition(Era::Legacy).as_bytes().len(),
                    last_used: used.and_then(|used| used.get(&*entry.item.key).copied()),
                });
        }

        let files = self.snapshot();
        let mut services = Vec::new();
        for stored in files.config.services.iter().filter(|one| one.enabled) {
            let Some(service) = self.hub.service(stored.key()) else {
                continue;
            };
            let instances = service.instances();
            let sizes = instances
                .iter()
                .filter_map(|(_, status)| resident.get(&status.pid()?));
            let tools = tools.remove(stored.key()).unwrap_or_default();
            services.push(ServiceCost {
                name: stored.key().to_owned(),
                memory_bytes: sizes.copied().reduce(|sum, size| sum + size),
                is_local: stored.transport == Transport::Stdio,
                on_demand: files.config.settings_of(stored).on_demand,
                list_bytes: tools.iter().map(|tool| tool.list_bytes).sum(),
                last_used: uses.services.get(stored.key()).copied(),
                tools,
            });
        }
        Ok(Costs {
            services,
            recorded_since: uses.since,
            is_paused: files.config.settings.activity.paused,
        })
    }
}
