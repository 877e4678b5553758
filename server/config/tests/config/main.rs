mod edits;
mod mending;
mod random_edits;
mod random_typos;
mod reading;
mod rivals;
mod saving;

use std::fs;
use std::sync::Arc;

use mcp_console_config::{
    Broken, Change, DataFolder, Error, Outcome, Path, Paths, Snapshot, Store,
};
use model::File;

use serde_json::Value;
use tempfile::TempDir;

struct Folder {
    dir: TempDir,
    store: Store,
}

impl Folder {
    fn with(config: impl AsRef<[u8]>) -> Self {
        let dir = TempDir::new().unwrap();
        fs::write(dir.path().join("bot_config.toml"), config).unwrap();
        Self {
            store: open(&dir),
            dir,
        }
    }

    fn load(&self) -> Result<Arc<Snapshot>, Broken> {
        let now = self.store.current();
        now.broken().map_or(Ok(now), Err)
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.store.paths.config).unwrap()
    }

    fn patch_service(&self, index: usize, patch: &Value) -> Result<Outcome, Error> {
        self.store
            .save(&mcp_console_config::Write::default(), |now| {
                let mut change = Change::default();
                let path = servers().index(index);
                let defaults = serde_json::to_value(model::Service::<String>::default()).unwrap();
                change.merge(
                    File::Config,
                    &path,
                    now.raw(File::Config, &path),
                    patch,
                    &defaults,
                );
                Ok(change)
            })
    }
}

fn open(dir: &TempDir) -> Store {
    let paths = Paths {
        config: dir.path().join("bot_config.toml"),
        settings: dir.path().join("mcp-console.toml"),
    };
    Store::new(
        paths,
        DataFolder::open(&dir.path().join(".mcp-console")).unwrap(),
    )
}

fn servers() -> Path {
    Path::of(&["mcp", "servers"])
}
