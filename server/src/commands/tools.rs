use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use model::api::ToolPage;
use model::printable;
use reqwest::Method;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{block_on, print_json, print_table, print_text};
use crate::remote::{Target, encode};

#[derive(Args)]
pub struct List {
    /// Show the best matches for these words
    search: Vec<String>,
    #[arg(long)]
    service: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Call {
    /// As agents see it
    tool: String,
    /// A JSON object, or - for standard input
    #[arg(default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    target: Target,
}

pub fn list(options: &List) -> Result<()> {
    let search = if options.search.is_empty() {
        String::new()
    } else {
        format!("limit=20&search={}", encode(&options.search.join(" ")))
    };
    let service = options
        .service
        .as_ref()
        .map(|name| format!("&service={}", encode(name)))
        .unwrap_or_default();
    let page: ToolPage = block_on(
        options
            .target
            .remote()?
            .get(&format!("/tools?{search}{service}")),
    )?;
    if options.target.json {
        print_json(&page);
        return Ok(());
    }
    print_table(page.tools.into_iter().map(|tool| {
        let about = tool
            .description
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .take(80)
            .collect();
        [
            tool.exposed_name,
            tool.service,
            if tool.offered { "on" } else { "off" }.into(),
            about,
        ]
    }));
    Ok(())
}

pub fn call(options: &Call) -> Result<ExitCode> {
    let typed = if options.arguments == "-" {
        std::io::read_to_string(std::io::stdin())?
    } else {
        options.arguments.clone()
    };
    let arguments: &RawValue =
        serde_json::from_str(&typed).context("the arguments are not JSON")?;
    let body = format!(
        r#"{{"method":"tools/call","params":{{"name":{},"arguments":{arguments}}}}}"#,
        json!(options.tool)
    );
    let raw = block_on(options.target.remote()?.send(
        Method::POST,
        &format!("/calls/{}", hub::random_token()),
        body,
    ))?;
    let result: Value = serde_json::from_slice(&raw)?;
    let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    if options.target.json || blocks.is_empty() {
        print_json(serde_json::from_slice::<&RawValue>(&raw)?);
    }
    for block in blocks.iter().filter(|_| !options.target.json) {
        match block["text"]
            .as_str()
            .or(block["resource"]["text"].as_str())
        {
            Some(text) => print_text(text),
            None => {
                println!(
                    "[{}]",
                    printable(
                        block["mimeType"]
                            .as_str()
                            .or(block["type"].as_str())
                            .unwrap_or_default()
                    )
                )
            }
        }
    }
    Ok(if result["isError"] == true {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
