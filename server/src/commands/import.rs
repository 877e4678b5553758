use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use api::{Console, Write};
use clap::Args;
use indexmap::IndexMap;
use model::api::{Accepted, Candidate, Preview, Skipped, Source, Standing};
use model::forms::ServiceForm;
use model::{Code, Transport, printable};
use serde_json::{Value, json};

use crate::cli::Files;

#[derive(Args)]
pub struct Options {
    /// A file, a folder, a URL, pasted text, or - for standard input
    #[arg(required_unless_present = "found")]
    source: Option<String>,
    /// Read the usual configuration files of the clients on this machine
    #[arg(long, conflicts_with = "source")]
    found: bool,
    #[command(flatten)]
    files: Files,
    /// Show what would be added, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long)]
    json: bool,
    #[arg(long)]
    show_secrets: bool,
    /// Add a service whose name is taken under a numbered name, instead of skipping it
    #[arg(long)]
    rename: bool,
    /// A placeholder's value, such as '${input:key}=abc'; may be repeated
    #[arg(long, value_name = "PLACEHOLDER=VALUE")]
    set: Vec<String>,
}

pub fn run(mut options: Options) -> Result<()> {
    // A dry run leaves not even a data folder behind.
    let scratch = options.dry_run.then(tempfile::tempdir).transpose()?;
    options.files.data_dir = scratch
        .as_ref()
        .map(|scratch| scratch.path().into())
        .or(options.files.data_dir.take());
    let console = options.files.editor()?;
    let (added, skipped) = super::block_on(import(&console, &options))?;

    if options.json {
        super::print_json(
            &json!({"servers": added.iter().map(flat).collect::<Value>(), "skipped": skipped}),
        );
        return Ok(());
    }
    for Candidate {
        name,
        form: ServiceForm { service, .. },
        placeholders,
        variables,
        ..
    } in &added
    {
        let line = shlex::try_join(
            std::iter::once(&service.command)
                .chain(&service.args)
                .map(String::as_str),
        )
        .unwrap_or_default();
        let target = if service.transport == Transport::Stdio {
            &line
        } else {
            &service.url
        };
        println!("{}", printable(&format!("+ {name}: {target}")));
        variables.iter().for_each(|used| {
            println!(
                "{}",
                printable(&format!("    sends ${} to {}", used.name, used.sent_to))
            )
        });
        placeholders.iter().for_each(|left| {
            println!(
                "{}",
                printable(&format!("    has the placeholder {}", left.text))
            )
        });
    }
    skipped.iter().for_each(|entry| {
        println!(
            "{}",
            printable(&format!("- {}: {}", entry.name, entry.reason))
        )
    });
    println!(
        "{} {}, disabled; skipped {}.",
        if options.dry_run {
            "Would add"
        } else {
            "Added"
        },
        added.len(),
        skipped.len()
    );
    Ok(())
}

async fn import(
    console: &std::sync::Arc<Console>,
    options: &Options,
) -> Result<(Vec<Candidate>, Vec<Skipped>)> {
    let Preview {
        id,
        services,
        mut skipped,
    } = tokio::select! {
        preview = console.preview_import(source(options)?, options.show_secrets) => preview?,
        never = show_progress(console) => match never {},
    };
    let values: IndexMap<_, _> = options
        .set
        .iter()
        .filter_map(|pair| pair.split_once('='))
        .map(|(text, value)| (text.into(), value.into()))
        .collect();
    let (mut accepted, mut added) = (Vec::new(), Vec::new());
    for (index, mut candidate) in services.into_iter().enumerate() {
        let service = &candidate.form.service;
        let settings = &candidate.form.settings.plain;
        let why = match candidate.standing {
            Standing::Present => Code::AlreadyPresent.with("name", &candidate.name),
            Standing::Clash if !options.rename => Code::NameInUse.with("name", &service.name),
            standing => {
                if standing == Standing::New {
                    candidate.name.clone_from(&service.name);
                }
                accepted.push(Accepted {
                    index,
                    name: candidate.name.clone(),
                    values: values.clone(),
                });
                added.push(candidate);
                continue;
            }
        };
        skipped.push(Skipped::new(
            &service.name,
            settings.source.as_deref().unwrap_or_default(),
            why,
        ));
    }
    console
        .confirm_import(
            &id,
            accepted,
            Write {
                dry_run: options.dry_run,
                ..super::from_terminal()
            },
        )
        .await?;
    Ok((added, skipped))
}

fn source(options: &Options) -> Result<Source> {
    use base64::Engine;
    Ok(match options.source.clone() {
        None => Source::Machine,
        Some(dash) if dash == "-" => {
            let mut bytes = Vec::new();
            std::io::Read::read_to_end(
                &mut std::io::Read::take(std::io::stdin(), net::MOST_MESSAGE_BYTES as u64),
                &mut bytes,
            )?;
            Source::File {
                name: "standard input".into(),
                base64: base64::prelude::BASE64_STANDARD.encode(bytes),
            }
        }
        Some(path) if Path::new(&path).exists() => {
            Source::Path(std::path::absolute(path)?.display().to_string())
        }
        Some(url)
            if ["http://", "https://", "github.com/"]
                .iter()
                .any(|start| url.starts_with(start)) =>
        {
            Source::Url(url)
        }
        Some(text) if text.contains([' ', '\n', '{']) => Source::Text(text),
        Some(missing) => Source::Path(missing),
    })
}

async fn show_progress(console: &Console) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        if let (bytes @ 1.., true) = (
            console.importer.bytes_downloaded(),
            std::io::stderr().is_terminal(),
        ) {
            eprint!("Downloaded {} kB\r", bytes / 1000);
        }
    }
}

/// The entry's keys and its settings, side by side.
fn flat(candidate: &Candidate) -> Value {
    let service = &candidate.form.service;
    let settings = &candidate.form.settings.plain;
    let mut flat = json!(service);
    (flat["name"], flat["bearer_token"]) = (
        json!(candidate.name),
        json!(service.authorization.bearer_token),
    );
    for (key, value) in json!(settings)
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
    {
        flat[key] = value.clone();
    }
    flat
}
