//! What the data folder keeps of each connected client, so that connecting can be taken back.

use std::fs;
use std::path::PathBuf;

use config::DataFolder;
use import::{CLIENTS, Client};
use model::{Code, Message};
use serde::{Deserialize, Serialize};

use crate::disk::{Permissions, unreadable, unwritable};

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub path: PathBuf,
    /// The name of the console among the client's servers.
    pub entry: String,
    pub endpoint: String,
    pub key_name: String,
    /// Tells our key from a later one of the same name.
    pub key_sha256: String,
    /// When the key was made, in milliseconds since 1970.
    pub since: u64,
    /// The digest of the file as we left it.
    pub written: String,
    /// What the file's permissions were before it held a key.
    pub permissions: Option<Permissions>,
    pub moved: Vec<Moved>,
    /// The file without our edits, or `None` if there was none. It is stored apart, for people to copy back.
    #[serde(skip)]
    pub backup: Option<String>,
}

/// A service that was taken out of the client's file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Moved {
    pub name_in_client: String,
    pub name_in_console: String,
    /// The console has it only because it was moved there, from this client or another.
    pub is_borrowed: bool,
}

pub struct Records<'d>(pub &'d DataFolder);

impl Records<'_> {
    /// Keeps other requests and commands from changing a client until the file is dropped.
    pub fn lock(&self) -> Result<fs::File, Message> {
        let path = self.0.path("clients.lock");
        let locked = fs::File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.map_err(|error| unwritable(&path, &error))
    }

    pub fn backup_path(&self, client: &Client) -> PathBuf {
        self.0.path(&backup_name(client))
    }

    pub fn load(&self, client: &Client) -> Result<Option<Record>, Message> {
        let name = record_name(client);
        let Some(text) = self.read(&name)? else {
            return Ok(None);
        };
        let record = serde_json::from_str(&text).map_err(|error| {
            Code::FileUnreadable
                .with("path", self.0.path(&name).display())
                .with("cause", error)
        })?;
        let backup = self.read(&backup_name(client))?;
        Ok(Some(Record { backup, ..record }))
    }

    /// The services that were moved in from every other client.
    pub fn moved_by_others(&self, client: &Client) -> Vec<Moved> {
        let others = CLIENTS.iter().filter(|other| other.id != client.id);
        let records = others.filter_map(|other| self.load(other).ok().flatten());
        records.flat_map(|record| record.moved).collect()
    }

    pub fn store(&self, client: &Client, record: &Record) -> Result<(), Message> {
        let text = serde_json::to_string_pretty(record)
            .map_err(|error| Code::Internal.with("cause", error))?;
        self.write(&backup_name(client), record.backup.as_deref())?;
        self.write(&record_name(client), Some(&text))
    }

    /// The backup stays, in case it is still wanted.
    pub fn forget(&self, client: &Client) -> Result<(), Message> {
        self.write(&record_name(client), None)
    }

    fn read(&self, name: &str) -> Result<Option<String>, Message> {
        let bytes = self.0.read(name);
        let bytes = bytes.map_err(|error| unreadable(&self.0.path(name), &error))?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn write(&self, name: &str, text: Option<&str>) -> Result<(), Message> {
        let written = match text {
            Some(text) => self.0.write(name, text.as_bytes()),
            None => self.0.remove(name),
        };
        written.map_err(|error| unwritable(&self.0.path(name), &error))
    }
}

fn record_name(client: &Client) -> String {
    format!("clients/{}.json", client.id)
}

fn backup_name(client: &Client) -> String {
    format!("clients/{}.backup", client.id)
}
