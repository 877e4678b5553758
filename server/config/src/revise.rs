//! The three ways to the next version of the files: edits, typed text, or an earlier version. Each result is
//! checked to mean just what was asked, and to leave the rest of MaiBot's file alone.

use model::api::Failure;
use model::{Code, File, Problem};
use serde_json::Value;

use crate::part::{own_ranges, replaced, transplant};
use crate::snapshot::Texts;
use crate::toml::{Layout, apply_to_value, line_of_newer_syntax, parse_value, patch, same};
use crate::{Change, Snapshot};

pub fn patched(before: &Snapshot, change: &Change) -> Result<Snapshot, Failure> {
    let mut intended = before.values.clone();
    for (value, edits) in intended.iter_mut().zip(&change.edits) {
        edits.iter().try_for_each(|edit| apply_to_value(value, edit)).ok_or_else(refused)?;
    }
    require_valid(model::new_problems(&before.config, &model::read_config(&intended[0], &intended[1])))?;

    let mut texts = before.texts.clone();
    for file in File::BOTH.into_iter().filter(|&file| !change.edits[file as usize].is_empty()) {
        texts[file as usize] = Some(patch(before.text(file), &change.edits[file as usize]).map_err(|_| refused())?);
    }
    let after = Snapshot::parse(texts).map_err(|_| refused())?;
    let as_intended = intended.iter().zip(&after.values).all(|(intended, actual)| same(intended, actual));
    checked(before, after, as_intended)
}

/// With `typed` in place of our part of one file.
pub fn retyped(before: &Snapshot, file: File, typed: &str) -> Result<Snapshot, Failure> {
    let refuse = |reason: model::Message| invalid(vec![Problem::new(file, "", reason)]);
    let value = parse_value(typed)
        .map_err(|error| refuse(Code::TypedSyntax.with("line", error.line).with("cause", error.cause)))?;
    if file == File::Config {
        if let Some((other, _)) = value.as_object().into_iter().flatten().find(|(key, _)| *key != "mcp") {
            return Err(refuse(Code::OnlyMcp.with("name", other)));
        }
        if let Some(line) = line_of_newer_syntax(typed).filter(|_| line_of_newer_syntax(before.text(file)).is_none()) {
            return Err(refuse(Code::SyntaxTooNew.with("line", line)));
        }
    }
    let (old, mut texts) = (before.text(file), before.texts.clone());
    texts[file as usize] = Some(replaced(old, &own_ranges(file, old), &[typed]));
    let after = parsed(texts)?;
    require_valid(model::new_problems(&before.config, &after.config))?;
    let as_intended =
        file == File::Settings || same(&on_one_line(&after.values[0]["mcp"]), &on_one_line(&value["mcp"]));
    checked(before, after, as_intended)
}

/// With `[mcp]` and the settings of `version`. Keys stay as they are, so that a revoked one stays revoked.
/// Only an undo, which returns to how things just were, may bring a problem back.
pub fn restored(before: &Snapshot, version: &Snapshot, is_undo: bool) -> Result<Snapshot, Failure> {
    if !version.is_readable() {
        return Err(Failure::new(409, Code::VersionNotRestorable));
    }
    // A file that is gone has no rest to keep, and comes back whole.
    let whole = version.text(File::Config);
    let config = before.texts[0].as_ref().map_or_else(|| whole.to_owned(), |now| transplant(now, whole, "mcp"));
    let settings = transplant(version.text(File::Settings), before.text(File::Settings), "keys");
    let mut texts = before.texts.clone();
    for (file, text) in File::BOTH.into_iter().zip([config, settings]).filter(|(file, text)| before.text(*file) != text)
    {
        texts[file as usize] = Some(text);
    }
    let after = parsed(texts)?;
    if !is_undo {
        require_valid(model::new_problems(&before.config, &after.config))?;
    }
    let keys = parse_value(before.text(File::Settings)).map(|settings| settings["keys"].clone());
    let as_intended = same(&on_one_line(&after.values[0]["mcp"]), &on_one_line(&version.values[0]["mcp"]))
        && keys.ok().is_none_or(|keys| same(&keys, &after.values[1]["keys"]));
    checked(before, after, as_intended)
}

/// Text that is moved takes the file's line ends, inside multi-line strings too.
fn on_one_line(value: &Value) -> Value {
    serde_json::from_str(&value.to_string().replace("\\r\\n", "\\n")).unwrap_or_else(|_| value.clone())
}

fn parsed(texts: Texts) -> Result<Snapshot, Failure> {
    Snapshot::parse(texts).map_err(|broken| invalid(broken.problems))
}

fn checked(before: &Snapshot, after: Snapshot, as_intended: bool) -> Result<Snapshot, Failure> {
    let outside_before = || {
        // A file that does not parse has no statements to compare, and one that is gone comes back whole.
        let layout = Layout::parse(before.texts[0].as_ref()?).ok()?;
        Some(layout.statements_outside(layout.root.get("mcp")).map(str::to_owned).collect::<Vec<_>>())
    };
    let same_outside = before.is_readable() && before.outside == after.outside
        || outside_before().is_none_or(|old| old == after.outside);
    if as_intended && same_outside { Ok(after) } else { Err(refused()) }
}

fn require_valid(problems: Vec<Problem>) -> Result<(), Failure> {
    if problems.is_empty() { Ok(()) } else { Err(invalid(problems)) }
}

fn invalid(problems: Vec<Problem>) -> Failure {
    Failure::new(422, Code::Invalid).with(problems)
}

fn refused() -> Failure {
    Failure::new(409, Code::EditRefused)
}
