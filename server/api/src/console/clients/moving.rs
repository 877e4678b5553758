//! Which of a client's own services can run in the console instead. The rest stay in its file.

use std::path::Path;

use clients::Moved;
use hub::launch::{is_inherited, references};
use import::Draft;
use model::api::{Accepted, Skipped, Standing};
use model::{Code, Config, Message, Secret, Service};
use serde_json::Value;

use super::situation::{ENTRY_NAME, Situation};
use crate::console::contact::KEY_PREFIX;
use crate::console::imports::body_of;
use crate::console::known::Known;
use crate::console::services::plan_additions;
use crate::console::template::json;
use crate::console::{Console, Write};
use crate::error::ApiError;

const SCRIPT_ENDINGS: [&str; 10] = [
    "js", "mjs", "cjs", "ts", "py", "jar", "dll", "sh", "rb", "php",
];

#[derive(Default)]
pub struct Moves {
    pub moved: Vec<Moved>,
    /// The forms of those that the console does not have yet.
    pub additions: Vec<Value>,
    pub left: Vec<Skipped>,
}

impl Console {
    pub(super) fn plan_moves(&self, situation: &Situation) -> Moves {
        let mut moves = Moves::default();
        let mut known = Known::of(&situation.now.config);
        let mut earlier = self.records().moved_by_others(situation.file.client);
        earlier.extend(situation.record.iter().flat_map(|own| own.moved.clone()));
        let is_borrowed = |name: &str| {
            let mut borrowed = earlier.iter().filter(|moved| moved.is_borrowed);
            borrowed.any(|moved| moved.name_in_console == name)
        };
        for name in situation.own_services() {
            match self.plan_move(situation, name, &mut known) {
                Ok((name_in_console, addition)) => {
                    moves.moved.push(Moved {
                        name_in_client: name.to_owned(),
                        is_borrowed: addition.is_some() || is_borrowed(&name_in_console),
                        name_in_console,
                    });
                    moves.additions.extend(addition);
                }
                Err(why) => {
                    let source = situation.file.path.display().to_string();
                    moves.left.push(Skipped::new(name, &source, why));
                }
            }
        }
        moves
    }

    /// The service's name in the console, and its form if it is new there. Fails with the reason why it stays.
    fn plan_move(
        &self,
        situation: &Situation,
        name: &str,
        known: &mut Known,
    ) -> Result<(String, Option<Value>), Message> {
        let config = &situation.now.config;
        if situation.file.is_switched_off(name) {
            return Err(Code::StaysSwitchedOff.into());
        }
        let entry = situation.console_entry().unwrap_or(ENTRY_NAME);
        if situation.file.is_switched_off(entry) {
            return Err(Code::ClientEntryOff.with("name", entry));
        }
        if clients::keys_in(situation.file.server(name)).any(|key| key.starts_with(KEY_PREFIX)) {
            return Err(Code::StaysConsole.into());
        }
        let mut draft = situation.file.draft(name)?;
        check_independent(&draft, self.site.is_some())?;
        if !config.mcp.enable {
            return Err(Code::StaysMcpOff.into());
        }
        let mut enabled = config.services.iter().filter(|service| service.enabled);
        if let Some(twin) = enabled.find(|service| runs_alike(config, service, &draft)) {
            return Ok((twin.key().to_owned(), None));
        }
        if let Some(name) = known.namesake(&draft) {
            return Err(Code::StaysDifferent.with("name", name));
        }
        let (standing, name) = known.place(&draft);
        if standing == Standing::Present {
            return Err(Code::StaysDifferent.with("name", name));
        }

        // Unlike other imports it is enabled, since the user runs it already.
        draft.service.enabled = true;
        let choice = Accepted {
            name: name.clone(),
            ..Accepted::default()
        };
        let form = body_of(&draft, choice, &mut Known::default())
            .and_then(|form| self.try_adding(form).map_err(|ApiError(failure)| failure))
            .map_err(|failure| match failure.problems.first() {
                Some(problem) => problem.reason.clone(),
                None => failure.reason,
            })?;
        Ok((name, Some(form)))
    }

    /// Each is tried alone, so that one that the console would refuse does not hold up the others.
    fn try_adding(&self, form: Value) -> Result<Value, ApiError> {
        let trial = Write {
            dry_run: true,
            ..Write::default()
        };
        let forms = std::slice::from_ref(&form);
        self.store
            .save(&trial, |now| plan_additions(now, forms).map_err(ApiError))?;
        Ok(form)
    }
}

/// Whether the two start or reach the same thing, with the same secrets and filters.
pub fn runs_alike(config: &Config, service: &Service<Secret>, draft: &Draft) -> bool {
    let connection = |service: &Service<Secret>| {
        let one = service.revealed();
        let local = (one.command, one.args, one.env);
        json(&(
            one.transport,
            local,
            one.url,
            one.headers,
            one.authorization,
        ))
    };
    let settings = config.settings_of(service);
    connection(service) == connection(&draft.service)
        && settings.cwd == draft.settings.cwd
        && settings.env_file == draft.settings.env_file
        && settings.allow_tools == draft.settings.allow_tools
        && settings.deny_tools == draft.settings.deny_tools
}

/// Refuses a service that needs what only its client can give it. A command has its shell's
/// variables, which tell nothing of the running console's.
fn check_independent(draft: &Draft, is_running_console: bool) -> Result<(), Message> {
    if let Some(placeholder) = draft.placeholders.first() {
        return Err(Code::StaysPlaceholder.with("name", &placeholder.text));
    }
    if has_relative_path(draft) {
        return Err(Code::StaysRelative.into());
    }
    let all = json(&draft.service.revealed()).to_string();
    let is_set =
        |name| (is_running_console || is_inherited(name)) && std::env::var_os(name).is_some();
    let unset =
        references(&all).find(|variable| variable.default.is_none() && !is_set(variable.name));
    match unset {
        Some(variable) if draft.settings.env_file.is_none() => {
            Err(Code::StaysVariable.with("name", variable.name))
        }
        _ => Ok(()),
    }
}

/// A relative path starts at the folder in which the client runs, which is not the console's.
fn has_relative_path(draft: &Draft) -> bool {
    let is_relative = |path: &str| Path::new(path).is_relative() && !path.starts_with(['~', '$']);
    let settings = &draft.settings;
    let mut paths = settings.cwd.iter().chain(&settings.env_file);
    if paths.any(|path| is_relative(path)) {
        return true;
    }
    let service = draft.service.revealed();
    let starts_here = |word: &String| matches!(word.split(['/', '\\']).next(), Some("." | ".."));
    let is_command_relative =
        service.command.contains(['/', '\\']) && is_relative(&service.command);
    let is_script = |word: &String| {
        let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
        SCRIPT_ENDINGS.contains(&ending) && is_relative(word) && !word.contains(['@', ':', '='])
    };
    let names_folder = service
        .args
        .iter()
        .any(|word| word.starts_with("--directory"));
    let has_relative_argument = service
        .args
        .iter()
        .any(|word| starts_here(word) || is_script(word) && !names_folder);
    settings.cwd.is_none() && (is_command_relative || has_relative_argument)
}
