//! Commands that find a running console from another folder, and `open`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::Signal;

use crate::harness::*;

const OFF: &str = "[[mcp.servers]]\nname = 'a'\nenabled = false\ncommand = 'x'\n";

/// One user, whose consoles keep generated tokens, and who stands in an empty folder.
struct User {
    home: TempDir,
}

impl User {
    fn new() -> Self {
        Self {
            home: folder("", ""),
        }
    }

    fn serve(&self, config: &str, args: &[&str]) -> TestApp {
        let home = self.home.path().to_str().unwrap();
        let env = [("HOME", home), ("MCP_CONSOLE_TOKEN", "")];
        TestApp::launch(folder(config, ""), args, &env)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = command(&self.home);
        command.env_remove("MCP_CONSOLE_TOKEN").args(args);
        command
    }

    fn run(&self, args: &[&str]) -> (i32, String, String) {
        finish(&mut self.command(args))
    }
}

fn config_of(app: &TestApp) -> String {
    let path = app
        .dir
        .path()
        .canonicalize()
        .unwrap()
        .join("bot_config.toml");
    path.display().to_string()
}

#[test]
fn the_one_running_console_is_found_with_all_its_files() {
    let user = User::new();
    let app = user.serve(OFF, &["--settings", "own.toml", "--data-dir", "data"]);
    assert_eq!(user.run(&["tools"]).0, 0);

    let (code, out, note) = user.run(&["import", "npx -y thing"]);
    assert_eq!(code, 0, "{note}");
    assert_has(&out, &config_of(&app));
    assert_eq!(note.matches(&app.url).count(), 1, "{note}");
    assert_has(&app.read("own.toml"), "[services.thing]");
    let (_, out, _) = user.run(&["import", "npx -y thing", "--dry-run"]);
    assert_has(&out, "It is already there");

    let (_, out, _) = user.run(&["undo"]);
    assert_has(&out, &config_of(&app));
    assert_eq!(app.config(), OFF);
    assert!(!app.path(".mcp-console").exists());
    // The one entry is the state folder.
    assert_eq!(fs::read_dir(&user.home).unwrap().count(), 1);
}

#[test]
fn an_option_or_a_config_in_the_folder_wins_and_serve_never_searches() {
    let user = User::new();
    let app = user.serve(OFF, &[]);
    assert_eq!(user.run(&["remove", "a", "--config", "other.toml"]).0, 3);
    assert_eq!(user.run(&["remove", "a", "--data-dir", "data"]).0, 3);

    let second = user.serve("", &[]);
    let (code, _, note) = finish(
        user.command(&["add", "b", "--disabled", "--", "x"])
            .current_dir(&second.dir),
    );
    assert_eq!((code, note.as_str()), (0, ""));
    assert_has(&second.config(), "name = \"b\"");
    drop(second);

    fs::write(user.home.path().join("bot_config.toml"), OFF).unwrap();
    assert_eq!(user.run(&["remove", "a"]).0, 0);
    assert_eq!(user.run(&["tools"]).0, 4);
    assert_eq!(app.config(), OFF);
}

#[test]
fn of_several_consoles_one_must_be_chosen() {
    let user = User::new();
    let first = user.serve(OFF, &[]);
    let mut second = user.serve(OFF, &["--data-dir", "data"]);
    let (code, _, error) = user.run(&["remove", "a"]);
    assert_eq!(code, 1);
    for app in [&first, &second] {
        assert_has(&error, &format!("{} at {}", config_of(app), app.url));
        assert_eq!(app.config(), OFF);
        assert_eq!(user.run(&["tools", "--config", &config_of(app)]).0, 0);
        assert_eq!(user.run(&["tools", "--url", &app.url]).0, 0);
    }
    second.stop(Signal::KILL);
    assert_has(&user.run(&["list"]).2, &first.url);
}

#[test]
fn a_program_that_takes_over_the_port_is_sent_nothing() {
    let user = User::new();
    let (_held, port) = reserved_port();
    let address = format!("127.0.0.1:{port}");
    let mut app = user.serve(OFF, &["--listen", &address]);
    let (code, _, error) = user.run(&["tools", "--url", &format!("{}/other", app.url)]);
    assert_eq!(code, 1);
    assert_has(&error, "set MCP_CONSOLE_TOKEN");

    app.stop(Signal::KILL);
    let stranger = std::net::TcpListener::bind(&address).unwrap();
    stranger.set_nonblocking(true).unwrap();
    let (code, _, error) = user.run(&["tools"]);
    assert_eq!(code, 4);
    assert_has(&error, &format!("{} has stopped", config_of(&app)));
    assert_eq!(run(&app.dir, &["open", "--no-browser"]).0, 4);
    assert_has(&run(&app.dir, &["list"]).1, "a  stdio  disabled");
    assert!(stranger.accept().is_err());

    assert_eq!(user.run(&["remove", "a"]).0, 3);
    assert_eq!(app.config(), OFF);
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn open_gives_the_browser_and_the_terminal_a_link_each_that_works_once() {
    let user = User::new();
    let app = user.serve("", &["--verbose"]);
    let bin = stand_in(&user.home, "xdg-open", r#"echo "$@" >"$HOME/opened""#);
    let open = || finish(user.command(&["open", "--verbose"]).env("PATH", &bin));
    let (code, out, log) = open();
    assert_eq!(code, 0, "{log}");

    let opened = async || fs::read_to_string(user.home.path().join("opened")).unwrap_or_default();
    let opened = until(opened, |line| line.ends_with('\n')).await;
    let file = opened.trim();
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
    let page = fs::read_to_string(file).unwrap();

    let token = app.read(".mcp-console/admin-token");
    for text in [&out, &page] {
        let (_, rest) = text.split_once(&format!("{}/login#", app.url)).unwrap();
        let code = rest.split(['"', '\n']).next().unwrap();
        for status in [204, 401] {
            let request = app.anonymous(Method::POST, "/api/v1/session");
            let answer = send(request.json(&json!({"token": code}))).await;
            assert_eq!(answer.status, status);
        }
        assert!(!text.contains(&token));
        for public in [&opened, &log, &app.log()] {
            assert!(!public.contains(code) && !public.contains(&token));
        }
    }

    fs::remove_file(bin.join("xdg-open")).unwrap();
    let (code, out, warning) = open();
    assert_eq!(code, 0);
    assert_has(&out, "/login#");
    assert_has(&warning, "no browser was opened");
}
