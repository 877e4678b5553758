//! What is to be started at login, in terms that all systems share.

use std::ffi::OsStr;

use anyhow::{Result, bail};

pub struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub working_folder: String,
    pub variables: Vec<(&'static str, String)>,
    /// Output goes here on a system that would otherwise drop it.
    pub log_file: String,
}

impl Launch {
    /// A path or a value as text that an entry can hold. A line break would start a directive of its own.
    pub fn text(value: impl AsRef<OsStr>) -> Result<String> {
        let value = value.as_ref();
        match value.to_str() {
            Some(text) if !text.contains(char::is_control) => Ok(text.to_owned()),
            _ => bail!("{value:?} has control characters or is not UTF-8, so no entry can hold it"),
        }
    }

    /// It has every character that some system's entry treats specially.
    #[cfg(test)]
    pub fn awkward() -> Self {
        Self {
            program: "/my apps/$1 100%/mcp-console".into(),
            arguments: ["serve", "--config", r"/麦麦 & <co>/${A}%h\"]
                .map(Into::into)
                .into(),
            working_folder: "/麦麦 & <co>/$A%h".into(),
            variables: vec![("PATH", "/a b:/$c%d%&<".into()), ("EMPTY", String::new())],
            log_file: "/a&b/console.log".into(),
        }
    }
}
