//! The next version of the files by edits, and the checks that every next version must pass: it means just what
//! was asked, and leaves the rest of MaiBot's file alone.

use model::{File, Problem};
use serde_json::Value;

use crate::by_file::ByFile;
use crate::error::{Error, Refusal};
use crate::snapshot::read;
use crate::source::Source;
use crate::toml::{Edit, Path, apply_to_value, parse_value, patch, same};
use crate::{Change, Snapshot};

/// Makes a change in the texts. Only the files that it touches need be sound.
pub fn patched(before: &Snapshot, change: &Change) -> Result<Snapshot, Error> {
    let edits = &change.edits;
    let mut touched = File::ALL.to_vec();
    touched.retain(|&file| !edits[file].is_empty());
    if touched.is_empty()
        && let Some(broken) = before.broken()
    {
        // That nothing differs may hold only for the version that is still in effect.
        return Err(broken.into());
    }
    let mut intended = ByFile::new(|file| before.sources[file].value.clone());
    for &file in &touched {
        before.require_sound(file)?;
        apply_all(file, &mut intended[file], &edits[file])?;
    }
    let declared = read(&ByFile::new(|file| &intended[file]), before.is_routed());
    require_valid(model::new_problems(&before.declared(), &declared))?;

    let mut texts = before.texts();
    for &file in &touched {
        texts[file] = Some(patched_text(file, before.text(file), &edits[file])?);
    }
    let after = before.with_texts(texts);
    for &file in &touched {
        let result = &after.sources[file];
        require_meaning(file, result, |value| same(&intended[file], value))?;
    }
    require_other_sections_kept(before, &after)?;
    Ok(after)
}

/// The files without this key. The settings need only parse.
pub fn revoked(before: &Snapshot, key: &str) -> Result<Snapshot, Error> {
    let file = File::Settings;
    let mut change = Change::default();
    change.push(file, Edit::Remove(Path::of(&["keys", key])));
    let parsed = parse_value(before.text(file));
    let (false, Ok(mut intended)) = (before.sources[file].is_sound(), parsed) else {
        return patched(before, &change);
    };
    apply_all(file, &mut intended, &change.edits[file])?;
    let text = patched_text(file, before.text(file), &change.edits[file])?;
    if !parse_value(&text).is_ok_and(|actual| same(&intended, &actual)) {
        return Err(Error::EditRefused(file, Refusal::ResultDiffers));
    }
    Ok(before.with_text(file, text))
}

/// Makes the edits in a file's parsed value, which then says what the edited text must mean.
pub fn apply_all(file: File, value: &mut Value, edits: &[Edit]) -> Result<(), Error> {
    for edit in edits {
        if apply_to_value(value, edit).is_none() {
            return Err(Error::EditRefused(file, Refusal::does_not_fit(edit)));
        }
    }
    Ok(())
}

pub fn patched_text(file: File, text: &str, edits: &[Edit]) -> Result<String, Error> {
    // The editor's own refusal has no details to keep.
    patch(text, edits).or(Err(Error::EditRefused(file, Refusal::CannotSplice)))
}

/// Requires that `after` has this `[mcp]`, and all else of MaiBot's file as `host` has it.
pub fn require_only_mcp_changed(
    host: &Snapshot,
    after: &Snapshot,
    mcp: &Value,
) -> Result<(), Error> {
    let intended = with_plain_newlines(mcp);
    let has_that_mcp = |value: &Value| same(&with_plain_newlines(&value["mcp"]), &intended);
    require_meaning(File::Config, &after.sources.config, has_that_mcp)?;
    require_other_sections_kept(host, after)
}

/// Requires that an edited file can be understood, and says what was intended.
pub fn require_meaning(
    file: File,
    result: &Source,
    is_as_intended: impl FnOnce(&Value) -> bool,
) -> Result<(), Error> {
    if !result.is_sound() {
        return Err(Error::EditRefused(file, Refusal::ResultBroken));
    }
    if !is_as_intended(&result.value) {
        return Err(Error::EditRefused(file, Refusal::ResultDiffers));
    }
    Ok(())
}

pub fn require_valid(problems: Vec<Problem>) -> Result<(), Error> {
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::Invalid(problems))
    }
}

fn require_other_sections_kept(before: &Snapshot, after: &Snapshot) -> Result<(), Error> {
    if before.sources.config.outside != after.sources.config.outside {
        return Err(Error::EditRefused(
            File::Config,
            Refusal::ChangesOtherSections,
        ));
    }
    Ok(())
}

/// Text that is moved takes the file's line ends, inside multi-line strings too.
pub fn with_plain_newlines(value: &Value) -> Value {
    match value {
        Value::String(text) => text.replace("\r\n", "\n").into(),
        Value::Array(items) => items.iter().map(with_plain_newlines).collect(),
        Value::Object(table) => table
            .iter()
            .map(|(key, member)| (key.as_str(), with_plain_newlines(member)))
            .collect(),
        _ => value.clone(),
    }
}
