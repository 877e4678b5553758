use config::DataFolder;

/// The data folder, for crates that do not know it. What they keep there can be lost without harm to the files.
pub struct Shelf(pub DataFolder);

impl hub::Shelf for Shelf {
    fn read(&self, name: &str) -> Option<Vec<u8>> {
        self.0
            .read(name)
            .inspect_err(|error| {
                tracing::warn!("cannot read {}: {error}", self.0.path(name).display())
            })
            .ok()?
    }

    fn remove(&self, name: &str) {
        if let Err(error) = self.0.remove(name) {
            tracing::warn!("cannot remove {}: {error}", self.0.path(name).display());
        }
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        if let Err(error) = self.0.write(name, bytes) {
            tracing::warn!("cannot write {}: {error}", self.0.path(name).display());
        }
    }
}
