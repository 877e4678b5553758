//! The console's own log, on standard error.
//!
//! Libraries log headers, URLs and what services send, uncleaned. So no setting lets any target but ours through.

use tracing::Subscriber;
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::NonBlockingBuilder;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

/// The name of each of our crates starts with this.
const OURS: &str = "mcp_console";

const MOST_WAITING_LINES: usize = 4096;

/// Starts logging at `usual`, unless `--verbose` or `RUST_LOG` asks for something else.
/// Dropping the result writes what is still waiting.
pub fn start(usual: LevelFilter, verbose: u8) -> impl Sized {
    let variable = std::env::var_os("RUST_LOG").unwrap_or_default();
    let Filter { targets, warnings } = Filter::new(usual, verbose, &variable.to_string_lossy());
    for warning in warnings {
        eprintln!("warning: {}", model::printable(&warning));
    }
    // A paused terminal or a full pipe blocks every write. Lines are then dropped, and calls go on.
    let (writer, flushing) = NonBlockingBuilder::default()
        .buffered_lines_limit(MOST_WAITING_LINES)
        .finish(std::io::stderr());
    subscriber(targets, writer).init();
    flushing
}

fn subscriber<W>(targets: Targets, writer: W) -> impl Subscriber + Send + Sync
where
    W: for<'w> MakeWriter<'w> + Send + Sync + 'static,
{
    // Whoever is debugging needs the targets' names, to choose among them.
    let is_debugging = targets.iter().any(|(_, level)| level > LevelFilter::INFO);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(is_debugging)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(targets)
}

struct Filter {
    targets: Targets,
    /// A sentence for each part of `RUST_LOG` that was ignored.
    warnings: Vec<String>,
}

impl Filter {
    /// `directives` is a list of `LEVEL`, `TARGET` and `TARGET=LEVEL`, with commas between them.
    fn new(usual: LevelFilter, verbose: u8, directives: &str) -> Self {
        let mut general = usual;
        let mut named = Vec::new();
        let mut warnings = Vec::new();
        for text in directives
            .split(',')
            .map(str::trim)
            .filter(|text| !text.is_empty())
        {
            match parse_directive(text) {
                Ok((OURS, level)) => general = level,
                Ok((target, level)) => named.push((target, level)),
                Err(why) => warnings.push(format!("`{text}` in RUST_LOG is ignored: {why}")),
            }
        }
        let asked = match verbose {
            0 => LevelFilter::OFF,
            1 => LevelFilter::DEBUG,
            _ => LevelFilter::TRACE,
        };
        let targets = Targets::new()
            .with_target(OURS, general.max(asked))
            .with_targets(named);
        Self { targets, warnings }
    }
}

fn parse_directive(text: &str) -> Result<(&str, LevelFilter), &'static str> {
    if let Ok(level) = text.parse() {
        return Ok((OURS, level));
    }
    let (target, level) = text.split_once('=').unwrap_or((text, "trace"));
    let is_module = target
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_:".contains(c));
    if !is_module || !target.starts_with(OURS) {
        return Err("only levels, and modules whose names start with mcp_console, can be named");
    }
    match level.parse() {
        Ok(parsed) if !level.is_empty() => Ok((target, parsed)),
        _ => Err("the levels are off, error, warn, info, debug and trace"),
    }
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::*;

    /// `expected` is the most verbose level of the hub, then of the API.
    #[track_caller]
    fn check(verbose: u8, directives: &str, expected: [Level; 2], warnings: usize) {
        let filter = Filter::new(LevelFilter::INFO, verbose, directives);
        let most_verbose = |target| {
            let levels = [
                Level::TRACE,
                Level::DEBUG,
                Level::INFO,
                Level::WARN,
                Level::ERROR,
            ];
            levels
                .into_iter()
                .find(|level| filter.targets.would_enable(target, level))
        };
        let found = ["mcp_console_hub::call", "mcp_console_api"].map(most_verbose);
        assert_eq!(found, expected.map(Some));
        assert_eq!(filter.warnings.len(), warnings);
        for library in ["hyper", "rmcp::service", "reqwest", "mcp"] {
            assert_eq!(most_verbose(library), None, "{library}");
        }
    }

    #[test]
    fn the_flag_and_the_variable_choose_our_levels() {
        check(0, "", [Level::INFO; 2], 0);
        check(1, "", [Level::DEBUG; 2], 0);
        check(2, "warn", [Level::TRACE; 2], 0);
        check(0, "WARN", [Level::WARN; 2], 0);
        check(0, " trace, ", [Level::TRACE; 2], 0);
        check(0, "mcp_console_hub", [Level::TRACE, Level::INFO], 0);
        check(1, "mcp_console_api=warn", [Level::DEBUG, Level::WARN], 0);
    }

    #[test]
    fn a_line_shows_our_spans_and_nothing_of_a_library() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let filter = Filter::new(LevelFilter::INFO, 0, "trace,hyper=trace");
        let subscriber = subscriber(filter.targets, file.reopen().unwrap());
        tracing::subscriber::with_default(subscriber, || {
            let _ours = tracing::debug_span!("call", tool = "echo").entered();
            let _theirs =
                tracing::error_span!(target: "hyper", "request", key = "secret").entered();
            tracing::error!(target: "hyper", "secret");
            tracing::debug!("relayed");
        });
        let log = std::fs::read_to_string(file.path()).unwrap();
        assert!(log.contains("call{tool=\"echo\"}"), "{log}");
        assert!(log.contains("relayed"), "{log}");
        assert!(!log.contains("secret"), "{log}");
    }

    #[test]
    fn a_library_or_a_slip_is_ignored_with_a_warning() {
        check(0, "debug,hyper=trace,rmcp,mcp=trace", [Level::DEBUG; 2], 3);
        check(0, "debg,=trace", [Level::INFO; 2], 2);
        check(0, "mcp_console=loud,mcp_console=", [Level::INFO; 2], 2);
        check(0, "mcp_console[call]=debug", [Level::INFO; 2], 1);
    }
}
