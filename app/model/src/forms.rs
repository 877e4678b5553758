//! What each form edits, and which of its fields are hidden when.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::draft::{FormValue, MergePatch, Side, with_changes};
use crate::schema::bodies;
use crate::{
    AuthMode, Authorization, Group, Mcp, Rules, SamplingSettings, Service, ServiceSettings,
    Transport,
};

const LOCAL_KEYS: [&str; 3] = ["command", "args", "env"];
const REMOTE_KEYS: [&str; 4] = ["url", "headers", "authorization", "http_timeout_seconds"];

bodies! {
    /// A service as forms show it: the keys of its entry, and its settings.
    pub struct ServiceForm {
        #[serde(flatten)]
        pub service: Service<String>,
        #[serde(default)]
        pub settings: ServiceSettingsForm,
    }

    pub struct ServiceSettingsForm {
        #[serde(flatten)]
        pub plain: ServiceSettings,
        /// Masked, unless it was revealed.
        #[serde(default)]
        pub oauth_client_secret: String,
    }

    /// `[mcp]` without its services, and the settings for sampling.
    pub struct ClientForm {
        #[serde(flatten)]
        pub mcp: Mcp,
        pub sampling: SamplingForm,
    }

    pub struct SamplingForm {
        #[serde(flatten)]
        pub plain: SamplingSettings,
        /// Masked.
        #[serde(default)]
        pub api_key: String,
    }
}

impl ServiceForm {
    pub fn new(service: Service<String>, settings: ServiceSettings) -> Self {
        Self {
            service,
            settings: ServiceSettingsForm {
                plain: settings,
                oauth_client_secret: String::new(),
            },
        }
    }

    pub fn is_local(&self) -> bool {
        self.service.transport == Transport::Stdio
    }

    /// The patch from `stored`. The form shows a bad value as what it should be, so the fields at `mended` are sent
    /// even if they were not touched.
    pub fn patch_from(&self, stored: &Self, mended: &[String]) -> MergePatch {
        let patch = MergePatch::repeating(stored, self, mended);
        let unused: &[&str] = match (stored.is_local(), self.is_local()) {
            (true, false) => &LOCAL_KEYS,
            (false, true) => &REMOTE_KEYS,
            _ => &[],
        };
        unused.iter().fold(patch, |patch, key| patch.removing(key))
    }

    /// Takes how to connect from a pasted command line or snippet, and keeps all else that was typed.
    #[must_use]
    pub fn filled_from(&self, pasted_before: &Self, pasted: &Self) -> Self {
        let mut filled = with_changes(self, pasted_before, pasted, |_| Side::Mine);
        filled.service.transport = pasted.service.transport;
        filled.service.command.clone_from(&pasted.service.command);
        filled.service.args.clone_from(&pasted.service.args);
        filled.service.url.clone_from(&pasted.service.url);
        filled
    }

    fn take_local_fields(&mut self, from: &Self) {
        self.service.command.clone_from(&from.service.command);
        self.service.args.clone_from(&from.service.args);
        self.service.env.clone_from(&from.service.env);
        let (settings, from) = (&mut self.settings.plain, &from.settings.plain);
        settings.cwd.clone_from(&from.cwd);
        settings.sandbox.clone_from(&from.sandbox);
    }

    fn take_remote_fields(&mut self, from: &Self) {
        self.service.url.clone_from(&from.service.url);
        self.service.headers.clone_from(&from.service.headers);
        self.service
            .authorization
            .clone_from(&from.service.authorization);
        self.service.http_timeout_seconds = from.service.http_timeout_seconds;
        self.settings
            .oauth_client_secret
            .clone_from(&from.settings.oauth_client_secret);
        let (settings, from) = (&mut self.settings.plain, &from.settings.plain);
        settings.oauth_client_id.clone_from(&from.oauth_client_id);
        settings
            .oauth_client_metadata_url
            .clone_from(&from.oauth_client_metadata_url);
        settings.oauth_scopes.clone_from(&from.oauth_scopes);
        settings
            .oauth_accepted_urls
            .clone_from(&from.oauth_accepted_urls);
        settings.ca_file.clone_from(&from.ca_file);
    }
}

