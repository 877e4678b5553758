//! `open`: shows the running console in a browser, signed in.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use model::api::SignInPage;
use model::printable;
use reqwest::{Method, Url};

use super::block_on;
use super::print::{print_json, print_text};
use crate::login::escape_markup;
use crate::remote::{Remote, Target};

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
            print_text(&format!("Sign in: {}", link.url));
        }
        if !options.no_browser
            && let Err(error) = show(&remote).await
        {
            let cause = printable(&format!("{error:#}"));
            eprintln!("warning: no browser was opened, so use the link: {cause}");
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

/// The browser gets a link of its own, so that the printed one still works.
async fn show(remote: &Remote) -> Result<()> {
    let link: Url = new_link(remote).await?.url.parse()?;
    let is_web = matches!(link.scheme(), "http" | "https");
    ensure!(is_web, "the console's link is not a web address");
    ::open::that_detached(leave_page(remote, &link)?)?;
    Ok(())
}

/// Other users can read a browser's command line, and could use a link there first. So the browser is given a
/// private file that leads on to the link.
fn leave_page(remote: &Remote, link: &Url) -> Result<PathBuf> {
    let link = escape_markup(link.as_str());
    let page = format!(
        "<!doctype html>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"refresh\" content=\"0; url={link}\">\n\
         <title>mcp-console</title>\n<a href=\"{link}\">mcp-console</a>\n"
    );
    let folder = remote.data.clone().unwrap_or_else(std::env::temp_dir);
    let mut file = tempfile::Builder::new()
        .prefix("mcp-console-")
        .suffix(".html")
        .tempfile_in(folder)?;
    file.write_all(page.as_bytes())?;
    let Some(data) = &remote.data else {
        return Ok(file.keep()?.1);
    };
    let path = data.join("sign-in.html");
    file.persist(&path)?;
    Ok(path)
}
