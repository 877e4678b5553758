//! The next version of the files from typed text.

use std::collections::HashSet;

use model::api::FileText;
use model::{Code, File, Message, Problem};

use crate::line_hider::header_of;
use crate::locate::line_of;
use crate::part::{own_ranges, replaced, rewritten};
use crate::revise::{require_only_mcp_changed, require_valid};
use crate::source::{Source, has_other_sections, is_blank};
use crate::toml::{BOM, Layout, line_number, line_of_newer_syntax, parse_value};
use crate::{Error, History, Masker, Snapshot};

/// The files with `typed` in place of what [`Masker::text`] gives.
/// Each problem's line is counted in the typed text.
pub fn retyped(
    before: &Snapshot,
    history: &History<'_>,
    masker: &Masker,
    file: File,
    typed: &FileText,
) -> Result<Snapshot, Error> {
    if before.sources[file].is_sound() && typed.text == masker.text(file, before)?.text {
        return Ok(before.clone());
    }
    if file == File::Services {
        require_routed(before, &typed.text)?;
    }
    let baseline = history.last_understood(before);
    let unmasked = masker.unmask_text(file, before, typed.text.trim_start_matches(BOM));
    if file == File::Config {
        let text = unmasked.as_ref().unwrap_or(&typed.text);
        require_rest_kept(before, &baseline, text, typed.whole)?;
    }
    let text = unmasked.map_err(|line| invalid_line(file, line, Code::MaskUnknown.into()))?;
    let layout = Layout::parse(&text).map_err(|error| {
        let reason = Code::TypedSyntax
            .with("line", error.line)
            .with("cause", error.cause);
        invalid_line(file, error.line, reason)
    })?;
    // The services may go back to MaiBot's file.
    if file != File::Settings {
        require_known_syntax(file, before.text(file), &text)?;
    }
    let alone = Source::default().followed_by(file, Some(text.clone()));
    require_valid(alone.faults)?;

    let after = if before.is_edited_whole(file) {
        before.with_text(file, rewritten(before.text(file), &text))
    } else {
        with_section(before, &layout)?
    };
    require_valid(after.sources[file].faults.clone())?;
    require_valid(new_problems(before, &baseline, &after, file, &layout))?;
    Ok(after)
}

/// Routing begins and ends in one step with MaiBot's file, never by an edit of this one alone.
fn require_routed(before: &Snapshot, typed: &str) -> Result<(), Error> {
    if !before.is_routed() {
        return Err(invalid_line(File::Services, 1, Code::NotRouted.into()));
    }
    if is_blank(typed) {
        return Err(invalid_line(
            File::Services,
            1,
            Code::ServicesFileEmpty.into(),
        ));
    }
    Ok(())
}

fn with_section(before: &Snapshot, typed: &Layout<'_>) -> Result<Snapshot, Error> {
    if let Some(other) = typed.root.children.iter().find(|table| table.key != "mcp") {
        let line = line_number(typed.text, other.start());
        let reason = Code::OnlyMcp.with("name", &other.key);
        return Err(invalid_line(File::Config, line, reason));
    }
    let old = before.text(File::Config);
    let text = replaced(old, &own_ranges(File::Config, old), &[typed.text]);
    let after = before.with_text(File::Config, text);
    require_only_mcp_changed(before, &after, &typed.root.value()["mcp"])?;
    Ok(after)
}

/// A text may have been loaded before the file broke, or before it was mended.
fn require_rest_kept(
    before: &Snapshot,
    baseline: &Snapshot,
    typed: &str,
    is_whole: bool,
) -> Result<(), Error> {
    let now = &before.sources.config;
    let is_only_mcp = parse_value(typed).is_ok_and(|value| !has_other_sections(&value));
    let has_more = if now.is_sound() {
        is_whole && now.has_other_sections()
    } else if is_whole {
        // A header such as `[mpc]` that was only mended is no lost section.
        seems_to_have_other_sections(now.text()) && header_count(typed) < header_count(now.text())
    } else {
        seems_to_have_other_sections(now.text()) || baseline.sources.config.has_other_sections()
    };
    if has_more && is_only_mcp {
        return Err(Error::WholeTextNeeded);
    }
    if is_whole && !is_only_mcp && !before.is_edited_whole(File::Config) {
        return Err(Error::Stale);
    }
    Ok(())
}

/// A guess about text that may not parse. It can only refuse a save; it never decides what is replaced.
fn seems_to_have_other_sections(text: &str) -> bool {
    let text = text.trim_start_matches(BOM);
    let mut at_top = text
        .lines()
        .take_while(|line| header_of(line).is_none())
        .map(str::trim_start);
    let has_other_key =
        at_top.any(|line| line.contains('=') && !line.starts_with('#') && !line.starts_with("mcp"));
    let mut headers = text.lines().filter_map(header_of);
    has_other_key || headers.any(|header| !header.starts_with("mcp"))
}

fn header_count(text: &str) -> usize {
    text.trim_start_matches(BOM)
        .lines()
        .filter_map(header_of)
        .count()
}

pub fn require_known_syntax(file: File, old: &str, typed: &str) -> Result<(), Error> {
    let Some(line) = line_of_newer_syntax(typed) else {
        return Ok(());
    };
    let spelled = typed.lines().nth(line - 1);
    if line_of_newer_syntax(old).is_some() || old.lines().any(|known| Some(known) == spelled) {
        return Ok(());
    }
    let reason = Code::SyntaxTooNew.with("line", line);
    Err(invalid_line(file, line, reason))
}

fn new_problems(
    before: &Snapshot,
    baseline: &Snapshot,
    after: &Snapshot,
    file: File,
    typed: &Layout<'_>,
) -> Vec<Problem> {
    let proposed = baseline.with_text(file, after.text(file).to_owned());
    let proposed = proposed.declared();
    let mut problems = model::new_problems(&baseline.declared(), &proposed);
    for problem in &mut problems {
        problem.line = line_of(problem, &proposed, file, typed);
    }
    if !baseline.sources[file].was_ever_understood() {
        // With no version to compare with, a mend answers only for the lines that it changed.
        let old_lines: HashSet<_> = before.text(file).lines().collect();
        let typed_lines: Vec<_> = typed.text.lines().collect();
        let is_changed = |line: usize| {
            typed_lines
                .get(line - 1)
                .is_none_or(|text| !old_lines.contains(text))
        };
        problems.retain(|problem| problem.line.is_some_and(is_changed));
    }
    problems
}

fn invalid_line(file: File, line: usize, reason: Message) -> Error {
    Error::Invalid(vec![Problem {
        line: Some(line),
        ..Problem::new(file, "", reason)
    }])
}
