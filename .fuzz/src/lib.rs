//! Each function takes any bytes, and panics if a promise is broken. `cases/` holds the seeds and what fuzzing found.

use bytes::Bytes;
use config::{Edit, Masker, Path, Snapshot, Texts, apply_to_value, parse_value, patch, same};
use hub::launch::{Variables, parse_env_file, references};
use model::File;
use protocol::{Incoming, reply, request};
use serde_json::{Value, json};

/// What is relayed is one line, and means what was sent.
pub fn envelope(input: &[u8]) {
    let (relayed, part) = match Incoming::parse(&Bytes::copy_from_slice(input)) {
        Ok(Incoming::Request { id, method, params }) => (request(&id, &method, &params), "params"),
        Ok(Incoming::Reply { id, outcome }) => (
            reply(&id, &outcome),
            if outcome.is_ok() { "result" } else { "error" },
        ),
        _ => return,
    };
    assert!(!relayed.contains(&b'\n') && !relayed.contains(&b'\r'));
    if let Some(sent) = serde_json::from_slice::<Value>(input)
        .ok()
        .filter(|sent| !sent[part].is_null())
    {
        assert_eq!(
            serde_json::from_slice::<Value>(&relayed).expect("it is JSON")[part],
            sent[part]
        );
    }
}

/// Any text is read or refused, as each kind of file.
pub fn import(input: &[u8]) {
    for name in [
        "mcp.json",
        "config.toml",
        "config.yaml",
        "README.md",
        "pasted text",
    ] {
        let _ = import::read(name, input);
    }
}

/// The input is a start, an opening and a closing, with `|` between them. No repetition of the last
/// two overflows a thread's stack, in any syntax.
pub fn nesting(input: &[u8]) {
    let text = String::from_utf8_lossy(&input[..input.len().min(300)]).into_owned();
    let read = move || {
        let [start, opening, closing] = text.split('|').collect::<Vec<_>>()[..] else {
            return;
        };
        for times in [20, 70, 600] {
            let nested = [start, &opening.repeat(times), &closing.repeat(times)].concat();
            let _ = parse_value(&nested);
            import(nested.as_bytes());
        }
    };
    std::thread::spawn(read).join().expect("nothing panics");
}

/// The input is both an env file and a text to expand. Only references change.
pub fn variables(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut variables = Variables::new(parse_env_file(&text).unwrap_or_default());
    let lenient = variables.expand_leniently(&text);
    if let Ok(strict) = variables.expand(&text) {
        assert_eq!(strict, lenient);
    }
    let first = references(&text).next();
    let plain_end = first.map_or(text.len(), |first| first.range.start);
    assert!(lenient.starts_with(&text[..plain_end]));
}

/// Any text, sound or broken, can be masked and unmasked. An edit of a sound one is made, and
/// means just that edit.
pub fn edit(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let before = Snapshot::of(Texts {
        config: Some(text.to_string()),
        services: None,
        settings: None,
    });
    let masker = Masker::new(b"key");
    let shown = masker.text(File::Config, &before).expect("it is text").text;
    if !text.contains(model::secret::HIDDEN) {
        let unmasked = masker
            .unmask_text(File::Config, &before, &shown)
            .expect("each mask is known");
        let revealed = Masker::revealed_text(File::Config, &before)
            .expect("it is text")
            .text;
        assert_eq!(unmasked.trim_end(), revealed.trim_end());
    }
    if !before.is_sound() {
        return;
    }

    let servers = Path::of(&["mcp", "servers"]);
    let edits = [
        Edit::Set(servers.index(0).key("enabled"), false.into()),
        Edit::Set(servers.index(0).key("env").key("A b"), "\"\n".into()),
        Edit::Remove(servers.index(0)),
        Edit::Move {
            array: servers.clone(),
            from: 0,
            to: 1,
        },
        Edit::Insert(
            servers,
            before.config.services.len(),
            vec![json!({"name": "new", "env": {"A": "b"}})],
        ),
    ];
    for edit in edits {
        let mut intended = parse_value(&text).expect("it parsed before");
        if apply_to_value(&mut intended, &edit).is_none() {
            assert!(
                cannot_apply(&edit, &before),
                "{edit:?} was refused for:\n{text}"
            );
            continue;
        }
        let Ok(edited) = patch(&text, std::slice::from_ref(&edit)) else {
            panic!("{edit:?} was refused for:\n{text}");
        };
        let is_as_intended = parse_value(&edited).is_ok_and(|actual| same(&intended, &actual));
        assert!(is_as_intended, "{edit:?} gave:\n{edited}");
    }
}

/// The only refusals that are meant: the service is not there, or its `env` is no table.
fn cannot_apply(edit: &Edit, files: &Snapshot) -> bool {
    let services = files.config.services.len();
    let env_path = Path::of(&["mcp", "servers"]).index(0).key("env");
    let env = files.raw(File::Config, &env_path);
    let env_is_no_table = !env.is_null() && !env.is_object();
    match edit {
        Edit::Set(path, _) => services == 0 || (path.0.starts_with(&env_path.0) && env_is_no_table),
        Edit::Remove(_) => services == 0,
        Edit::Move { .. } => services < 2,
        _ => false,
    }
}

#[test]
fn the_cases_and_seeded_variations_of_them_pass() {
    let mut random = fastrand::Rng::with_seed(8);
    for (name, check) in [
        ("envelope", envelope as fn(&[u8])),
        ("import", import),
        ("variables", variables),
        ("edit", edit),
    ] {
        for case in std::fs::read_dir(format!("cases/{name}")).unwrap() {
            let original = std::fs::read(case.unwrap().path()).unwrap();
            check(&original);
            for _ in 0..200 {
                // A short piece from one place replaces a few bytes in another.
                let from = random.usize(..original.len());
                let to = random.usize(..original.len());
                let piece = &original[from..original.len().min(from + random.usize(..12))];
                let rest = &original[original.len().min(to + random.usize(..6))..];
                check(&[&original[..to], piece, rest].concat());
            }
        }
    }
}

#[test]
fn no_nesting_overflows_the_stack() {
    for case in std::fs::read_dir("cases/nesting").unwrap() {
        nesting(&std::fs::read(case.unwrap().path()).unwrap());
    }
}

#[test]
fn each_shape_of_the_list_of_services_can_be_edited() {
    for text in [
        "",
        "[bot]",
        "mcp = {}",
        "mcp.enable = true",
        "mcp = { servers = [{}, {}] }",
        "mcp.servers = [{ env.A = 'b' }]",
        "[mcp.client]",
        "[mcp]\nservers = [] # none",
        "[[mcp.servers]]\nenv = 1",
        "[[mcp.servers]]\nenv = []",
        "[[mcp.servers]]\nenv = nan",
        "[[mcp.servers]]\nenv = 1979-05-27",
        "[[mcp.servers]]\n[[mcp.servers.env]]",
        "[[mcp.servers]]\n[mcp.servers.env.inner]",
        "[[mcp.servers]]\n[mcp.servers.enabled]",
        "[[mcp.servers]]\n[bot]\n[mcp.servers.env]\n[[mcp.servers]]",
    ] {
        edit(text.as_bytes());
    }
}
