//! Windows: a script in the Startup folder. It needs no administrator, and unlike a `Run` value it has room for PATH.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::entry_file::MARK;
use super::launch::Launch;
use super::manager::{Manager, folder_from};
use crate::words::t;

/// cmd reads no longer line.
const LONGEST_LINE: usize = 8191;

pub struct StartupFolder {
    path: PathBuf,
}

impl StartupFolder {
    pub fn new(home: &Path) -> Self {
        let roaming = folder_from("APPDATA").unwrap_or_else(|| home.join(r"AppData\Roaming"));
        Self {
            path: roaming.join(r"Microsoft\Windows\Start Menu\Programs\Startup\mcp-console.cmd"),
        }
    }
}

/// The file alone is the entry, and nothing watches over what it started.
impl Manager for StartupFolder {
    fn entry_path(&self) -> &Path {
        &self.path
    }

    fn entry_text(&self, launch: &Launch) -> Result<String> {
        script(launch)
    }

    fn enable(&self) -> Result<()> {
        Ok(())
    }

    fn disable(&self) -> Result<()> {
        Ok(())
    }

    fn start(&self) -> Result<()> {
        // The output is not collected, since the console would inherit the pipe and keep it open.
        let status = Command::new(&self.path).stdin(Stdio::null()).status();
        let status = status.with_context(|| format!("cannot run {}", self.path.display()))?;
        ensure!(
            status.success(),
            "{} failed ({status})",
            self.path.display()
        );
        Ok(())
    }

    fn stop(&self) -> Result<bool> {
        Ok(false)
    }

    fn log_hint(&self, _: &Launch) -> String {
        t!(
            "the minimised window named mcp-console",
            "名为 mcp-console 的最小化窗口"
        )
    }
}

fn script(launch: &Launch) -> Result<String> {
    let mut lines = vec![
        "@echo off".to_owned(),
        format!("rem {MARK}"),
        "setlocal DisableDelayedExpansion".to_owned(),
        // cmd reads the lines after this one as UTF-8.
        "chcp 65001 >nul".to_owned(),
    ];
    for (name, value) in &launch.variables {
        // Folders in PATH may stand in quotes, which are no part of their names.
        let setting = format!("{name}={}", value.replace('"', ""));
        lines.push(format!("set {}", quoted(&setting)?));
    }
    // Unlike `cd`, this also takes a network path.
    lines.push(format!(
        "pushd {} || exit /b 1",
        quoted(&launch.working_folder)?
    ));
    let mut start = format!("start \"mcp-console\" /min {}", quoted(&launch.program)?);
    for argument in &launch.arguments {
        // The program would take a final backslash for an escape of the closing quote.
        let backslashes = &argument[argument.trim_end_matches('\\').len()..];
        start += " ";
        start += &quoted(&format!("{argument}{backslashes}"))?;
    }
    lines.push(start);
    let fits = |line: &String| line.encode_utf16().count() <= LONGEST_LINE;
    ensure!(
        lines.iter().all(fits),
        t!(
            "PATH or the options are longer than the {LONGEST_LINE} characters that a script's line may have",
            "PATH 或选项超过了脚本每行 {LONGEST_LINE} 个字符的上限"
        )
    );
    Ok(lines.join("\r\n") + "\r\n")
}

/// Between quotes only `%` is special, and a quote cannot be escaped.
fn quoted(text: &str) -> Result<String> {
    ensure!(
        !text.contains('"'),
        "a script cannot hold the quote in {text}"
    );
    Ok(format!("\"{}\"", text.replace('%', "%%")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_quoted_for_cmd_and_for_the_program() {
        let text = script(&Launch::awkward()).unwrap();
        let expected = r#"
chcp 65001 >nul
set "PATH=/a b:/$c%%d%%&<"
set "EMPTY="
pushd "/麦麦 & <co>/$A%%h" || exit /b 1
start "mcp-console" /min "/my apps/$1 100%%/mcp-console" "serve" "--config" "/麦麦 & <co>/${A}%%h\\"
"#;
        assert!(text.ends_with(&expected.replace('\n', "\r\n")), "{text}");
        assert!(text.contains(MARK));
    }

    #[test]
    fn what_cmd_would_misread_is_mended_or_refused() {
        let mut launch = Launch::awkward();
        launch.variables = vec![("PATH", r#""C:\a&b";C:\c"#.into())];
        assert!(
            script(&launch)
                .unwrap()
                .contains(r#"set "PATH=C:\a&b;C:\c""#)
        );
        launch.variables = vec![("PATH", "x".repeat(LONGEST_LINE))];
        assert!(script(&launch).is_err());

        let mut launch = Launch::awkward();
        launch.arguments.push("a\" & b".into());
        assert!(script(&launch).is_err());
    }
}
