//! `secret`: the values behind `${secret:NAME}`.

use std::io::IsTerminal;

use anyhow::Result;
use clap::{Args, Subcommand};
use model::api::NewSecret;

use super::print::print_table;
use super::saving::with_editor;
use crate::cli::Files;
use crate::words::t;

#[derive(Subcommand)]
pub enum Action {
    /// Store standard input as ${secret:NAME}
    Set(Named),
    /// Delete a secret
    Remove(Named),
    /// List the names of the secrets
    List(Files),
}

#[derive(Args)]
pub struct Named {
    name: String,
    /// The client key whose own value it is [default: the value for all keys]
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    files: Files,
}

pub fn run(action: Action) -> Result<()> {
    match action {
        Action::Set(Named { name, key, files }) => {
            let secret = NewSecret {
                key,
                value: read_value()?,
            };
            with_editor(&files, async |console| {
                Ok(console.set_secret(&name, secret).await?)
            })?;
            println!(
                "{}",
                t!(
                    "Stored. Use it as {}.",
                    "已保存。请以 {} 的形式使用。",
                    format!("${{secret:{name}}}")
                )
            );
        }
        Action::Remove(Named { name, key, files }) => {
            with_editor(&files, async |console| {
                Ok(console.remove_secret(&name, key.as_deref()).await?)
            })?;
            println!("{}", t!("Deleted.", "已删除。"));
        }
        Action::List(files) => {
            let rows = with_editor(&files, async |console| Ok(console.secrets().await?))?;
            let all_keys = || t!("all keys", "所有密钥");
            print_table(
                rows.into_iter()
                    .map(|row| [row.name, row.key.unwrap_or_else(all_keys)]),
            );
        }
    }
    Ok(())
}

/// The line break that `echo` or an editor adds is no part of the value.
fn read_value() -> Result<String> {
    let input = std::io::stdin();
    let mut text = String::new();
    if input.is_terminal() {
        eprint!("{}", t!("Value: ", "值："));
        input.read_line(&mut text)?;
    } else {
        text = std::io::read_to_string(input)?;
    }
    Ok(text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\r', '\n'])
        .to_owned())
}
