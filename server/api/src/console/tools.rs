//! The tools of all services, and their switches.

use std::collections::HashSet;
use std::sync::Arc;

use config::{Change, Edit};
use gateway::{Client, Finder};
use hub::{Caller, Catalog, Entry, Principal};
use indexmap::IndexMap;
use model::api::{Failure, Saved, ToolPage, ToolRow, ToolSwitch};
use model::{Code, File, Settings};
use protocol::{Era, Kind};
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
    /// Describe each tool as this client key gets it at `/mcp`.
    pub key: Option<String>,
    pub offset: Option<usize>,
    /// Absent means all.
    pub limit: Option<usize>,
}

/// One of all the tools, and what one client gets of it.
struct Tool<'c> {
    entry: &'c Entry,
    /// The same tool in the client's own catalog, where fewer services compete for its name.
    own: Option<&'c Entry>,
}

impl Console {
    pub async fn tools(&self, query: &ToolQuery, finder: &Finder) -> Result<ToolPage, Failure> {
        let settings = self.hub.settings();
        let client = client_for(query.key.as_deref(), &settings)?;
        let everything = self.hub.admin_catalog();
        let own = self
            .hub
            .catalog(&client.scope, &Caller::new(client.principal.clone()));
        let tools = pair_up(&everything, &own);

        let wanted = |position: usize| tools[position].is_wanted(query);
        let mut found: Vec<_> = (0..tools.len())
            .filter(|&position| wanted(position))
            .collect();
        if let Some(search) = query
            .search
            .as_deref()
            .map(str::trim)
            .filter(|search| !search.is_empty())
        {
            let ranked = finder
                .index(&everything)
                .await
                .search(search, tools.len(), wanted);
            // Someone who is still typing a word should find something too.
            let typed = search.to_lowercase();
            let seen: HashSet<_> = ranked.iter().copied().collect();
            found.retain(|at| {
                !seen.contains(at) && tools[*at].entry.name.to_lowercase().contains(&typed)
            });
            found.splice(..0, ranked);
        }

        let page = found
            .iter()
            .skip(query.offset.unwrap_or(0))
            .take(query.limit.unwrap_or(usize::MAX));
        let search_tools =
            gateway::discovery_list(&own, &settings.discovery, &Default::default(), Era::Legacy);
        Ok(ToolPage {
            total: found.len(),
            offered: found
                .iter()
                .filter(|&&position| tools[position].is_offered())
                .count(),
            discovery: client.discovery(&settings).is_some(),
            tools: page
                .map(|&position| tools[position].row(&everything, query.name.is_some()))
                .collect(),
            list_bytes: own.json(Kind::Tool, Era::Legacy).as_bytes().len(),
            discovery_bytes: search_tools.as_bytes().len(),
        })
    }

    pub async fn switch_tools(
        self: &Arc<Self>,
        pick: Pick,
        switch: ToolSwitch,
        write: Write,
    ) -> Result<Saved, Failure> {
        let has_switch = switch.enabled.is_some() || switch.always_listed.is_some();
        if !has_switch || switch.tools.as_ref().is_some_and(Vec::is_empty) {
            return Err(Failure::new(422, Code::NothingToSwitch));
        }
        self.save(write, move |console, now| {
            let index = console.position(&pick, now)?;
            let stored = &now.config.services[index];
            let mut settings = now.config.settings_of(stored);
            match (switch.enabled, &switch.tools) {
                (Some(on), Some(tools)) => settings
                    .switch_tools(tools, on)
                    .map_err(|why| Failure::new(409, why))?,
                (Some(on), None) => settings.switch_all_tools(on),
                (None, _) => {}
            }
            match (switch.always_listed, switch.tools) {
                (Some(true), tools) => {
                    let mut tools = tools.map_or_else(|| console.listed_tools(stored.key()), Ok)?;
                    tools.retain(|tool| !settings.always_listed.contains(tool));
                    settings.always_listed.extend(tools);
                }
                (Some(false), Some(tools)) => {
                    settings.always_listed.retain(|tool| !tools.contains(tool))
                }
                (Some(false), None) => settings.always_listed.clear(),
                (None, _) => {}
            }

            let patch = json!({
                "allow_tools": settings.allow_tools,
                "deny_tools": settings.deny_tools,
                "always_listed": settings.always_listed,
            });
            let mut change = Change::default();
            plan_settings(&mut change, now, Some(index), stored.key(), Some(patch))?;
            Ok(change)
        })
        .await
    }

