//! Connects a client: a key of its own, and one entry in its file.

use std::sync::Arc;

use clients::{ClientFile, Record};
use config::{Change, Edit, Outcome, Path, Snapshot, Texts};
use import::{Client, Contact};
use model::api::{ClientChange, ConnectRequest, Failure};
use model::{Code, File, Message};
use serde_json::Value;

use super::moving::Moves;
use super::situation::{ENTRY_NAME, Situation, client_with_id, refused};
use crate::console::contact::{free_name, new_key};
use crate::console::services::plan_additions;
use crate::console::{Console, Write};
use crate::error::{ApiError, internal};

struct Plan {
    situation: Situation,
    edited: ClientFile,
    record: Record,
    /// What changes in the console's own files.
    change: Change,
    write: Write,
    _lock: std::fs::File,
}

impl Console {
    /// Connecting again mends the entry, and otherwise changes nothing.
    pub async fn connect_client(
        self: &Arc<Self>,
        id: &str,
        request: ConnectRequest,
        write: Write,
    ) -> Result<ClientChange, Failure> {
        let client = client_with_id(id)?;
        let (plan, shown) = self
            .blocking(move |console| console.plan_connecting(client, &request, &write))
            .await??;
        let saved = self.write(|console| plan.carry_out(console)).await?;
        Ok(ClientChange {
            diff: saved.diff,
            ..shown
        })
    }

    fn plan_connecting(
        &self,
        client: &'static Client,
        request: &ConnectRequest,
        write: &Write,
    ) -> Result<(Plan, ClientChange), Failure> {
        let lock = self.records().lock().map_err(refused)?;
        let situation = self.situation(client).map_err(refused)?;
        let moves = if request.move_services {
            self.plan_moves(&situation)
        } else {
            Moves::default()
        };
        let key = match situation.own_key() {
            Some(key) => key.to_owned(),
            None => new_key(),
        };
        let mut record = new_record(&situation, &key, &moves).map_err(refused)?;
        let contact = Contact {
            url: &situation.endpoint,
            key: &key,
            program: &own_program()?,
        };
        let edited = edit(&situation, &record.entry, &contact, &moves).map_err(refused)?;
        record.written = edited.digest();

        let mut change = plan_additions(&situation.now, &moves.additions)?;
        if situation.own_key().is_none() {
            let path = Path::of(&["keys", &record.key_name, "sha256"]);
            let hash = record.key_sha256.as_str().into();
            change.push(File::Settings, Edit::Set(path, hash));
        }
        let moved = moves.moved.iter().map(|moved| moved.name_in_client.clone());
        let shown = ClientChange {
            moved: moved.collect(),
            warnings: warnings(&situation, &edited, &record.entry, &moves),
            left: moves.left,
            ..self.client_change(&situation, &edited, &record, write)?
        };
        let plan = Plan {
            write: situation.write(write),
            situation,
            edited,
            record,
            change,
            _lock: lock,
        };
        Ok((plan, shown))
    }
}

impl Plan {
    /// The record comes first and the client's file last. So after a crash at any step, the client still has its
    /// services, and disconnecting finds the key.
    fn carry_out(self, console: &Console) -> Result<Outcome, ApiError> {
        let file = &self.situation.file;
        let save = || console.store.save(&self.write, |_| Ok(self.change));
        if self.write.dry_run || self.edited.text == file.text {
            return save();
        }
        let records = console.records();
        records.store(file.client, &self.record).map_err(refused)?;
        let restore_record = || match &self.situation.record {
            Some(earlier) => records.store(file.client, earlier).map_err(refused),
            None => records.forget(file.client).map_err(refused),
        };
        let outcome = match save() {
            Ok(outcome) => outcome,
            Err(error) => {
                restore_record()?;
                return Err(error);
            }
        };
        let new = self.edited.text.as_deref();
        if let Err(reason) = clients::replace(&file.path, file.text.as_deref(), new, None) {
            take_back(console, &outcome, &self.write)?;
            restore_record()?;
            return Err(refused(reason).into());
        }
        Ok(outcome)
    }
}

