//! `open`: shows the running console in a browser, signed in.

use anyhow::Result;
use clap::Args;
use model::api::SignInPage;
use reqwest::Method;

use super::block_on;
use super::print::{print_json, print_text};
use crate::browser;
use crate::remote::{Remote, Target};
use crate::words::t;

#[derive(Args)]
pub struct Options {
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(options: &Options) -> Result<()> {
    let remote = options.target.remote()?;
    block_on(async {
        let link = new_link(&remote).await?;
        if options.target.json {
            print_json(&link);
        } else {
            print_text(&t!("Sign in: {}", "登录链接：{}", link.url));
        }
        if !options.no_browser {
            // The browser gets a link of its own, so that the printed one still works.
            browser::show(&new_link(&remote).await?.url, remote.data.as_deref());
        }
        Ok(())
    })
}

async fn new_link(remote: &Remote) -> Result<SignInPage> {
    let body = remote
        .send(Method::POST, "/session/links", String::new())
        .await?;
    Ok(serde_json::from_slice(&body)?)
}
