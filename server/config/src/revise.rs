//! The next version of the files by edits, and the checks that every next version must pass: it means just what
//! was asked, and leaves the rest of MaiBot's file alone.

use model::api::Failure;
use model::{Code, File, Problem};
use serde_json::Value;

use crate::by_file::ByFile;
use crate::toml::{apply_to_value, patch, same};
use crate::{Change, Snapshot};

/// Only the files that the change touches need be sound.
pub fn patched(before: &Snapshot, change: &Change) -> Result<Snapshot, Failure> {
    let edits = ByFile::new(|file| &change.edits[file as usize]);
    let touched: Vec<_> = File::BOTH
        .into_iter()
        .filter(|&file| !edits[file].is_empty())
        .collect();
    if let Some(broken) = before.broken().filter(|_| touched.is_empty()) {
        // That nothing differs may hold only for the version that is still in effect.
        return Err(broken.into());
    }
    let mut intended = ByFile::new(|file| before.sources[file].value.clone());
    for &file in &touched {
        before.require_sound(file)?;
        for edit in edits[file] {
            apply_to_value(&mut intended[file], edit).ok_or_else(refused)?;
        }
    }
    let declared = model::read_config(&intended.config, &intended.settings);
    require_valid(model::new_problems(&before.declared(), &declared))?;

    let mut texts = before.texts();
    for &file in &touched {
        texts[file as usize] = Some(patch(before.text(file), edits[file]).map_err(|_| refused())?);
    }
    let after = before.with_texts(texts);
    for &file in &touched {
        require(
            after.sources[file].is_sound() && same(&intended[file], &after.sources[file].value),
        )?;
    }
    require(before.sources.config.outside == after.sources.config.outside)?;
    Ok(after)
}

/// Requires that `after` has this `[mcp]`, and all else of MaiBot's file as `host` has it.
pub fn require_only_mcp_changed(
    host: &Snapshot,
    after: &Snapshot,
    mcp: &Value,
) -> Result<(), Failure> {
    let config = &after.sources.config;
    require(config.is_sound())?;
    require(same(
        &with_plain_newlines(&config.value["mcp"]),
        &with_plain_newlines(mcp),
    ))?;
    require(host.sources.config.outside == config.outside)
}

pub fn require_valid(problems: Vec<Problem>) -> Result<(), Failure> {
    if problems.is_empty() {
        Ok(())
    } else {
        Err(invalid(problems))
    }
}

pub fn require(is_as_intended: bool) -> Result<(), Failure> {
    if is_as_intended {
        Ok(())
    } else {
        Err(refused())
    }
}

pub fn invalid(problems: Vec<Problem>) -> Failure {
    Failure::new(422, Code::Invalid).with(problems)
}

pub fn refused() -> Failure {
    Failure::new(409, Code::EditRefused)
}

/// Text that is moved takes the file's line ends, inside multi-line strings too.
fn with_plain_newlines(value: &Value) -> Value {
    serde_json::from_str(&value.to_string().replace("\\r\\n", "\\n"))
        .unwrap_or_else(|_| value.clone())
}
