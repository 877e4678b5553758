//! macOS: a launchd agent.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::entry_file::MARK;
use super::launch::Launch;
use super::manager::{Manager, ask};
use super::markup::escape_markup;

const LABEL: &str = "mcp-console";

pub struct Launchd {
    path: PathBuf,
    /// launchd's name for this user's desktop session.
    domain: String,
}

impl Launchd {
    pub fn new(home: &Path) -> Self {
        #[cfg(unix)]
        let domain = format!("gui/{}", rustix::process::getuid().as_raw());
        #[cfg(not(unix))]
        let domain = "gui".to_owned();
        Self {
            path: home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
            domain,
        }
    }

    fn target(&self) -> String {
        format!("{}/{LABEL}", self.domain)
    }
}

impl Manager for Launchd {
    fn entry_path(&self) -> &Path {
        &self.path
    }

    fn entry_text(&self, launch: &Launch) -> Result<String> {
        Ok(property_list(launch))
    }

    fn enable(&self) -> Result<()> {
        ask("launchctl", &["enable", &self.target()])
    }

    /// Removing the file is enough, and launchd would remember a `disable` for good.
    fn disable(&self) -> Result<()> {
        Ok(())
    }

    fn start(&self) -> Result<()> {
        let path = Launch::text(&self.path)?;
        ask("launchctl", &["bootstrap", &self.domain, &path])
    }

    fn stop(&self) -> Result<bool> {
        let is_loaded = ask("launchctl", &["print", &self.target()]).is_ok();
        if is_loaded {
            ask("launchctl", &["bootout", &self.target()])?;
        }
        Ok(true)
    }

    fn log_hint(&self, launch: &Launch) -> String {
        launch.log_file.clone()
    }
}

fn property_list(launch: &Launch) -> String {
    let string = |text: &str| format!("<string>{}</string>", escape_markup(text));
    let mut words = String::new();
    for word in std::iter::once(&launch.program).chain(&launch.arguments) {
        words += &format!("    {}\n", string(word));
    }
    let mut variables = String::new();
    for (name, value) in &launch.variables {
        variables += &format!("    <key>{name}</key>{}\n", string(value));
    }
    let folder = string(&launch.working_folder);
    let log = string(&launch.log_file);
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
{words}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>WorkingDirectory</key>{folder}
  <key>StandardOutPath</key>{log}
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key>
  <dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_markup_is_escaped() {
        let text = property_list(&Launch::awkward());
        let expected = r"
  <array>
    <string>/my apps/$1 100%/mcp-console</string>
    <string>serve</string>
    <string>--config</string>
    <string>/麦麦 &amp; &lt;co&gt;/${A}%h\</string>
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    <key>PATH</key><string>/a b:/$c%d%&amp;&lt;</string>
    <key>EMPTY</key><string></string>
  </dict>
  <key>WorkingDirectory</key><string>/麦麦 &amp; &lt;co&gt;/$A%h</string>
  <key>StandardOutPath</key><string>/a&amp;b/console.log</string>
";
        assert!(text.contains(expected), "{text}");
        assert!(text.contains(MARK));
    }
}
