//! How one client stands: its file, our record of it, and the console's own files.

use std::path::PathBuf;
use std::sync::Arc;

use clients::{ClientFile, Record, Records};
use config::Snapshot;
use import::Client;
use model::api::{ClientChange, Failure};
use model::secret::HIDDEN;
use model::{Code, Message};
use serde_json::Value;

use crate::console::{Console, Write};

/// What the console is called among the client's servers.
pub const ENTRY_NAME: &str = "console";

pub struct Situation {
    pub file: ClientFile,
    pub record: Option<Record>,
    pub now: Arc<Snapshot>,
    /// Where a program on this machine reaches the console.
    pub endpoint: String,
}

impl Console {
    pub(super) fn records(&self) -> Records<'_> {
        Records(&self.store.data)
    }

    pub(super) fn situation(&self, client: &'static Client) -> Result<Situation, Message> {
        let record = self.records().load(client)?;
        Ok(Situation {
            file: ClientFile::read(client, &path_of(client, record.as_ref())?)?,
            record,
            now: self.store.current(),
            endpoint: format!("{}/mcp", self.direct_address()),
        })
    }

    /// The change from the client's file to `edited`. It is refused if the admin saw something else.
    pub(super) fn client_change(
        &self,
        situation: &Situation,
        edited: &ClientFile,
        record: &Record,
        write: &Write,
    ) -> Result<ClientChange, Failure> {
        let Situation { file, now, .. } = situation;
        // Clients save other things in these files all the time, so only the servers count.
        let seen = format!("{}{}", now.revision, file.get(file.place()));
        let revision = self.masker.mask(&seen).replace(HIDDEN, "");
        if write
            .revision
            .as_ref()
            .is_some_and(|sent| *sent != revision)
        {
            return Err(Failure::new(412, Code::Stale));
        }
        if edited.text != file.text {
            clients::check_writable(&file.path).map_err(refused)?;
        }
        let backup = self.records().backup_path(file.client);
        Ok(ClientChange {
            revision,
            path: file.path.display().to_string(),
            client_diff: clients::masked_diff(file, edited, &self.masker),
            backup: record
                .backup
                .is_some()
                .then(|| backup.display().to_string()),
            ..ClientChange::default()
        })
    }
}

impl Situation {
    /// The name of the key that connecting made, unless it has been revoked.
    pub fn own_key_name(&self) -> Option<&str> {
        let record = self.record.as_ref()?;
        self.key_with_hash(&record.key_sha256)
    }

    /// That key itself, if the client's file still holds it.
    pub fn own_key(&self) -> Option<&str> {
        self.own_key_name()?;
        self.recorded_key_in(self.file.server(self.own_entry()?))
    }

    /// The name of the entry that connecting wrote. The user may have renamed it.
    pub fn own_entry(&self) -> Option<&str> {
        let recorded = &self.record.as_ref()?.entry;
        if self.is_console(self.file.server(recorded)) {
            return Some(recorded);
        }
        let mut servers = self.file.servers();
        let (name, _) = servers.find(|(_, entry)| self.recorded_key_in(entry).is_some())?;
        Some(name)
    }

    /// The name of any key of ours that the entry holds.
    pub fn key_name_in(&self, entry: &Value) -> Option<&str> {
        clients::keys_in(entry).find_map(|text| self.key_with_hash(&gateway::hash_key(text)))
    }

    pub fn is_console(&self, entry: &Value) -> bool {
        let led_here = |record: &Record| clients::leads_to(entry, &record.endpoint);
        clients::leads_to(entry, &self.endpoint)
            || self.record.as_ref().is_some_and(led_here)
            || self.key_name_in(entry).is_some()
    }

    /// The name of the console among the client's servers, whoever put it there.
    pub fn console_entry(&self) -> Option<&str> {
        let mut servers = self.file.servers();
        let pasted = servers.find(|(_, entry)| self.is_console(entry));
        self.own_entry().or(pasted.map(|(name, _)| name))
    }

    /// The names of the services that the client connects to by itself.
    pub fn own_services(&self) -> impl Iterator<Item = &str> {
        let servers = self.file.servers();
        let own = servers.filter(|(_, entry)| !self.is_console(entry));
        own.map(|(name, _)| name)
    }

    /// A save that fails if the console's files have changed since they were read here.
    pub fn write(&self, asked: &Write) -> Write {
        Write {
            revision: Some(self.now.revision.clone()),
            ..asked.clone()
        }
    }

    fn recorded_key_in<'e>(&self, entry: &'e Value) -> Option<&'e str> {
        let record = self.record.as_ref()?;
        clients::keys_in(entry).find(|text| gateway::hash_key(text) == record.key_sha256)
    }

    fn key_with_hash(&self, sha256: &str) -> Option<&str> {
        let mut keys = self.now.config.settings.keys.iter();
        let (name, _) = keys.find(|(_, key)| key.sha256 == sha256)?;
        Some(name)
    }
}

pub fn client_with_id(id: &str) -> Result<&'static Client, Failure> {
    Client::with_id(id).ok_or_else(|| Failure::new(404, Code::NoSuchClient.with("name", id)))
}

/// A connected client keeps its file, even if this process has other variables than the one that connected it.
pub fn path_of(client: &Client, record: Option<&Record>) -> Result<PathBuf, Message> {
    let recorded = record.map(|record| record.path.clone());
    let path = recorded.or_else(|| client.path());
    path.ok_or_else(|| Code::ClientHomeUnknown.into())
}

pub fn refused(reason: Message) -> Failure {
    Failure::new(409, reason)
}
