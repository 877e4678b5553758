//! Sign-ins. A cookie is signed, not stored, so only those that were signed out need remembering.
//!
//! A cookie is `ID.SIGNATURE`, and an id is `EXPIRY.RANDOM`. Older ids are just `EXPIRY`.

use std::collections::BTreeSet;
use std::io;

use config::DataFolder;
use hmac::{Hmac, KeyInit, Mac};
use model::{Code, Message, Secret};
use parking_lot::{Mutex, RwLock};
use sha2::Sha256;

use super::compare::equal;

pub const SESSION_SECONDS: u64 = 30 * 24 * 3600;

/// This file has one id on each line. Without its signature an id opens nothing.
const ENDED_FILE: &str = "ended-sign-ins";

pub struct Sessions {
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
            key,
            data,
            ended,
            writing: Mutex::default(),
        })
    }

    /// The value of a new cookie.
    pub fn begin(&self) -> String {
        let expiry = now_seconds() + SESSION_SECONDS;
        let id = format!("{expiry}.{}", hub::random_token());
        format!("{id}.{}", self.signature(&id))
    }

    /// The id of the sign-in that a cookie stands for, if that still holds.
    pub fn verify<'c>(&self, cookie: &'c str) -> Option<&'c str> {
        let (id, signature) = cookie.rsplit_once('.')?;
        let is_ours = equal(signature, &self.signature(id));
        (is_ours && !is_expired(id) && !self.ended.read().contains(id)).then_some(id)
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
        let mac = Hmac::<Sha256>::new_from_slice(self.key.expose().as_bytes())
            .expect("HMAC takes a key of any length");
        let signature = mac.chain_update(format!("session {id}")).finalize();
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