impl FormValue for ServiceForm {
    /// A field that was hidden all along stays as stored. One that this edit hides is cleared.
    fn as_shown(&self, stored: &Self) -> Self {
        let blank = Self::default();
        let mut shown = self.clone();
        let hidden = if self.is_local() == stored.is_local() {
            stored
        } else {
            &blank
        };
        if self.is_local() {
            shown.take_remote_fields(hidden);
        } else {
            shown.take_local_fields(hidden);
        }

        let Authorization { mode, bearer_token } = &mut shown.service.authorization;
        let stored_access = &stored.service.authorization;
        if *mode == AuthMode::None && !self.is_local() {
            let was_hidden = stored_access.mode == AuthMode::None;
            *bearer_token = if was_hidden {
                stored_access.bearer_token.clone()
            } else {
                String::new()
            };
        }
        // MaiBot refuses bearer mode without a token even for a command, whose form has no field to mend that in.
        if self.is_local() && self.service.enabled && bearer_token.trim().is_empty() {
            *mode = AuthMode::None;
        }

        let (settings, stored) = (&mut shown.settings.plain, &stored.settings.plain);
        if !settings.on_demand && settings.instances == crate::Instances::Shared {
            settings.idle_timeout_seconds = stored.idle_timeout_seconds;
        }
        settings.source.clone_from(&stored.source);
        settings.import_id.clone_from(&stored.import_id);
        shown
    }
}

impl FormValue for ClientForm {
    /// The details of a capability that is off stay as stored, ready for when it is on again.
    fn as_shown(&self, stored: &Self) -> Self {
        let mut shown = self.clone();
        let client = &mut shown.mcp.client;
        if !client.sampling.enable {
            client.sampling = crate::Sampling {
                enable: false,
                ..stored.mcp.client.sampling.clone()
            };
            shown.sampling = stored.sampling.clone();
        }
        if !client.elicitation.enable {
            client.elicitation = crate::Elicitation {
                enable: false,
                ..stored.mcp.client.elicitation.clone()
            };
        }
        // A row that was added and left empty is no root.
        let stored_roots = &stored.mcp.client.roots.items;
        client.roots.items.retain(|root| {
            !root.uri.is_empty() || !root.name.is_empty() || stored_roots.contains(root)
        });
        shown
    }
}

/// One group in its dialog.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GroupForm {
    pub name: String,
    /// A table, so that two admins who each tick a service both get their way.
    pub services: IndexMap<String, ()>,
    pub discovery: Option<bool>,
    #[serde(flatten)]
    pub rules: Rules,
}

impl GroupForm {
    pub fn new(name: &str, group: &Group) -> Self {
        let services = group
            .services
            .iter()
            .map(|service| (service.clone(), ()))
            .collect();
        Self {
            name: name.to_owned(),
            services,
            discovery: group.discovery,
            rules: group.rules.clone(),
        }
    }

    pub fn group(&self) -> Group {
        Group {
            services: self.services.keys().cloned().collect(),
            discovery: self.discovery,
            rules: self.rules.clone(),
        }
    }
}

impl FormValue for GroupForm {}

/// A file in the text editor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextForm {
    /// A list, so that edits of different lines are merged.
    pub lines: Vec<String>,
    /// It is the entire file, and not only `[mcp]`.
    pub whole: bool,
    /// Why the file cannot be understood starts on this line.
    pub error_line: Option<usize>,
}

impl TextForm {
    pub fn split(text: &str) -> Vec<String> {
        text.split('\n').map(str::to_owned).collect()
    }

    pub fn text(&self) -> String {
        self.lines.join("\n")
    }
}

