//! Nothing that is saved gets lost, whatever happens to the console or its files.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::Signal;
use tokio::time::sleep;

use crate::harness::*;

const OFF: &str =
    "# kept\n[mcp]\nenable = false\n\n[[mcp.servers]]\nname = \"a\"\ncommand = \"0\"\n";

/// Each save changes both files, and their length.
async fn kill_during_saves(kills: u32) {
    let mut app = TestApp::start(&format!(
        "{OFF}\n[rest]\ntext = \"{}\"\n",
        "x".repeat(20_000)
    ));
    let (mut random, mut acknowledged) = (fastrand::Rng::with_seed(8), 0);
    let spelled = |number: u64| format!("{number}{}", "-".repeat(number as usize % 2 * 9000));
    app.patch("/services/a", json!({"settings": {"cwd": "0"}}))
        .await
        .ok();
    for _ in 0..kills {
        let saving = async {
            loop {
                let text = spelled(acknowledged + 1);
                let request = app
                    .api(Method::PATCH, "/services/a")
                    .json(&json!({"command": text, "settings": {"cwd": text}}));
                match request.send().await {
                    Ok(answer) => assert_eq!(answer.status(), 200),
                    Err(_) => return,
                }
                acknowledged += 1;
            }
        };
        let (pid, pause) = (
            app.process.id(),
            Duration::from_micros(random.u64(..40_000)),
        );
        std::thread::spawn(move || (std::thread::sleep(pause), send_signal(pid, Signal::KILL)));
        saving.await;
        app.restart(Signal::KILL);

        assert_eq!(app.get("/state").await["problems"], json!([]));
        let stored = app.post("/services/a/reveal", json!({})).await.ok();
        acknowledged += u64::from(stored["command"] == spelled(acknowledged + 1));
        assert!(
            stored["command"] == spelled(acknowledged)
                && stored["settings"]["cwd"] == stored["command"]
        );
        assert!(app.config().starts_with("# kept\n") && app.config().ends_with("xx\"\n"));
    }
    println!("{kills} kills, {acknowledged} saves");
}

#[tokio::test]
async fn a_kill_during_a_save_loses_nothing_acknowledged() {
    kill_during_saves(15).await;
}

#[tokio::test]
#[ignore = "long; make soak runs it"]
async fn a_thousand_kills_during_saves() {
    kill_during_saves(1000).await;
}

#[tokio::test]
#[ignore = "needs user namespaces; make soak runs it"]
async fn a_full_disk_refuses_the_save_and_keeps_the_file() {
    // With the data folder on the full disk too, and elsewhere.
    for data in ["small/data", "data"] {
        let dir = folder(OFF, "");
        fs::create_dir(dir.path().join("small")).unwrap();
        let script = format!(
            "mount -t tmpfs -o size=128k none small && cp bot_config.toml small && \
             exec \"$0\" serve --listen 127.0.0.1:0 --config small/bot_config.toml --data-dir {data}"
        );
        let app = TestApp::wrapped(dir, &["unshare", "-rm", "sh", "-c", &script]);
        let inside = format!("/proc/{}/cwd/small", app.process.id());
        app.get("/state").await;
        assert!(fs::write(format!("{inside}/filler"), vec![0; 1 << 20]).is_err());
        let grow = json!({"command": "y".repeat(9000)});
        let refusal = app.patch("/services/a", grow.clone()).await;
        assert_has(&refusal.text, "No space left");
        assert_eq!(
            fs::read_to_string(format!("{inside}/bot_config.toml")).unwrap(),
            OFF
        );
        fs::remove_file(format!("{inside}/filler")).unwrap();
        app.patch("/services/a", grow).await.ok();
    }
}

#[tokio::test]
async fn a_write_that_fails_is_refused_and_keeps_the_file() {
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" serve --listen 127.0.0.1:0";
    let app = TestApp::wrapped(folder(OFF, ""), &["sh", "-c", script]);
    let refusal = app
        .patch("/services/a", json!({"command": "y".repeat(90_000)}))
        .await;
    assert_eq!((refusal.status, app.config().as_str()), (409, OFF));
    app.patch("/services/a", json!({"command": "y"})).await.ok();
}

