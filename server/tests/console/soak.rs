//! Mixed calls while services are killed, the file is edited, and other clients and services misbehave.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tokio::time::sleep;

use crate::agent::EveryKind;
use crate::harness::*;
use crate::rogue::call_text;

/// Resident KiB, descriptors and threads.
fn footprint(app: &TestApp) -> [u64; 3] {
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", app.process.id()))
        .unwrap()
        .count() as u64;
    [
        app.process_status("VmRSS"),
        descriptors,
        app.process_status("Threads"),
    ]
}

/// One round of what a bad client and a bad service do. The sockets that it returns are left hanging.
async fn misbehave(app: &TestApp, key: &str, round: usize) -> Vec<crate::rogue::Rogue> {
    const WAYS: [&str; 6] = [
        "flood_stdout",
        "flood_log",
        "flood_stderr",
        "flood_notifications",
        "never_answer",
        "endless_line",
    ];
    let way = call_text("rogue_misbehave", json!({"how": WAYS[round % WAYS.len()]}));
    let large = call_text("rogue_echo", json!({"text": "x", "times": 4 << 20}));
    let zeros = format!(
        r#"{{"id":1,"method":"initialize","params":{{"a":[{}0]}}}}"#,
        "0,".repeat(1 << 20)
    );
    let lists = format!(
        "[{}]",
        [r#"{"id":1,"method":"tools/list"}"#; 1000].join(",")
    );
    let mut hanging = Vec::new();
    for body in [way, large, zeros, lists] {
        hanging.push(app.unread(key, &body).await);
    }
    for _ in 0..10 {
        hanging.push(app.stalled(key, 60 << 20, "{").await);
        hanging.push(app.unread("stale", "{}").await);
        hanging.push(app.rogue("POST /api/v1/sess").await);
    }
    for _ in 0..50 {
        let mut abandoned = app.unread(key, r#"{"id":1,"method":"initialize"}"#).await;
        abandoned.start_of_answer().await;
    }
    hanging
}

/// The footprint after each tenth of the time.
async fn soak(length: Duration) -> Vec<[u64; 3]> {
    let victims = local(
        "killed",
        json!({"prefix": "killed_", "starts_file": "starts"}),
    ) + &local("edited", json!({"prefix": "edited_"}))
        + &local("rogue", json!({"prefix": "rogue_"}));
    let EveryKind { app, .. } = &EveryKind::start(&victims).await;
    let (end, calls, disturbances) = (Instant::now() + length, Cell::new(0_u64), Cell::new(0));
    let call = async |seed: u64| {
        let (mut random, agent) = (
            fastrand::Rng::with_seed(seed),
            app.agent_at("/mcp", TOKEN, seed.is_multiple_of(2), json!({}))
                .await,
        );
        while Instant::now() < end {
            let prefix = *random
                .choice(&[&EveryKind::PREFIXES[..], &["killed_", "edited_"]].concat())
                .unwrap();
            let size = if random.u8(..50) == 0 {
                200_000
            } else {
                random.usize(..300)
            };
            let text = format!(
                "{seed}-{}-{}",
                calls.replace(calls.get() + 1),
                "x".repeat(size)
            );
            let reply = agent
                .call(&format!("{prefix}echo"), json!({"text": text}))
                .await;
            let failed = reply["result"]["isError"] == true || reply["error"].is_object();
            let is_right = reply["result"]["content"][0]["text"] == text;
            assert!(
                is_right || failed && !EveryKind::PREFIXES.contains(&prefix),
                "{prefix}: {reply:.300}"
            );
            sleep(Duration::from_millis(random.u64(..40))).await;
        }
    };
    let disturb = async {
        while Instant::now() < end {
            let round = disturbances.replace(disturbances.get() + 1);
            if round % 8 == 0 && app.row("killed").await["state"] == "connected" {
                send_signal(*app.starts("starts").last().unwrap(), Signal::KILL);
            }
            app.patch(
                "/services/edited",
                json!({"env": {"ROUND": round.to_string()}}),
            )
            .await
            .ok();
            app.write(
                "next",
                &format!(
                    "# {round}\n{}",
                    app.config().trim_start_matches(|c: char| c != '[')
                ),
            );
            std::fs::rename(app.path("next"), app.path("bot_config.toml")).unwrap();
            sleep(Duration::from_millis(500)).await;
        }
    };
    let rogues = async {
        let created = app.post("/keys", json!({"name": "rogue"})).await.ok();
        let mut rounds = 0;
        while Instant::now() < end {
            let _hanging = misbehave(app, created["key"].as_str().unwrap(), rounds).await;
            rounds += 1;
            sleep(Duration::from_secs(3)).await;
        }
        rounds
    };
    let watch = async {
        let mut footprints = Vec::new();
        for _ in 0..10 {
            sleep(length / 10).await;
            footprints.push(footprint(app));
        }
        footprints
    };
    let (footprints, rounds, ..) = tokio::join!(
        watch,
        rogues,
        disturb,
        futures::future::join_all((0..8).map(call))
    );
    println!(
        "{} calls, {} edits, {} kills, {rounds} rounds of misbehaviour; {footprints:?}",
        calls.get(),
        2 * disturbances.get(),
        app.starts("starts").len() - 1
    );
    footprints
}

#[tokio::test]
async fn no_reply_is_wrong_and_no_untouched_service_fails() {
    soak(Duration::from_secs(3)).await;
}

#[tokio::test]
#[ignore = "long; make soak runs it"]
async fn ten_minutes_leave_the_footprint_flat() {
    let footprints = soak(Duration::from_secs(600)).await;
    let least = |part: &[[u64; 3]], measure: usize| {
        part.iter()
            .map(|footprint| footprint[measure])
            .min()
            .unwrap()
    };
    // A sample may fall into a round of misbehaviour, and abandoned sessions grow up to their budget.
    for (measure, slack) in [32 << 10, 50, 4].into_iter().enumerate() {
        assert!(
            least(&footprints[7..], measure) <= least(&footprints[1..4], measure) + slack,
            "{footprints:?}"
        );
    }
}
