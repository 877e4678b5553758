//! The tools of all services, and their switches.

use std::collections::HashSet;
use std::sync::Arc;

use config::{Change, Edit};
use gateway::Finder;
use hub::{Entry, Kind};
use model::api::{Failure, Saved, ToolPage, ToolRow, ToolSwitch};
use model::{Code, File};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::IntoParams;

use super::agents::rename_in_groups;
use super::services::{plan_settings, settings_path};
use super::{Console, Pick, Write};

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ToolQuery {
    /// Only this service's tools.
    pub service: Option<String>,
    /// Ranked as for agents.
    pub search: Option<String>,
    /// The one tool that agents know by this name, with its input schema.
    pub name: Option<String>,
    pub offset: Option<usize>,
    /// Absent means all.
    pub limit: Option<usize>,
}

impl Console {
    pub async fn tools(&self, query: &ToolQuery, finder: &Finder) -> ToolPage {
        let catalog = self.hub.catalog(&None);
        let entries = catalog.entries(Kind::Tool);
        let wanted = |position: usize| {
            let entry = &entries[position];
            let is_named = |name: &String| *entry.name == **name && entry.conflict.is_none();
            query.service.as_ref().is_none_or(|name| *entry.service.name == **name)
                && query.name.as_ref().is_none_or(is_named)
        };
        let found: Vec<_> = match query.search.as_deref().map(str::trim).filter(|search| !search.is_empty()) {
            Some(search) => {
                let mut ranked = finder.index(&catalog).await.search(search, entries.len(), wanted);
                // Someone who is still typing a word should find something too.
                let (start, seen) = (search.to_lowercase(), ranked.iter().copied().collect::<HashSet<_>>());
                let partly = |&position: &usize| {
                    !seen.contains(&position) && entries[position].name.to_lowercase().contains(&start)
                };
                ranked.extend((0..entries.len()).filter(|&position| wanted(position)).filter(partly));
                ranked
            }
            None => (0..entries.len()).filter(|&position| wanted(position)).collect(),
        };
        let page = found.iter().skip(query.offset.unwrap_or(0)).take(query.limit.unwrap_or(usize::MAX));
        ToolPage {
            total: found.len(),
            tools: page.map(|&position| tool_row(&entries[position], query.name.is_some())).collect(),
            list_bytes: catalog.json(Kind::Tool).as_bytes().len(),
            discovery_bytes: gateway::discovery_list(&catalog, &self.hub.settings().discovery, &Default::default())
                .as_bytes()
                .len(),
        }
    }

    pub async fn switch_tools(
        self: &Arc<Self>,
        pick: Pick,
        switch: ToolSwitch,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let index = pick.index_in(&now.config)?;
            let stored = &now.config.services[index];
            let listed = || {
                let lists =
                    console.hub.service(stored.key()).map(|service| service.status().lists.clone()).unwrap_or_default();
                lists.of(Kind::Tool).iter().map(|tool| tool.key.to_string()).collect()
            };
            let mut settings = now.config.settings_of(stored);
            let tools = switch.tools.unwrap_or_else(listed);
            if let Some(on) = switch.enabled {
                settings.switch_tools(&tools, on).map_err(|reason| Failure::new(409, reason))?;
            }
            if let Some(on) = switch.always_listed {
                settings.always_listed.retain(|tool| !tools.contains(tool));
                settings.always_listed.extend(tools.into_iter().filter(|_| on));
            }

            let mut change = Change::default();
            let patch = json!({"allow_tools": settings.allow_tools, "deny_tools": settings.deny_tools, "always_listed": settings.always_listed});
            plan_settings(&mut change, now, Some(index), stored.key(), Some(patch))?;
            Ok(change)
        })
        .await
    }

    /// Gives orphaned settings to a service, or with no service discards them.
    pub async fn settle_orphan(
        self: &Arc<Self>,
        orphan: String,
        heir: Option<Pick>,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |_, now| {
            if !now.config.orphaned_settings().contains(&orphan) {
                return Err(Failure::new(404, Code::NotFound));
            }
            let (mut change, from) = (Change::default(), settings_path(&orphan));
            let heir =
                heir.map(|pick| pick.index_in(&now.config)).transpose()?.map(|index| now.config.services[index].key());
            rename_in_groups(&mut change, now, &orphan, heir);
            match heir.map(|name| (name, now.raw(File::Settings, &settings_path(name)))) {
                Some((name, Value::Null)) => change.push(File::Settings, Edit::Rename(from, name.into())),
                Some((name, own)) => {
                    change.merge(
                        File::Settings,
                        &settings_path(name),
                        own,
                        now.raw(File::Settings, &from),
                        &Value::Null,
                    );
                    change.push(File::Settings, Edit::Remove(from));
                }
                None => change.push(File::Settings, Edit::Remove(from)),
            }
            Ok(change)
        })
        .await
    }
}

fn tool_row(entry: &Entry, with_schema: bool) -> ToolRow {
    let fields = entry.item.definition.object().unwrap_or_default();
    let hints: Value = fields.parse("annotations").unwrap_or_default();
    let read_only = hints["readOnlyHint"] == true;
    ToolRow {
        service: entry.service.name.to_string(),
        name: entry.item.key.to_string(),
        exposed_name: entry.name.to_string(),
        description: fields.text("description").unwrap_or_default(),
        read_only,
        // The protocol's default is true, which counts once a tool has said that it writes.
        destructive: !read_only && hints["destructiveHint"].as_bool().unwrap_or(hints["readOnlyHint"] == false),
        allowed: entry.allowed,
        offered: entry.listed,
        conflict: entry.conflict.clone(),
        always_listed: entry.always_listed,
        input_schema: with_schema.then(|| fields.parse("inputSchema")).flatten(),
    }
}