impl FormValue for TextForm {}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::draft::Draft;

    /// A blank form with these keys.
    fn service(keys: Value) -> ServiceForm {
        let mut form = json!(ServiceForm::default());
        form.as_object_mut()
            .unwrap()
            .extend(keys.as_object().unwrap().clone());
        serde_json::from_value(form).unwrap()
    }

    #[track_caller]
    fn check_patch(stored: Value, typed: Value, expected: Value) {
        let stored = service(stored);
        assert_eq!(
            json!(service(typed).as_shown(&stored).patch_from(&stored, &[])),
            expected
        );
    }

    #[test]
    fn what_was_typed_into_a_field_that_is_now_hidden_is_not_sent() {
        let bearer = json!({"mode": "bearer", "bearer_token": ""});
        check_patch(
            json!({}),
            json!({"command": "x", "url": "u", "authorization": bearer}),
            json!({"command": "x"}),
        );
        check_patch(
            json!({"transport": "sse"}),
            json!({"transport": "sse", "command": "x", "env": {"A": "1"}, "authorization": {"mode": "none", "bearer_token": "t"}}),
            json!({}),
        );
        check_patch(
            json!({"settings": {"instances": "shared"}}),
            json!({"settings": {"idle_timeout_seconds": 5, "source": "pasted", "instances": "shared"}}),
            json!({}),
        );
    }

    #[test]
    fn a_change_of_transport_removes_the_other_ones_fields() {
        let local = json!({"command": "x", "env": {"A": "1"}, "settings": {"cwd": "work"}});
        let mut remote = local.clone();
        remote["transport"] = "sse".into();
        let expected = json!({"transport": "sse", "command": null, "args": null, "env": null, "settings": {"cwd": null}});
        check_patch(local, remote, expected);
    }

    #[test]
    fn a_field_that_was_hidden_all_along_stays_unless_it_blocks_the_save() {
        check_patch(
            json!({"url": "kept"}),
            json!({"url": "kept", "name": "b"}),
            json!({"name": "b"}),
        );
        let bearer = json!({"mode": "bearer", "bearer_token": ""});
        check_patch(
            json!({"enabled": false, "authorization": bearer}),
            json!({"authorization": bearer}),
            json!({"enabled": true, "authorization": {"mode": "none"}}),
        );
    }

    #[test]
    fn saving_mends_a_bad_value_but_never_by_emptying_it() {
        let stored = service(json!({"args": ["-y pkg"]}));
        let mended = ["args", "env", "command"].map(String::from);
        assert_eq!(
            json!(stored.patch_from(&stored, &mended)),
            json!({"args": ["-y pkg"]})
        );
    }

    #[test]
    fn a_paste_keeps_what_was_typed_before() {
        let typed = service(json!({"name": "mine", "command": "old", "env": {"A": "1"}}));
        let first =
            service(json!({"name": "one", "command": "npx", "args": ["one"], "env": {"B": "2"}}));
        let second = service(json!({"name": "two", "command": "uvx", "env": {"C": "3"}}));
        let filled = typed
            .filled_from(&ServiceForm::default(), &first)
            .filled_from(&first, &second);
        assert_eq!(
            filled,
            service(json!({"name": "mine", "command": "uvx", "env": {"A": "1", "C": "3"}}))
        );
    }

    #[test]
    fn details_of_a_capability_that_is_off_and_empty_roots_are_not_sent() {
        let mut draft = Draft::new(ClientForm::default());
        draft.typed.sampling.api_key = "typed".into();
        draft.typed.mcp.client.elicitation.allow_form = false;
        draft
            .typed
            .mcp
            .client
            .roots
            .items
            .push(crate::Root::default());
        assert!(!draft.is_changed());
    }

    #[test]
    fn two_admins_each_change_a_group() {
        let group = |services: &[&str]| {
            GroupForm::new(
                "work",
                &Group {
                    services: services.iter().map(|&name| name.into()).collect(),
                    ..Group::default()
                },
            )
        };
        let mut draft = Draft::new(group(&["a", "b"]));
        draft.typed = group(&["a", "b", "mine"]);
        draft.follow(group(&["b", "theirs"]));
        assert_eq!(draft.shown().group().services, ["b", "mine", "theirs"]);
    }
}
