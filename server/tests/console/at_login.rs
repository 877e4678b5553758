//! `service install` and `uninstall`. PATH holds only a stand-in for `systemctl`, so the real one is never asked.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use crate::harness::*;

const INSTALL: [&str; 4] = ["service", "install", "--listen", "127.0.0.1:0"];
const UNINSTALL: [&str; 2] = ["service", "uninstall"];
const AWKWARD: &str = "麦麦 100% $A & <b>";

/// It notes each verb, and refuses the one in `REFUSE`.
const SYSTEMCTL: &str = r#"[ "$1" = --user ] || exit 9
printf '%s ' "$2" >>"$HOME/asked"
[ "$2" != "$REFUSE" ] || { echo 'Failed to connect to bus' >&2; exit 1; }"#;

struct Machine {
    home: TempDir,
    bin: PathBuf,
    work: PathBuf,
    unit: PathBuf,
}

impl Machine {
    fn new() -> Self {
        let home = folder("", "");
        let work = home.path().join(AWKWARD);
        fs::create_dir(&work).unwrap();
        Self {
            bin: stand_in(&home, "systemctl", SYSTEMCTL),
            unit: home.path().join(".config/systemd/user/mcp-console.service"),
            work,
            home,
        }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = command(&self.home);
        command
            .current_dir(&self.work)
            .env("PATH", &self.bin)
            .args(args);
        command
    }

    fn run(&self, args: &[&str]) -> (i32, String, String) {
        finish(&mut self.command(args))
    }

    /// The verbs that `systemctl` was given since the last look.
    fn asked(&self) -> String {
        let path = self.home.path().join("asked");
        let verbs = fs::read_to_string(&path).unwrap_or_default();
        fs::write(path, "").unwrap();
        verbs.trim().to_owned()
    }

    fn unit_text(&self) -> String {
        fs::read_to_string(&self.unit).unwrap()
    }
}

#[test]
fn a_unit_is_installed_replaced_and_removed() {
    let machine = Machine::new();
    let (_, preview, _) = finish(machine.command(&INSTALL).arg("--dry-run"));
    assert!(!machine.unit.exists() && fs::read_dir(&machine.work).unwrap().count() == 0);

    let (code, out, error) = machine.run(&INSTALL);
    assert_eq!(code, 0, "{error}");
    assert_has(&out, "Started.");
    assert_eq!(machine.asked(), "daemon-reload enable start");
    let unit = machine.unit_text();
    assert_has(&preview, &unit);
    assert_has(&unit, &format!("\"PATH={}\"", machine.bin.display()));
    assert_has(&unit, "/麦麦 100%% $A & <b>/\n");
    assert_has(
        &unit,
        "/麦麦 100%% $$A & <b>/bot_config.toml\" \"--settings\" \"/",
    );

    // This only reads the file. Not every machine has it.
    let mut verify = Command::new("systemd-analyze");
    if let Ok(verdict) = verify.arg("verify").arg(&machine.unit).output() {
        let said = String::from_utf8_lossy(&verdict.stderr);
        assert!(
            verdict.status.success() && !said.contains("mcp-console"),
            "{said}"
        );
    }

    let options = [
        "--trusted-host",
        "nas",
        "--public-url",
        "https://example.com/a%20b/",
    ];
    assert_eq!(finish(machine.command(&INSTALL).args(options)).0, 0);
    assert_eq!(machine.asked(), "daemon-reload enable stop start");
    assert_has(
        &machine.unit_text(),
        r#""127.0.0.1:0" "--public-url" "https://example.com/a%%20b/" "--trusted-host" "nas""#,
    );

    assert_has(
        &finish(machine.command(&UNINSTALL).arg("--dry-run")).1,
        "Would remove",
    );
    assert_has(&machine.run(&UNINSTALL).1, "Removed");
    assert_has(&machine.run(&UNINSTALL).1, "Nothing is installed");
    assert_eq!(machine.asked(), "stop disable");
    assert!(!machine.unit.exists());
}

#[test]
fn the_token_stays_the_same_and_out_of_the_unit() {
    let machine = Machine::new();
    let (_, out, error) = machine.run(&INSTALL);
    assert_has(&out, "is now kept in");
    assert!(![out, error, machine.unit_text()].concat().contains(TOKEN));
    let stored = machine.work.join(".mcp-console/admin-token");
    assert_eq!(stored.metadata().unwrap().permissions().mode() & 0o077, 0);

    let (code, _, error) = finish(
        machine
            .command(&INSTALL)
            .env("MCP_CONSOLE_TOKEN", "another-token-for-tests"),
    );
    assert_eq!(code, 1);
    assert_has(&error, "differs from the token in");
    assert_eq!(
        finish(machine.command(&INSTALL).env_remove("MCP_CONSOLE_TOKEN")).0,
        0
    );
    assert_eq!(fs::read_to_string(stored).unwrap(), TOKEN);
}

#[test]
fn a_manager_that_is_absent_or_refuses_leaves_things_as_they_were() {
    let machine = Machine::new();
    let (code, _, error) = finish(machine.command(&INSTALL).env("PATH", &machine.work));
    assert_eq!(code, 1);
    assert_has(&error, "nothing was installed: systemctl is not on PATH");
    assert!(!machine.unit.exists() && !machine.work.join(".mcp-console/admin-token").exists());

    let (code, _, error) = finish(machine.command(&INSTALL).env("REFUSE", "start"));
    assert_eq!(code, 1);
    assert_has(&error, "installed, but did not start");
    let unit = machine.unit_text();

    let mut again = machine.command(&INSTALL);
    let (code, _, error) = finish(
        again
            .args(["--trusted-host", "nas"])
            .env("REFUSE", "enable"),
    );
    assert_eq!(code, 1);
    assert_has(&error, "Failed to connect to bus");
    let (code, _, error) = finish(machine.command(&UNINSTALL).env("REFUSE", "stop"));
    assert_eq!(code, 1);
    assert_has(&error, "is still installed");
    assert_eq!(
        finish(machine.command(&INSTALL).args(["--config", "a\nb"])).0,
        1
    );
    assert_eq!(machine.unit_text(), unit);
}

#[test]
fn a_running_console_a_taken_port_and_a_unit_written_by_hand_are_left_alone() {
    let machine = Machine::new();
    let app = TestApp::start("");
    let (_, out, _) = finish(machine.command(&INSTALL).current_dir(&app.dir));
    assert_has(&out, "a console already runs on these files");
    let taken = app.url.trim_start_matches("http://");
    let (_, out, _) = machine.run(&["service", "install", "--listen", taken]);
    assert_has(&out, "cannot be listened on");
    assert!(!machine.asked().contains("start"));

    fs::write(&machine.unit, "[Service]\n").unwrap();
    assert_has(&machine.run(&INSTALL).2, "is left alone");
    assert_has(&machine.run(&UNINSTALL).2, "is left alone");
    assert_eq!(machine.unit_text(), "[Service]\n");
    assert_eq!(machine.asked(), "");
}
