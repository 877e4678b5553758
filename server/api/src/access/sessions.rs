//! Sign-ins. A cookie is `ID.SIGNATURE`, and an id is `EXPIRY.RANDOM`. Older ids are just `EXPIRY`.
//!
//! One that was made with the admin token holds until it is ended, so that it works on any replica
//! and on a full disk. A person's id ends in `.p`, and holds only while it is listed.

use std::collections::BTreeSet;
use std::io;

use config::{DataFolder, Kept};
use hmac::{Hmac, KeyInit, Mac};
use model::{Code, Message, Secret};
use parking_lot::{Mutex, RwLock};
use sha2::Sha256;

use super::compare::equal;
use super::team::{Listed, Team, Who};

pub const SESSION_SECONDS: u64 = 30 * 24 * 3600;

/// This file has one id on each line. Without its signature an id opens nothing.
const ENDED_FILE: &str = "ended-sign-ins";

const PERSONAL: &str = ".p";
const MOST_OF_PERSON: usize = 100;

/// Where a sign-in comes from.
pub struct Device {
    pub address: String,
    pub browser: String,
}

pub struct Sessions {
    pub team: Kept<Team>,
    key: Secret,
    data: DataFolder,
    ended: RwLock<BTreeSet<String>>,
    /// This lock is held while the file is rewritten. Requests only read `ended`, and so never wait for the disk.
    writing: Mutex<()>,
}

impl Sessions {
    pub fn open(key: Secret, data: DataFolder) -> io::Result<Self> {
        let named =
            |error: io::Error| io::Error::other(file_fault(Code::FileUnreadable, &data, &error));
        let ended = RwLock::new(read_ended(&data).map_err(named)?);
        Ok(Self {
            team: Kept::open(data.clone(), "team.json"),
            key,
            data,
            ended,
            writing: Mutex::default(),
        })
    }

    /// Returns the value of a new cookie. It blocks.
    pub fn begin(&self, who: &Who, device: Device) -> Result<String, Message> {
        let expiry = now_seconds() + SESSION_SECONDS;
        let mark = if *who == Who::AdminToken {
            ""
        } else {
            PERSONAL
        };
        let id = format!("{expiry}.{}{mark}", hub::random_token());
        let signature = self.signature(&id);
        let listed = Listed {
            who: who.clone(),
            at: model::now_ms(),
            address: device.address,
            browser: device.browser,
            seal: signature[..8].to_owned(),
        };
        let stored = self.team.update(|team| {
            team.sign_ins.retain(|id, _| !is_expired(id));
            let own = team.sign_ins.iter().filter(|(_, other)| other.who == *who);
            if let Some((oldest, _)) = own.rev().nth(MOST_OF_PERSON - 1) {
                team.sign_ins.shift_remove(&oldest.clone());
            }
            team.sign_ins.insert(id.clone(), listed);
        });
        match stored {
            Err(reason) if *who != Who::AdminToken => Err(reason),
            _ => Ok(format!("{id}.{signature}")),
        }
    }

    /// Returns the id of the sign-in that a cookie stands for and whose it is, if that still holds.
    pub fn verify(&self, cookie: &str) -> Option<(String, Who)> {
        let (id, signature) = cookie.rsplit_once('.')?;
        if !equal(signature, &self.signature(id)) || self.is_over(id) {
            return None;
        }
        let who = if id.ends_with(PERSONAL) {
            self.team.get().sign_ins.get(id)?.who.clone()
        } else {
            Who::AdminToken
        };
        Some((id.to_owned(), who))
    }

    pub fn holds(&self, id: &str, listed: &Listed) -> bool {
        self.signature(id).starts_with(&listed.seal) && !self.is_over(id)
    }

    /// Takes in what another console that shares the folder has done. It blocks.
    pub fn refresh(&self) {
        self.team.refresh();
        if let Ok(ended) = read_ended(&self.data) {
            self.ended.write().extend(ended);
        }
    }

    fn is_over(&self, id: &str) -> bool {
        is_expired(id) || self.ended.read().contains(id)
    }

    /// Blocks on the disk. If that fails the sign-ins go on, so that the admin can try again.
    pub fn end(&self, ids: Vec<String>) -> Result<(), Message> {
        let _writing = self.writing.lock();
        let failed = |error| file_fault(Code::FileUnwritable, &self.data, &error);
        // Another console may share the folder, and its sign-outs must stay.
        let mut ended = read_ended(&self.data).map_err(failed)?;
        ended.extend(self.ended.read().iter().cloned());
        ended.extend(ids);
        ended.retain(|id| !is_expired(id));
        let text: String = ended.iter().flat_map(|id| [id, "\n"]).collect();
        self.data
            .write(ENDED_FILE, text.as_bytes())
            .map_err(failed)?;
        *self.ended.write() = ended;
        Ok(())
    }

    fn signature(&self, id: &str) -> String {
        self.sign(&format!("session {id}"))
    }

    pub fn sign(&self, text: &str) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.key.expose().as_bytes())
            .expect("HMAC takes a key of any length");
        let signature = mac.chain_update(text).finalize();
        hex::encode(signature.into_bytes())
    }
}

fn read_ended(data: &DataFolder) -> io::Result<BTreeSet<String>> {
    let bytes = data.read(ENDED_FILE)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes)
        .lines()
        .map(str::to_owned)
        .collect())
}

fn file_fault(code: Code, data: &DataFolder, error: &io::Error) -> Message {
    code.with("path", data.path(ENDED_FILE).display())
        .with_io_error("cause", error)
}

fn is_expired(id: &str) -> bool {
    let expiry = id
        .split('.')
        .next()
        .and_then(|seconds| seconds.parse::<u64>().ok());
    expiry.is_none_or(|expiry| expiry <= now_seconds())
}

fn now_seconds() -> u64 {
    model::now_ms() / 1000
}
