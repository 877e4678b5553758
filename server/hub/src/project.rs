//! A client's project folder, for services that run once for each project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::{Code, Message};
use parking_lot::Mutex;
use url::Url;

/// The folders inside which a project must lie.
pub type ProjectFolders = Arc<Vec<PathBuf>>;

#[derive(Default)]
pub struct Project {
    /// This is the bridge's working folder, as a URI.
    pub(crate) working_folder: Option<String>,
    checked: Mutex<Option<Checked>>,
}

struct Checked {
    folder: Arc<Path>,
    against: ProjectFolders,
}

impl Project {
    pub fn new(working_folder: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            working_folder,
            ..Self::default()
        })
    }

    /// The next call finds the folder again, as it must once the client's roots have changed.
    pub fn forget(&self) {
        *self.checked.lock() = None;
    }

    pub(crate) fn folder(&self) -> Option<Arc<Path>> {
        Some(self.checked.lock().as_ref()?.folder.clone())
    }

    pub(crate) fn is_checked_against(&self, allowed: &ProjectFolders) -> bool {
        let checked = self.checked.lock();
        checked.as_ref().is_some_and(|own| own.against == *allowed)
    }

    /// Takes this as the folder, if it lies inside an allowed one once links are resolved. One
    /// refusal serves for every cause, so that a client cannot learn which folders exist. It blocks.
    pub(crate) fn check(&self, uri: &str, allowed: ProjectFolders) -> Result<(), Message> {
        self.forget();
        if allowed.is_empty() {
            return Err(Code::ProjectFoldersMissing.into());
        }
        let path = Url::parse(uri).ok().and_then(|url| url.to_file_path().ok());
        // On Windows the standard library gives a path that `cmd.exe` cannot work in.
        let folder = path.and_then(|path| dunce::canonicalize(path).ok());
        let is_inside = |folder: &PathBuf| {
            let mut outer = allowed
                .iter()
                .filter_map(|outer| dunce::canonicalize(outer).ok());
            folder.is_dir() && outer.any(|outer| folder.starts_with(outer))
        };
        let Some(folder) = folder.filter(is_inside) else {
            let shown = &uri[..uri.floor_char_boundary(500)];
            return Err(Code::ProjectRefused.with("folder", shown));
        };
        *self.checked.lock() = Some(Checked {
            folder: folder.into(),
            against: allowed,
        });
        Ok(())
    }
}
