//! A value that is kept as JSON in the data folder, and read from memory.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use model::{Code, Message};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data_folder::{DataFolder, unwritable};
use crate::part::without_bom;

pub struct Kept<T> {
    data: DataFolder,
    name: &'static str,
    value: RwLock<Arc<T>>,
    /// This is held from reading the file until the value is replaced, so that none goes back in time.
    turn: Mutex<()>,
}

impl<T: Default + Serialize + DeserializeOwned> Kept<T> {
    /// A file that cannot be read counts as empty, and is never written over.
    pub fn open(data: DataFolder, name: &'static str) -> Self {
        let kept = Self {
            data,
            name,
            value: RwLock::default(),
            turn: Mutex::default(),
        };
        match kept.read() {
            Ok(value) => kept.replace(value),
            Err(reason) => tracing::warn!("{reason}"),
        }
        kept
    }

    /// It does not block.
    pub fn get(&self) -> Arc<T> {
        self.value
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Takes in what another console, or a person, has done to the file.
    pub fn refresh(&self) {
        let _turn = self.turn.lock();
        if let Ok(value) = self.read() {
            self.replace(value);
        }
    }

    /// Returns once the change is on disk.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R, Message> {
        let _turn = self.turn.lock();
        let failed = |error| unwritable(&self.data.path(self.name), &error);
        let lock = system::open_private(&self.data.path("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut value = self.read()?;
        let spelled =
            |value: &T| serde_json::to_vec_pretty(value).expect("our own types have string keys");
        let before = spelled(&value);
        let result = change(&mut value);
        let after = spelled(&value);
        if after != before {
            self.data.write(self.name, &after).map_err(failed)?;
        }
        self.replace(value);
        Ok(result)
    }

    /// Unlike `get`, this says if the file cannot be read.
    pub fn read(&self) -> Result<T, Message> {
        let unreadable = || Code::FileUnreadable.with("path", self.data.path(self.name).display());
        match self.data.read(self.name) {
            Ok(Some(bytes)) => serde_json::from_str(without_bom(&String::from_utf8_lossy(&bytes)))
                .map_err(|error| unreadable().with("cause", error)),
            Ok(None) => Ok(T::default()),
            Err(error) => Err(unreadable().with_io_error("cause", &error)),
        }
    }

    fn replace(&self, value: T) {
        *self.value.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(value);
    }
}
