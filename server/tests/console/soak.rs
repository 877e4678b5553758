//! Mixed calls while services are killed and the file is edited.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tokio::time::sleep;

use crate::agent::EveryKind;
use crate::harness::*;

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

/// The footprint after each tenth of the time.
async fn soak(length: Duration) -> Vec<[u64; 3]> {
    let victims = local(
        "killed",
        json!({"prefix": "killed_", "starts_file": "starts"}),
    ) + &local("edited", json!({"prefix": "edited_"}));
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
    let watch = async {
        let mut footprints = Vec::new();
        for _ in 0..10 {
            sleep(length / 10).await;
            footprints.push(footprint(app));
        }
        footprints
    };
    let footprints = tokio::join!(watch, disturb, futures::future::join_all((0..8).map(call))).0;
    println!(
        "{} calls, {} edits, {} kills; {footprints:?}",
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
    for (measure, slack) in [4096, 10, 4].into_iter().enumerate() {
        assert!(
            least(&footprints[7..], measure) <= least(&footprints[1..4], measure) + slack,
            "{footprints:?}"
        );
    }
}
