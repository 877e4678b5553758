//! `tools` and `call`: the tools of a running console.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use model::api::ToolPage;
use model::printable;
use reqwest::Method;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::block_on;
use super::print::{print_json, print_table, print_text};
use crate::remote::{Target, encode};
use crate::words::t;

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

/// The body of `POST /calls/{id}`.
#[derive(Serialize)]
struct CallRequest<'c> {
    method: &'static str,
    params: CallParams<'c>,
}

#[derive(Serialize)]
struct CallParams<'c> {
    name: &'c str,
    /// The arguments are sent as they were typed, so that no number is rounded.
    arguments: &'c RawValue,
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
    let path = format!("/tools?{search}{service}");
    let page: ToolPage = block_on(options.target.remote()?.get(&path))?;
    if options.target.json {
        print_json(&page);
        return Ok(());
    }
    print_table(page.tools.into_iter().map(|tool| {
        let first_line = tool.description.lines().next().unwrap_or_default();
        let about = first_line.chars().take(80).collect();
        let switch = if tool.offered { "on" } else { "off" };
        [tool.exposed_name, tool.service, switch.into(), about]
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
        serde_json::from_str(&typed).context(t!("the arguments are not JSON", "参数不是 JSON"))?;
    let request = CallRequest {
        method: "tools/call",
        params: CallParams {
            name: &options.tool,
            arguments,
        },
    };
    let body = serde_json::to_string(&request)?;
    let path = format!("/calls/{}", hub::random_token());
    let raw = block_on(options.target.remote()?.send(Method::POST, &path, body))?;
    let result: Value = serde_json::from_slice(&raw)?;
    let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    if options.target.json || blocks.is_empty() {
        print_json(serde_json::from_slice::<&RawValue>(&raw)?);
    } else {
        for block in blocks {
            print_block(block);
        }
    }
    Ok(if result["isError"] == true {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

/// Prints a block's text, or else only what kind of block it is.
fn print_block(block: &Value) {
    let embedded_text = block["resource"]["text"].as_str();
    if let Some(text) = block["text"].as_str().or(embedded_text) {
        print_text(text);
    } else {
        let kind = block["mimeType"].as_str().or(block["type"].as_str());
        println!("[{}]", printable(kind.unwrap_or_default()));
    }
}