#[tokio::test]
async fn fault_24_a_file_keeps_its_inode_and_a_read_only_one_says_why() {
    let app = TestApp::start(OFF);
    let path = app.path("bot_config.toml");
    let inode = fs::metadata(&path).unwrap().ino();
    app.patch("/services/a", json!({"command": "b"})).await.ok();
    assert_eq!(fs::metadata(&path).unwrap().ino(), inode);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
    until(
        async || app.get("/state").await,
        |state| state["read_only"].is_object(),
    )
    .await;
    assert_has(
        &app.patch("/services/a", json!({"command": "c"})).await.text,
        "read-only",
    );
}

#[tokio::test]
async fn truncating_replacing_or_deleting_the_file_restarts_nothing() {
    let config = local("kit", json!({"starts_file": "starts"}));
    let app = TestApp::start(&config);
    app.connected("kit").await;
    let (path, broken) = (app.path("bot_config.toml"), async || {
        app.get("/state").await["broken"] == true
    });
    for spoil in [|path| fs::write(path, ""), fs::remove_file] {
        spoil(&path).unwrap();
        until(broken, |broken| *broken).await;
        assert_eq!(
            app.patch("/services/kit", json!({"enabled": false}))
                .await
                .status,
            409
        );
        app.write("new", &format!("# again\n{config}"));
        fs::rename(app.path("new"), &path).unwrap();
        until(broken, |broken| !broken).await;
    }
    assert_eq!(
        app.agent().await.inspect("").await["pid"],
        app.starts("starts")[0]
    );
}

#[tokio::test]
async fn a_swap_of_a_symlinked_folder_is_followed() {
    let dir = folder("", "");
    let at = |name: &str| dir.path().join(name);
    for (version, name) in [("..1", "\"a\""), ("..2", "\"b\"")] {
        fs::create_dir(at(version)).unwrap();
        fs::write(
            at(version).join("bot_config.toml"),
            OFF.replace("\"a\"", name),
        )
        .unwrap();
    }
    for (target, link) in [
        ("..1", "..data"),
        ("..2", "..next"),
        ("..data/bot_config.toml", "bot_config.toml"),
    ] {
        symlink(target, at(link)).unwrap();
    }
    let app = TestApp::launch(dir, &[], &[]);
    assert!(app.row("a").await.is_object());
    fs::rename(app.path("..next"), app.path("..data")).unwrap();
    app.until_row("b", Value::is_object).await;
}

#[tokio::test]
async fn three_writers_at_once_lose_no_update_and_all_copies_are_private() {
    let app = TestApp::start(OFF);
    let config = app.path("bot_config.toml").display().to_string();
    let second = TestApp::launch(
        folder("", ""),
        &["--config", &config, "--data-dir", "own"],
        &[],
    );
    let add_all = async |app: &TestApp, prefix: &str| {
        for number in 0..12 {
            app.post(
                "/services",
                json!({"name": format!("{prefix}{number}"), "command": "x", "settings": {"cwd": "."}}),
            )
            .await
            .ok();
            sleep(Duration::from_millis(5)).await;
        }
    };
    let add = |number| {
        command(&app.dir)
            .args(["add", &format!("c{number}"), "--", "x"])
            .stdout(Stdio::null())
            .spawn()
    };
    let commands: Vec<_> = (0..12).map(add).collect();
    tokio::join!(add_all(&app, "first"), add_all(&second, "second"));
    assert!(
        commands
            .into_iter()
            .all(|child| child.unwrap().wait().unwrap().success())
    );
    assert_eq!(
        (
            app.config().matches("[[mcp.servers]]").count(),
            app.settings().matches("cwd").count()
        ),
        (37, 24)
    );

    let versions = fs::read_dir(app.path(".mcp-console/history"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in versions.chain(
        [".mcp-console", ".mcp-console/journal", "mcp-console.toml"].map(|name| app.path(name)),
    ) {
        assert_eq!(
            fs::metadata(&path).unwrap().mode() & 0o077,
            0,
            "{}",
            path.display()
        );
    }
}
