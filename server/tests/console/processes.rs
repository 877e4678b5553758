//! What services are started with, and that none is left behind.

use std::time::Instant;

use rustix::process::Signal;

use crate::harness::*;

/// A shell, a child that speaks MCP, a child that does not, and one in a process group of its own. The
/// first three ignore EOF and SIGTERM.
async fn stubborn_family() -> (TestApp, Vec<u32>) {
    let script = "trap '' TERM; echo $$ >> starts; sleep 120 & echo $! >> starts; timeout 120 sleep 120 & echo $! >> starts; \"$0\" \"$1\"; wait";
    let args = json!([
        "-c",
        script,
        testkit(),
        json!({"stubborn": true, "starts_file": "starts"}).to_string()
    ]);
    let app = TestApp::start(&format!(
        "[[mcp.servers]]\nname = \"kit\"\ncommand = \"sh\"\nargs = {args}\n"
    ));
    app.connected("kit").await;
    let family = app.starts("starts");
    assert_eq!(family.iter().filter(|pid| is_running(**pid)).count(), 4);
    (app, family)
}

#[tokio::test]
async fn fault_01_disabling_ends_the_whole_family() {
    let (app, family) = stubborn_family().await;
    app.patch("/services/kit", json!({"enabled": false}))
        .await
        .ok();
    futures::future::join_all(family.into_iter().map(until_gone)).await;
}

#[tokio::test]
async fn nothing_outlives_the_console_however_it_ends() {
    let end = async |signal| {
        let (app, family) = stubborn_family().await;
        send_signal(app.process.id(), signal);
        futures::future::join_all(family.into_iter().chain([app.process.id()]).map(until_gone))
            .await;
    };
    futures::future::join_all([Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL].map(end))
        .await;
}

#[tokio::test]
async fn a_reaper_that_dies_is_replaced_and_shown() {
    let (app, family) = stubborn_family().await;
    let reaper = async || {
        let arguments = ["-P", &app.process.id().to_string(), "-f", " reaper$"];
        let found = std::process::Command::new("pgrep").args(arguments).output();
        String::from_utf8(found.unwrap().stdout)
            .unwrap()
            .trim()
            .parse::<u32>()
            .ok()
    };
    let first = until(reaper, Option::is_some).await;
    send_signal(first.unwrap(), Signal::KILL);
    until(reaper, |now| now.is_some() && *now != first).await;
    let state = app.get("/state").await;
    assert_eq!(state["restarted_tasks"][0]["params"]["name"], "reaper");

    send_signal(app.process.id(), Signal::KILL);
    futures::future::join_all(family.into_iter().map(until_gone)).await;
}

#[tokio::test]
async fn on_sigterm_a_short_call_finishes_and_an_endless_one_does_not_hold_the_console() {
    let app = TestApp::start(&local("kit", json!({"calls_file": "calls"})));
    app.all_connected().await;
    let agent = app.agent().await;
    let terminate = async {
        until(
            async || app.read("calls"),
            |calls| calls.lines().count() == 2,
        )
        .await;
        send_signal(app.process.id(), Signal::TERM);
        until_gone(app.process.id()).await;
    };
    let endless = agent
        .prepare(
            "tools/call",
            json!({"name": "misbehave", "arguments": {"how": "never_answer"}}),
        )
        .send();
    assert_eq!(
        tokio::join!(agent.text("sleep", json!({"ms": 800})), endless, terminate).0,
        "slept"
    );
}

#[tokio::test]
async fn a_killed_service_answers_again_and_a_crash_loop_backs_off() {
    let crashing = "[[mcp.servers]]\nname = \"loop\"\ncommand = \"false\"\n";
    let app = TestApp::start(&(local("kit", json!({"starts_file": "starts"})) + crashing));
    app.connected("kit").await;
    send_signal(app.starts("starts")[0], Signal::KILL);
    until_gone(app.starts("starts")[0]).await;
    app.until_row("kit", |row| row["recovered_from"].is_object())
        .await;
    assert_eq!(
        app.agent().await.inspect("").await["pid"],
        app.starts("starts")[1]
    );
    app.until_row("loop", |row| {
        row["retry_at"].as_u64() > Some(model::now_ms() + 2000)
    })
    .await;
}

#[tokio::test]
async fn fault_05_slow_services_start_in_turns_and_waiting_is_no_timeout() {
    // A service that never answers keeps its turn for a second, so 160 of them make a queue of five seconds.
    const AT_ONCE: usize = 32;
    const SILENT: usize = 5 * AT_ONCE;
    let silent = |number: usize| {
        let args = json!(["-c", "echo $$ >> starts; exec sleep 120"]);
        format!("[[mcp.servers]]\nname = \"s{number}\"\ncommand = \"sh\"\nargs = {args}\n")
    };
    let config: String = (0..SILENT).map(silent).collect();
    let launched = Instant::now();
    let app = TestApp::start(&config);
    // A slow machine only raises this bound, so it cannot fail the test.
    let started_in_turns = async || {
        let started = app.starts("starts").len();
        let rounds = 1 + launched.elapsed().as_secs() as usize;
        assert!(started <= rounds * AT_ONCE, "{started} in {rounds} rounds");
        started
    };
    until(&started_in_turns, |started| *started > 0).await;

    // Both join the end of the queue, which is longer than their timeout.
    let quick = json!({"starts_file": "quick-starts"}).to_string();
    for (name, command, args) in [
        ("quick", testkit(), json!([quick])),
        ("never", "sleep".into(), json!(["120"])),
    ] {
        let settings = json!({"startup_timeout_seconds": 3});
        let service = json!({"name": name, "command": command, "args": args, "settings": settings});
        app.post("/services", service).await.ok();
    }
    until(&started_in_turns, |started| *started == SILENT).await;

    assert!(app.connected("quick").await["recovered_from"].is_null());
    assert_eq!(app.starts("quick-starts").len(), 1);
    let never = app.until_row("never", |row| row["state"] == "error").await;
    assert_eq!(never["reason"]["code"], "startup_timeout");
}

/// Row 9's other half, PATHEXT and quoting for `cmd.exe`, is left to `which` and the standard library.
#[tokio::test]
async fn fault_09_arguments_arrive_intact_and_fault_10_no_child_sees_the_consoles_secrets() {
    let dir = folder("", "");
    let program = dir.path().join("a folder/the kit");
    std::fs::create_dir(program.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(testkit(), &program).unwrap();
    let app = TestApp::launch(dir, &[], &[("CLOUD_SECRET", "hidden-value")]);
    let args = ["{}", "a<b", "$(touch made); `x` \"y\" *", ""];
    let env = json!({"GIVEN": "given-value"});
    let service = json!({"name": "kit", "command": program, "args": args, "env": env});
    app.post("/services", service).await.ok();
    app.connected("kit").await;
    let seen = app.agent().await.inspect("").await;
    assert_eq!(seen["args"], json!(args[1..]));
    let seen = seen.to_string();
    // The service does report its variables, so the absence of the others means something.
    assert_has(&seen, "given-value");
    assert!(!seen.contains("hidden-value"), "{seen}");
    assert!(!seen.contains(TOKEN), "{seen}");
}
