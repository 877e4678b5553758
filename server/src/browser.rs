//! Shows a sign-in link in the user's browser.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use reqwest::Url;

use crate::login::escape_markup;
use crate::words::{t, warn};

/// `data` is the console's data folder, if it is on this machine. The link has been printed too, so
/// a failure is only a warning.
pub fn show(link: &str, data: Option<&Path>) {
    if let Err(error) = open(link, data) {
        warn(&t!(
            "no browser was opened, so use the link: {error:#}",
            "未能打开浏览器，请使用上面的链接：{error:#}"
        ));
    }
}

fn open(link: &str, data: Option<&Path>) -> Result<()> {
    let link: Url = link.parse()?;
    let is_web = matches!(link.scheme(), "http" | "https");
    ensure!(
        is_web,
        t!(
            "the console's link is not a web address",
            "控制台的链接不是网址"
        )
    );
    if cfg!(windows) {
        ::open::that_detached(link.as_str())?;
    } else {
        ::open::that_detached(leave_page(&link, data)?)?;
    }
    Ok(())
}

/// On Unix, other users can read a browser's command line, and could use a link there first. So the
/// browser is given a private file that leads on to the link.
fn leave_page(link: &Url, data: Option<&Path>) -> Result<PathBuf> {
    let link = escape_markup(link.as_str());
    let page = format!(
        "<!doctype html>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"refresh\" content=\"0; url={link}\">\n\
         <title>mcp-console</title>\n<a href=\"{link}\">mcp-console</a>\n"
    );
    let folder = data.map_or_else(std::env::temp_dir, Path::to_owned);
    let mut file = tempfile::Builder::new()
        .prefix("mcp-console-")
        .suffix(".html")
        .tempfile_in(folder)?;
    file.write_all(page.as_bytes())?;
    let Some(data) = data else {
        return Ok(file.keep()?.1);
    };
    let path = data.join("sign-in.html");
    file.persist(&path)?;
    Ok(path)
}
