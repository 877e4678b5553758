//! What services are started with, and that none is left behind.

use std::time::Duration;

use rustix::process::Signal;

use crate::harness::*;

/// A shell, a child that speaks MCP and a child that does not. All of them ignore EOF and SIGTERM.
async fn stubborn_family() -> (TestApp, Vec<u32>) {
    let script =
        "trap '' TERM; echo $$ >> starts; sleep 120 & echo $! >> starts; \"$0\" \"$1\"; wait";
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
    assert_eq!(family.iter().filter(|pid| is_running(**pid)).count(), 3);
    (app, family)
}

#[tokio::test]
async fn fault_01_disabling_ends_the_whole_process_group() {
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
        row["retry_at"].as_u64() > Some(hub::now_ms() + 2000)
    })
    .await;
}

#[tokio::test]
async fn fault_05_slow_services_start_in_turns_and_waiting_is_no_timeout() {
    // Ready only once the gate opens, so the starts before that show how many are let in at once.
    let script = "echo $$ >> starts; until [ -e gate ]; do sleep 0.5; done; exec \"$0\"";
    let entry = |number| {
        format!(
            "[[mcp.servers]]\nname = \"s{number}\"\ncommand = \"sh\"\nargs = {}\n",
            json!(["-c", script, testkit()])
        )
    };
    let app = TestApp::start(&(0..100).map(entry).collect::<String>());
    let first = until(async || app.starts("starts").len(), |started| *started > 0).await;
    assert!(first < 100);
    until(
        async || app.starts("starts").len(),
        |started| *started == 100,
    )
    .await;
    tokio::time::sleep(Duration::from_millis(100)).await;
    app.write("gate", "");
    app.all_connected().await;
    assert_eq!(app.starts("starts").len(), 100);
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
    app.post(
        "/services",
        json!({"name": "kit", "command": program, "args": args}),
    )
    .await
    .ok();
    app.connected("kit").await;
    let seen = app.agent().await.inspect("").await;
    assert_eq!(seen["args"], json!(args[1..]));
    assert!(
        !seen.to_string().contains("hidden-value") && !seen.to_string().contains(TOKEN),
        "{seen}"
    );
}