/// Puts the console's own files back as they were before a save.
fn take_back(console: &Console, saved: &Outcome, write: &Write) -> Result<Outcome, ApiError> {
    let write = Write {
        revision: Some(saved.after.revision.clone()),
        ..write.clone()
    };
    let texts =
        Texts::new(|file| Some(saved.before.text(file).to_owned()).filter(|text| !text.is_empty()));
    console.store.replace(&write, |_| Ok(Snapshot::of(texts)))
}

/// The record of the connection, but for the digest of the edited file.
fn new_record(situation: &Situation, key: &str, moves: &Moves) -> Result<Record, Message> {
    let file = &situation.file;
    let keys = &situation.now.config.settings.keys;
    let entry = match situation.console_entry() {
        Some(name) => name.to_owned(),
        None => free_name(ENTRY_NAME, |name| !file.server(name).is_null()),
    };
    let key_name = match situation.own_key_name() {
        Some(name) => name.to_owned(),
        None => free_name(file.client.id, |name| keys.contains_key(name)),
    };
    let mut record = Record {
        path: file.path.clone(),
        entry,
        endpoint: situation.endpoint.clone(),
        key_name,
        key_sha256: gateway::hash_key(key),
        since: model::now_ms(),
        written: String::new(),
        permissions: clients::permissions_of(&file.path),
        moved: moves.moved.clone(),
        backup: file.text.clone(),
    };
    // One disconnect takes back every connect.
    if let Some(earlier) = &situation.record {
        record.backup = clients::undone(file, earlier, situation.own_entry())?.text;
        record.permissions = earlier.permissions;
        let moves_again = |name: &str| moves.moved.iter().any(|new| new.name_in_client == name);
        let mut moved_before = earlier.moved.clone();
        moved_before.retain(|moved| !moves_again(&moved.name_in_client));
        record.moved.extend(moved_before);
        if earlier.key_sha256 == record.key_sha256 {
            record.since = earlier.since;
        }
    }
    Ok(record)
}

fn edit(
    situation: &Situation,
    name: &str,
    contact: &Contact<'_>,
    moves: &Moves,
) -> Result<ClientFile, Message> {
    let file = &situation.file;
    let mut entry = file.client.entry(contact);
    let present = file.server(name);
    // An entry that was rewritten for another transport would not mix with ours.
    let has_our_transport = present["command"].is_null() == entry["command"].is_null();
    if situation.record.is_some() && has_our_transport {
        keep_additions(&mut entry, present);
    }
    let mut edited = file.with_server(name, &entry)?;
    for moved in &moves.moved {
        edited = edited.without(file.place(), &moved.name_in_client)?;
    }
    Ok(edited)
}

/// Keeps what the user has added to our entry, such as a timeout or a header.
fn keep_additions(ours: &mut Value, theirs: &Value) {
    let (Some(ours), Some(theirs)) = (ours.as_object_mut(), theirs.as_object()) else {
        return;
    };
    for (key, value) in theirs {
        let kept = ours.entry(key).or_insert_with(|| value.clone());
        keep_additions(kept, value);
    }
}

fn warnings(
    situation: &Situation,
    edited: &ClientFile,
    entry: &str,
    moves: &Moves,
) -> Vec<Message> {
    let mut warnings = Vec::new();
    if edited.is_switched_off(entry) {
        warnings.push(Code::ClientEntryOff.with("name", entry));
    }
    if situation.now.config.shared_with_maibot && !moves.additions.is_empty() {
        warnings.push(Code::MovedReachMaibot.into());
    }
    warnings
}

fn own_program() -> Result<String, Failure> {
    let path = std::env::current_exe().map_err(internal)?;
    // Linux adds this once an upgrade has replaced the running binary.
    let path = path.display().to_string();
    Ok(path.trim_end_matches(" (deleted)").to_owned())
}
