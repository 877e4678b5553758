//! The data folder, for the hub, which does not know it. What the hub keeps there can be lost
//! without harm to the configuration, so a failure is only logged.

use std::io;

use config::DataFolder;

pub struct DataStorage(pub DataFolder);

impl hub::Storage for DataStorage {
    fn read(&self, name: &str) -> Option<Vec<u8>> {
        self.logged("read", name, self.0.read(name))?
    }

    fn write(&self, name: &str, bytes: &[u8]) -> bool {
        self.logged("write", name, self.0.write(name, bytes))
            .is_some()
    }

    fn remove(&self, name: &str) {
        self.logged("remove", name, self.0.remove(name));
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let Ok(entries) = std::fs::read_dir(self.0.path(folder)) else {
            return Vec::new();
        };
        let names = entries.flatten().map(|entry| entry.file_name());
        names
            .map(|name| format!("{folder}/{}", name.display()))
            .collect()
    }
}

impl DataStorage {
    fn logged<T>(&self, verb: &str, name: &str, result: io::Result<T>) -> Option<T> {
        if let Err(error) = &result {
            tracing::warn!("cannot {verb} {}: {error}", self.0.path(name).display());
        }
        result.ok()
    }
}
