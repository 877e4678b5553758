//! `export`: prints services in another client's format.

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use model::Choice;
use model::api::{ExportRequest, Format};

use crate::cli::Files;
use crate::words::{say, warn};

#[derive(Args)]
pub struct Options {
    /// [default: all]
    services: Vec<String>,
    #[arg(long, default_value = "claude", value_parser = formats())]
    format: Format,
    /// Write secrets out instead of ${NAME}
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    files: Files,
}

pub fn run(options: &Options) -> Result<()> {
    let services = Some(options.services.clone()).filter(|names| !names.is_empty());
    let request = ExportRequest {
        services,
        format: options.format,
        secrets: options.show_secrets,
    };
    let export = options.files.editor()?.export(&request)?;
    for warning in &export.warnings {
        warn(&say(warning));
    }
    for variable in &export.variables {
        eprintln!("{}", model::printable(&say(&variable.advice())));
    }
    print!("{}", export.text);
    Ok(())
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.word()))
        .map(|word| Format::from_word(&word).unwrap_or_default())
}
