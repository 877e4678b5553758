//! Finds the line that a problem is about.

use model::{Config, File, Problem};

use crate::toml::{Layout, Node, Path, Step, line_number};

/// The line of the problem's field in a text of `file`, or of the nearest table around it.
/// `None` if the problem is about another file alone.
pub fn line_of(
    problem: &Problem,
    config: &Config,
    file: File,
    layout: &Layout<'_>,
) -> Option<usize> {
    let mut field = problem.path.as_str();
    let table = match (file, problem.service) {
        (_, None) if problem.file != file => return None,
        (File::Config | File::Services, None) => Path::of(&["mcp"]),
        (File::Settings, None) => Path::default(),
        (File::Config | File::Services, Some(index)) => Path::of(&["mcp", "servers"]).index(index),
        (File::Settings, Some(index)) => {
            field = field.strip_prefix("settings")?.trim_start_matches('.');
            Path::of(&["services", config.services.get(index)?.key()])
        }
    };
    let mut node: &Node = layout.trail(&table.0).last()?;
    for part in field.split('.') {
        let by_index = || node.child(&Step::Index(part.parse().ok()?));
        let Some(child) = node.get(part).or_else(by_index) else {
            break;
        };
        node = child;
    }
    Some(line_number(layout.text, node.span.start))
}
