//! The entry's file, which is changed only if we wrote it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::words::t;

/// Every entry has this in a comment.
pub const MARK: &str = "Written by mcp-console service install, which replaces any edits.";

pub struct EntryFile<'p> {
    path: &'p Path,
    /// What the file held when it was opened.
    old: Option<String>,
}

impl<'p> EntryFile<'p> {
    pub fn open(path: &'p Path) -> Result<Self> {
        let old = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => {
                Some(read.with_context(|| t!("cannot read {}", "无法读取 {}", path.display()))?)
            }
        };
        ensure!(
            old.as_ref().is_none_or(|text| text.contains(MARK)),
            t!(
                "{} was not written by this command, and is left alone; move it away first",
                "{} 不是由此命令生成的，因此未作改动；请先把它移走",
                path.display()
            )
        );
        Ok(Self { path, old })
    }

    pub fn existed(&self) -> bool {
        self.old.is_some()
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let failed = || t!("cannot write {}", "无法写入 {}", self.path.display());
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder).with_context(failed)?;
        }
        fs::write(self.path, text).with_context(failed)
    }

    pub fn remove(&self) -> Result<()> {
        fs::remove_file(self.path)
            .with_context(|| t!("cannot remove {}", "无法删除 {}", self.path.display()))
    }

    /// Takes back a `write`.
    pub fn restore(&self) -> Result<()> {
        match &self.old {
            Some(text) => self.write(text),
            None => self.remove(),
        }
    }
}