    /// Fails if there are none, since a switch for them would then do nothing.
    fn listed_tools(&self, service: &str) -> Result<Vec<String>, Failure> {
        let lists = self
            .hub
            .service(service)
            .map(|service| service.lists())
            .unwrap_or_default();
        match lists.of(Kind::Tool) {
            [] => Err(Failure::new(409, Code::NoToolsListed)),
            tools => Ok(tools.iter().map(|tool| tool.key.to_string()).collect()),
        }
    }

    /// Gives orphaned settings to a service, or with no service discards them.
    pub async fn settle_orphan(
        self: &Arc<Self>,
        orphan: String,
        heir: Option<Pick>,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            if !now.config.orphaned_settings().contains(&orphan) {
                return Err(Failure::new(404, Code::NotFound));
            }
            let mut change = Change::default();
            let from = settings_path(&orphan);
            let heir = heir
                .map(|pick| console.position(&pick, now))
                .transpose()?
                .map(|index| now.config.services[index].key());
            rename_in_groups(&mut change, now, &orphan, heir);
            match heir.map(|name| (name, now.raw(File::Settings, &settings_path(name)))) {
                Some((name, Value::Null)) => {
                    change.push(File::Settings, Edit::Rename(from, name.into()))
                }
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

/// The client that the gateway would see at `/mcp`: this key, or else the admin.
fn client_for(key: Option<&str>, settings: &Settings) -> Result<Client, Failure> {
    let principal = match key {
        Some(name) => {
            let unknown = || Failure::new(404, Code::NoSuchKey.with("name", name));
            Principal::of_key_named(name, settings).ok_or_else(unknown)?
        }
        None => Principal::Admin,
    };
    Client::new(principal, None, settings)
}

/// In the order of `everything`, whose positions the search index gives. Tools that only the
/// client's own instances list come last.
fn pair_up<'c>(everything: &'c Catalog, own: &'c Catalog) -> Vec<Tool<'c>> {
    let identity = |entry: &'c Entry| (&*entry.service.name, &*entry.item.key);
    let mut own: IndexMap<_, _> = own
        .entries(Kind::Tool)
        .iter()
        .map(|entry| (identity(entry), entry))
        .collect();
    let pair = |entry| Tool {
        entry,
        own: own.swap_remove(&identity(entry)),
    };
    let mut tools: Vec<_> = everything.entries(Kind::Tool).iter().map(pair).collect();
    tools.extend(own.into_values().map(|entry| Tool {
        entry,
        own: Some(entry),
    }));
    tools
}

impl Tool<'_> {
    fn is_wanted(&self, query: &ToolQuery) -> bool {
        let is_of = |service: &str| *self.entry.service.name == *service;
        let is_named = |name: &str| {
            self.own
                .is_some_and(|own| *own.name == *name && !own.is_hidden_by_conflict())
        };
        query.service.as_deref().is_none_or(is_of) && query.name.as_deref().is_none_or(is_named)
    }

    fn is_offered(&self) -> bool {
        self.own.is_some_and(Entry::is_listed)
    }

    fn row(&self, everything: &Catalog, with_schema: bool) -> ToolRow {
        let entry = self.own.unwrap_or(self.entry);
        let fields = entry.definition(Era::Modern).object().unwrap_or_default();
        let hints: Value = fields.parse("annotations").unwrap_or_default();
        let read_only = hints["readOnlyHint"] == true;
        let conflict = self.own.and_then(|own| own.conflict.clone());
        ToolRow {
            service: entry.service.name.to_string(),
            name: entry.item.key.to_string(),
            exposed_name: entry.name.to_string(),
            description: fields.text("description").unwrap_or_default(),
            read_only,
            // The protocol's default is true, which counts once a tool has said that it writes.
            destructive: !read_only
                && hints["destructiveHint"]
                    .as_bool()
                    .unwrap_or(hints["readOnlyHint"] == false),
            allowed: entry.allowed,
            offered: self.is_offered(),
            free_name: conflict.is_some().then(|| everything.free_name(entry)),
            conflict,
            why_not: match self.own {
                Some(own) => own.why_not_listed(),
                None => Some(Code::ToolOutsideGroups.into()),
            },
            why_asks: entry.why_asks().cloned(),
            presets: entry
                .presets
                .iter()
                .flat_map(|presets| presets.names())
                .map(str::to_owned)
                .collect(),
            always_listed: entry.always_listed,
            input_schema: with_schema.then(|| fields.parse("inputSchema")).flatten(),
        }
    }
}
