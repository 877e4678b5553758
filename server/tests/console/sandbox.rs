//! What a sandboxed service can and cannot reach. Published servers and uvx are in the browser's tests.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::harness::*;

/// Writes the name of each attempt that works, and then becomes the testkit.
const PROBE: &str = r#"
import os, socket, sys
tcp, udp, testkit = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
attempts = {
    "read": lambda: open("notes/a"),
    "write-read-only": lambda: open("notes/b", "w"),
    "temp": lambda: open(os.environ["TMPDIR"] + "/a", "w"),
    "shared-temp": lambda: os.listdir("/tmp"),
    "config": lambda: open("bot_config.toml"),
    "data": lambda: open(".mcp-console/mask-key"),
    "through-link": lambda: open("notes/link"),
    "others-arguments": lambda: open(f"/proc/{os.getppid()}/cmdline"),
    "signal": lambda: os.kill(os.getppid(), 0),
    "tcp": lambda: socket.create_connection(("127.0.0.1", tcp)),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"a", ("127.0.0.1", udp)),
    "unix": lambda: socket.socket(socket.AF_UNIX).connect("work/socket"),
    "datagram-pair": lambda: socket.socketpair(type=socket.SOCK_DGRAM),
}
worked = []
for name, attempt in attempts.items():
    try:
        attempt()
        worked.append(name)
    except PermissionError:
        pass
open("work/worked", "w").write(" ".join(worked))
os.execv(testkit, [testkit, "{}"])
"#;

fn sandbox(read: &str, rest: &str) -> String {
    format!(
        "[services.a]\nsandbox = {{ read = ['{read}', '{}']{rest} }}\n",
        testkit()
    )
}

#[tokio::test]
async fn a_service_reaches_only_what_its_sandbox_names() {
    let (tcp, udp) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    let ports =
        [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port().to_string());
    let args = json!(["-I", "-c", PROBE, ports[0], ports[1], testkit()]);
    let config = format!("[[mcp.servers]]\nname = 'a'\ncommand = 'python3'\nargs = {args}\n");
    for (network, expected) in [(false, "read temp"), (true, "read temp tcp udp")] {
        let dir = folder(
            &config,
            &sandbox(
                "notes",
                &format!(", write = ['work', 'work/out'], network = {network}"),
            ),
        );
        let at = |name| dir.path().join(name);
        ["notes", "work"]
            .into_iter()
            .for_each(|name| fs::create_dir(at(name)).unwrap());
        fs::write(at("notes/a"), "").unwrap();
        std::os::unix::fs::symlink(at("bot_config.toml"), at("notes/link")).unwrap();
        // An earlier run may have put a link in the place of a folder.
        std::os::unix::fs::symlink(at(".mcp-console"), at("work/out")).unwrap();
        fs::create_dir(at(".mcp-console")).unwrap();
        let _unix = UnixListener::bind(at("work/socket")).unwrap();
        let app = TestApp::launch(dir, &[], &[]);
        assert!(app.connected("a").await["risky_folder"].is_null());
        assert_eq!(app.read("work/worked"), expected);
    }
}

#[tokio::test]
async fn a_row_warns_of_a_folder_that_has_the_consoles_files() {
    let in_sandbox = TestApp::with_settings(&local("a", json!({})), &sandbox(".", ""));
    let as_argument = TestApp::start(&local("a", json!({})).replace("\"{}\"]", "\"{}\", \"~\"]"));
    for app in [in_sandbox, as_argument] {
        assert_eq!(
            app.connected("a").await["risky_folder"],
            json!(app.dir.path())
        );
    }
}

#[tokio::test]
async fn a_service_never_starts_outside_a_sandbox_that_may_be_meant_for_it() {
    let good = sandbox("/usr", "");
    for (settings, reason) in [
        (sandbox("missing", ""), "cannot be opened"),
        (sandbox("/usr", ", netwrok = true"), "“network”"),
        (
            good.replace("services", "service"),
            "settings file is mended",
        ),
        (good.clone() + "broken = [", "settings file is mended"),
    ] {
        let app = TestApp::with_settings(&local("a", json!({})), &settings);
        assert_has(&app.failed("a").await, reason);
    }

    let app = TestApp::with_settings(&local("a", json!({})), &good);
    app.connected("a").await;
    app.write("bot_config.toml", &local("renamed", json!({})));
    app.post("/reload", json!({})).await.ok();
    let row = app
        .until_row("renamed", |row| row["withheld"] == true)
        .await;
    assert_eq!(row["reason"]["code"], "waits_for_sandbox");
}
