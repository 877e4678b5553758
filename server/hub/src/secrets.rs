//! The values behind `${secret:NAME}`. Each is a file of its own, so that writers need no lock.

use std::collections::{BTreeMap, BTreeSet};

use model::Secret;

use crate::storage::Storage;

pub const SECRETS: &str = "secrets";
const FOR_ALL: &str = "all";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretId {
    /// In capitals, since not every disk tells cases apart.
    pub name: String,
    /// The number of the key whose own value it is. A later key of the same name has another.
    pub key: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Secrets(BTreeMap<SecretId, Secret>);

impl SecretId {
    /// Returns `None` unless the name is a legal one.
    pub fn new(name: &str, key: Option<u64>) -> Option<Self> {
        let is_legal = (1..=64).contains(&name.len())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_legal.then(|| Self {
            name: name.to_ascii_uppercase(),
            key,
        })
    }

    pub fn file(&self) -> String {
        let owner = self.key.map_or(FOR_ALL.into(), |key| format!("{key:016x}"));
        format!("{SECRETS}/{owner}-{}", self.name)
    }

    /// It blocks.
    pub fn all(storage: &dyn Storage) -> BTreeSet<Self> {
        storage
            .list(SECRETS)
            .iter()
            .filter_map(|file| Self::of_file(file))
            .collect()
    }

    fn of_file(file: &str) -> Option<Self> {
        match file.rsplit('/').next()?.split_once('-')? {
            (FOR_ALL, name) => Self::new(name, None),
            (key, name) => Self::new(name, Some(u64::from_str_radix(key, 16).ok()?)),
        }
    }
}

impl Secrets {
    /// It blocks.
    pub fn read(storage: &dyn Storage) -> Self {
        let with_value = |id: SecretId| {
            let value = String::from_utf8(storage.read(&id.file())?).ok()?;
            Some((id, value.into()))
        };
        Self(
            SecretId::all(storage)
                .into_iter()
                .filter_map(with_value)
                .collect(),
        )
    }

    /// Returns every key's values of these secrets.
    pub fn named(&self, names: &[&str]) -> Self {
        let is_named = |id: &SecretId| names.iter().any(|name| name.eq_ignore_ascii_case(&id.name));
        let named = self.0.iter().filter(|(id, _)| is_named(id));
        Self(
            named
                .map(|(id, value)| (id.clone(), value.clone()))
                .collect(),
        )
    }

    /// Returns the key's own value, or else the one for all.
    pub fn get(&self, name: &str, key: Option<u64>) -> Option<&Secret> {
        let of = |key| self.0.get(&SecretId::new(name, key)?);
        of(key).or_else(|| of(None))
    }

    /// Returns the numbers of the keys that have a value of their own.
    pub fn keys(&self) -> BTreeSet<u64> {
        self.0.keys().filter_map(|id| id.key).collect()
    }
}
