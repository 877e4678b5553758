//! Whatever a typo does to a file, its text shows no secret, keeps its lines, and unmasks to what it was.

use mcp_console_config::{Masker, Snapshot};
use model::File;

/// Each secret has `zq9` at its start, middle and end, so that any piece of one is found.
const CONFIG: &str = r#"[inner]
version = "8.1.0" # 版本

[bot]
qq_account = 1234567 # the bot's account
api_key = "zq9Xk2zq9Lm4zq9"
# token = "zq9-old-zq9"
# the old one was zq9Ab77zq9
certificate = """
zq9MIIBzq9Ab12zq9
zq9Cd34zq9Ef56zq9==
"""
allowed = ['zq9a1zq9', "zq9b2zq9"]

[mcp]
enable = true

[[mcp.servers]]
name = "notes"
command = "npx"
args = [
    "--token",
    "zq9c3zq9d4zq9", # 令牌
]
env = { KEY = "zq9 e5 zq9#zq9,zq9=zq9", name = "zq9f6zq9" }

[[mcp.servers]]
name = "tracker"
transport = "streamable_http"
url = "https://me:zq9g7zq9@example.com/mcp?key=zq9h8zq9"
authorization = { mode = "bearer", bearer_token = "zq9i9\"zq9" }

[mcp.servers.headers]
X-Key = '''zq9j0zq9'''

[webui]
servers = [{name = "a", env = {name = "zq9k1zq9"}, token = "zq9l2zq9"}]
"#;

const SETTINGS: &str = r#"[sampling]
base_url = "http://example.com/v1?key=zq9m3zq9"
api_key = "zq9n4zq9"

[services."新 名"]
oauth_client_secret = 'zq9o5zq9'
"#;

const SLIPS: [&str; 14] = [
    "", "", "", "\"", "'", "\"\"\"", "'''", "[", "]", "{", "=", "#", "\n", "“",
];

/// Slips are made at the marks and spaces, where the reading of a text is decided.
fn with_typo(text: &str, random: &mut fastrand::Rng) -> String {
    let marks: Vec<_> = text
        .match_indices(['"', '\'', '[', ']', '{', '}', '=', ',', ' ', '\n'])
        .collect();
    let (at, _) = marks[random.usize(..marks.len())];
    let slip = SLIPS[random.usize(..SLIPS.len())];
    let removed = usize::from(slip.is_empty() || random.bool());
    format!("{}{slip}{}", &text[..at], &text[at + removed..])
}

fn files_with(file: File, text: &str) -> Snapshot {
    Snapshot::of(mcp_console_config::ByFile::new(|each| {
        (each == file).then(|| text.to_owned())
    }))
}

#[test]
fn a_broken_file_shows_no_secret_and_loses_nothing() {
    let masker = Masker::new(b"key");
    let mut random = fastrand::Rng::with_seed(13);
    let mut checked = 0;
    for (file, sound, rounds) in [(File::Config, CONFIG, 600), (File::Settings, SETTINGS, 200)] {
        let before = files_with(file, sound);
        assert!(before.is_sound());
        for _ in 0..rounds {
            let text = (0..random.usize(1..=2))
                .fold(sound.to_owned(), |text, _| with_typo(&text, &mut random));
            let now = files_with(file, &text);
            let shown = masker.text(file, &now).unwrap();
            let Some(broken) = now.broken() else { continue };

            let said = format!(
                "{}\n{:?}\n{broken:?}",
                shown.text,
                masker.diff(&before, &now)
            );
            let leak = said
                .lines()
                .find(|line| line.contains("zq9") || line.contains("1234567"));
            assert_eq!(leak, None, "from:\n{text}");
            assert_eq!(shown.text.matches('\n').count(), text.matches('\n').count());
            assert_eq!(masker.unmask_text(file, &now, &shown.text), Ok(text));
            checked += 1;
        }
    }
    assert!(checked > 500);
}

#[test]
fn any_text_is_masked_and_unmasked() {
    let pieces = [
        &SLIPS[..],
        &[
            "a", "é", "\\", "\r", " ", "\u{3000}", "servers", "}", ",", ".",
        ],
    ]
    .concat();
    let masker = Masker::new(b"key");
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..3000 {
        let noise: String = (0..random.usize(..24))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let text = format!("oops\n{noise}");
        let now = files_with(File::Config, &text);
        let shown = masker.text(File::Config, &now).unwrap().text;
        assert_eq!(
            masker.unmask_text(File::Config, &now, &shown),
            Ok(text.replace("\r\n", "\n"))
        );
    }
}
