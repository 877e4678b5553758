//! `import`: adds services, disabled, from another client's configuration.

use std::io::{IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use api::Console;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use clap::Args;
use indexmap::IndexMap;
use model::api::{Accepted, Candidate, Placeholder, Preview, Skipped, Source, Standing};
use model::{Code, Transport, printable};
use serde::Serialize;
use serde_json::{Value, json};

use super::print::print_json;
use super::saving::with_editor;
use crate::cli::Saving;
use crate::words::{say, t, warn};

#[derive(Args)]
pub struct Options {
    /// A file, a folder, a URL, pasted text, or - for standard input
    #[arg(required_unless_present = "found")]
    source: Option<String>,
    /// Read the usual configuration files of the clients on this machine
    #[arg(long, conflicts_with = "source")]
    found: bool,
    #[command(flatten)]
    saving: Saving,
    /// Print secrets instead of masks
    #[arg(long)]
    show_secrets: bool,
    /// Add a service whose name is taken under a numbered name, instead of skipping it
    #[arg(long)]
    rename: bool,
    /// Add a service that is already there once more, under a numbered name
    #[arg(long)]
    again: bool,
    /// Of several ways to run a service, add this one, counted from 1
    #[arg(long, value_name = "NUMBER", default_value_t = 1)]
    variant: usize,
    /// A placeholder's value, such as '${input:key}=abc'; may be repeated
    #[arg(long, value_name = "PLACEHOLDER=VALUE")]
    set: Vec<String>,
}

/// What an import did, or would do.
struct Outcome {
    added: Vec<Candidate>,
    skipped: Vec<Skipped>,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Report<'o> {
    servers: Vec<Value>,
    skipped: &'o [Skipped],
}

pub fn run(options: Options) -> Result<()> {
    let saving = &options.saving;
    let mut files = saving.files.located()?.clone();
    // A dry run leaves not even a data folder behind.
    let scratch = saving.dry_run.then(tempfile::tempdir).transpose()?;
    if let Some(scratch) = &scratch {
        files.data_dir = Some(scratch.path().into());
    }
    let Outcome { added, skipped } =
        with_editor(&files, async |console| import(console, &options).await)?;

    if saving.json {
        print_json(&Report {
            servers: added.iter().map(flat).collect(),
            skipped: &skipped,
        });
        return Ok(());
    }
    let paths = files.paths()?;
    let file = paths.read().config.services_file();
    print_line(&format!("{}:", paths.of(file).display()));
    for candidate in &added {
        print_added(candidate);
    }
    for entry in &skipped {
        print_line(&format!(
            "- {}: {}",
            entry.name,
            entry.why.as_ref().map_or(entry.reason.clone(), say)
        ));
    }
    let (added, skipped) = (added.len(), skipped.len());
    print_line(&if saving.dry_run {
        t!(
            "Would add {added}, disabled; skipped {skipped}.",
            "将添加 {added} 个（禁用状态），跳过 {skipped} 个。"
        )
    } else {
        t!(
            "Added {added}, disabled; skipped {skipped}.",
            "已添加 {added} 个（禁用状态），跳过 {skipped} 个。"
        )
    });
    Ok(())
}

fn target(candidate: &Candidate) -> String {
    let service = &candidate.form.service;
    if service.transport != Transport::Stdio {
        return service.url.clone();
    }
    let words = std::iter::once(&service.command).chain(&service.args);
    shlex::try_join(words.map(String::as_str)).unwrap_or_default()
}

fn print_added(candidate: &Candidate) {
    print_line(&format!("+ {}: {}", candidate.name, target(candidate)));
    for variable in &candidate.variables {
        print_line(&t!(
            "    sends ${} to {}",
            "    会把 ${} 发送到 {}",
            variable.name,
            variable.sent_to
        ));
    }
    for placeholder in &candidate.placeholders {
        print_line(&t!(
            "    has the placeholder {}",
            "    含有占位符 {}",
            placeholder.text
        ));
    }
}

fn print_line(line: &str) {
    println!("{}", printable(line));
}

async fn import(console: &Arc<Console>, options: &Options) -> Result<Outcome> {
    let Preview {
        id,
        services,
        mut skipped,
    } = tokio::select! {
        preview = console.preview_import(source(options)?, options.show_secrets) => preview?,
        never = show_progress(console) => match never {},
    };
    let values: IndexMap<String, String> = options
        .set
        .iter()
        .filter_map(|pair| pair.split_once('='))
        .map(|(text, value)| (text.into(), value.into()))
        .collect();
    let mut accepted = Vec::new();
    let mut added = Vec::new();
    let groups = services.chunk_by(|_, next| next.is_variant);
    let places: Vec<_> = groups
        .flat_map(|ways| (1..=ways.len()).map(|way| (way, ways.len())))
        .collect();
    for (index, mut candidate) in services.into_iter().enumerate() {
        let (way, ways) = places[index];
        let service = &candidate.form.service;
        let settings = &candidate.form.settings.plain;
        let why = match candidate.standing {
            _ if ways > 1 && way != options.variant => Code::OtherVariant
                .with("number", way)
                .with("target", target(&candidate)),
            Standing::Present if !options.again => {
                Code::AlreadyPresent.with("name", &candidate.name)
            }
            Standing::Clash if !options.rename && !options.again => {
                Code::NameInUse.with("name", &service.name)
            }
            standing => {
                let is_new = standing == Standing::New;
                candidate.name.clone_from(if is_new {
                    &service.name
                } else {
                    &candidate.free_name
                });
                accepted.push(Accepted {
                    index,
                    name: candidate.name.clone(),
                    values: values.clone(),
                    sandbox: false,
                });
                added.push(candidate);
                continue;
            }
        };
        let source = settings.source.as_deref().unwrap_or_default();
        skipped.push(Skipped::new(&service.name, source, why));
    }
    for text in values.keys() {
        let has_it =
            |service: &&Candidate| service.placeholders.iter().any(|open| open.text == *text);
        match added.iter().filter(has_it).count() {
            0 => warn(&t!(
                "No service that is added has the placeholder {text}.",
                "要添加的服务中都没有占位符 {text}。"
            )),
            // Only an input is one value by its file's own word.
            2.. if !text.starts_with('$') => bail!(t!(
                "several services have {text}, and one's value is not meant for another; import them without --set, or one at a time",
                "多个服务都含有 {text}，而它们的值不应相同；请不带 --set 导入，或逐个导入"
            )),
            _ => {}
        }
    }
    for service in &mut added {
        let is_left = |open: &Placeholder| {
            !open.optional && open.default.is_empty() && !values.contains_key(&open.text)
        };
        service.placeholders.retain(is_left);
    }
    let write = options.saving.write();
    console.confirm_import(&id, accepted, write).await?;
    Ok(Outcome { added, skipped })
}

/// Tells from the argument which kind of source it is.
fn source(options: &Options) -> Result<Source> {
    let Some(given) = options.source.clone() else {
        return Ok(Source::Machine);
    };
    let url_starts = [
        "http://",
        "https://",
        "github.com/",
        "cursor:",
        "vscode:",
        "vscode-insiders:",
    ];
    let source = if given == "-" {
        standard_input()?
    } else if Path::new(&given).exists() {
        Source::Path(std::path::absolute(given)?.display().to_string())
    } else if url_starts.iter().any(|start| given.starts_with(start)) {
        Source::Url(given)
    } else if given.contains([' ', '\n', '{']) {
        Source::Text(given)
    } else {
        // The importer will say that there is no such file.
        Source::Path(given)
    };
    Ok(source)
}

fn standard_input() -> Result<Source> {
    let mut bytes = Vec::new();
    let mut input = std::io::stdin().take(net::MOST_MESSAGE_BYTES as u64);
    input.read_to_end(&mut bytes)?;
    Ok(Source::File {
        name: "standard input".into(),
        base64: BASE64_STANDARD.encode(bytes),
    })
}

async fn show_progress(console: &Console) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let bytes = console.importer.bytes_downloaded();
        if bytes > 0 && std::io::stderr().is_terminal() {
            eprint!("Downloaded {} kB\r", bytes / 1000);
        }
    }
}

/// The entry's keys and its settings, side by side.
fn flat(candidate: &Candidate) -> Value {
    let service = &candidate.form.service;
    let settings = &candidate.form.settings.plain;
    let mut flat = json!(service);
    flat["name"] = json!(candidate.name);
    flat["bearer_token"] = json!(service.authorization.bearer_token);
    if let Value::Object(settings) = json!(settings) {
        for (key, value) in settings {
            if !value.is_null() {
                flat[key] = value;
            }
        }
    }
    flat
}
