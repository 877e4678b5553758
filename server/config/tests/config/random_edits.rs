//! Random edits of random files change what was asked and nothing else.

mod owners;

use mcp_console_config::{Change, Edit, parse_value};
use model::File;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::{Folder, servers};

/// Ways to write one service. `N` becomes its number, so every comment can be traced to its owner.
const TABLES: [&str; 6] = [
    "[[mcp.servers]]\nname = \"sN\"\ncommand = 'x'\n",
    "# N: heading\n[[mcp.servers]] # N: header\nname = \"sN\" # N: name\ncommand = \"x\"\nargs = [\"a\", 'b']\nenv = { A = \"1\" }\nextra = 1979-05-27\n",
    "[[mcp.servers]]\nname = \"sN\"\nenabled = true\ncommand = \"x\"\nargs = [\n    \"a\",\n    \"b\",\n]\nread_timeout_seconds = 300\n\n[mcp.servers.env]\n\n# N: token\n[mcp.servers.authorization]\nmode = \"none\"\nbearer_token = \"tN\"\n",
    "  [[ mcp . \"servers\" ]]\n\t\"name\"='sN'\n\tenv.A = \"1\"\n\tcommand = \"\"\"\n# x\"\"\"\n\tenv . B = \"2\"\n",
    "[[mcp.servers]]\nname = \"sN\"\ncommand = \"x\"\nenv = {\n  # N: variables\n  A = \"1\",\n  B = \"2\",\n}\nargs = [ # N: arguments\n \"a\", \"b\"\n , \"c\" ]\n",
    "[[mcp.servers]]\nname = \"sN\"\ncommand = \"x\"\nargs = []\nenv = { }\n",
];
const INLINE: [&str; 3] = [
    "{name = \"sN\", enabled = true, command = \"x\", args = [], env = {}, authorization = {mode = \"none\", bearer_token = \"tN\"}}",
    "{ name='sN',command='x',env.A='1',args=['a'],env.B='2' }",
    "{ name = \"sN\", command = \"x\", args = [\"a\", \"b\", \"c\"], env = { A = \"1\", B = \"2\" }, extra = [1, {x = 2}] }",
];
const HEADS: [&str; 3] = [
    "",
    "# top\n\n[bot]\nb.x = 1\nc = 'é'\nb.y = 2\n\n",
    "[inner]\r\nversion = \"1\"\n",
];
const TAILS: [&str; 3] = [
    "",
    "\n# about\n[zed]\ns = '''\n[[mcp.servers]]\n'''\n",
    "[zed]\nz = 1 # end",
];

#[derive(Clone, Debug)]
enum Action {
    Patch(Value),
    Add(String),
    Delete,
    MoveTo(usize),
}

fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        "[abc]",
        "[a-c\"'\\\\\n\r\t\u{1b}\u{7f} #=,.{}\\[\\]中]{0,6}"
    ]
}

fn action() -> impl Strategy<Value = Action> {
    let patch = prop_oneof![
        any::<bool>().prop_map(|on| json!({"enabled": on})),
        text().prop_map(|text| json!({"command": format!("x{text}")})),
        prop::collection::vec(text(), 0..4).prop_map(|args| json!({"args": args})),
        ("[AB]|C D", prop::option::of(text()))
            .prop_map(|(name, value)| json!({"env": {name: value}})),
        Just(json!({"env": null})),
        text().prop_map(|token| json!({"authorization": {"bearer_token": token}})),
        (1..2000).prop_map(|half| json!({"read_timeout_seconds": f64::from(half) / 2.0})),
    ];
    prop_oneof![
        6 => patch.prop_map(Action::Patch),
        1 => text().prop_map(Action::Add),
        1 => Just(Action::Delete),
        2 => any::<usize>().prop_map(Action::MoveTo),
    ]
}

/// The text before `[mcp]`, the section, and the text after it.
fn file() -> impl Strategy<Value = [String; 3]> {
    let numbered = |shapes: Vec<&str>| -> Vec<String> {
        shapes
            .iter()
            .enumerate()
            .map(|(n, shape)| shape.replace('N', &n.to_string()))
            .collect()
    };
    let some = |shapes: &'static [&'static str]| {
        prop::collection::vec(prop::sample::select(shapes), 0..4).prop_map(numbered)
    };
    let section = prop_oneof![
        (
            some(&TABLES),
            prop::sample::select(&["", "\n", "\n# kept\n\n"][..])
        )
            .prop_map(|(entries, gap)| format!("[mcp] # kept\n{gap}{}", entries.join(gap))),
        some(&INLINE)
            .prop_map(|entries| format!("[mcp]\nservers = [{}] # kept\n", entries.join(", "))),
        some(&INLINE).prop_map(|entries| format!(
            "[mcp]\nservers = [ # kept\n  {}\n]\n",
            entries.join(",\n  ")
        )),
    ];
    (
        prop::sample::select(&HEADS[..]),
        section,
        prop::sample::select(&TAILS[..]),
        any::<(bool, bool)>(),
    )
        .prop_map(|(head, section, tail, (crlf, bom))| {
            let ends = |text: &str| {
                if crlf {
                    text.replace("\r\n", "\n").replace('\n', "\r\n")
                } else {
                    text.into()
                }
            };
            [
                format!("{}{}", if bom { "\u{feff}" } else { "" }, ends(head)),
                ends(&section),
                ends(tail),
            ]
        })
}

fn merge(target: &mut Value, patch: &Value) {
    for (key, value) in patch.as_object().unwrap() {
        match value {
            Value::Null => drop(target.as_object_mut().map(|table| table.remove(key))),
            Value::Object(_) => merge(&mut target[key], value),
            _ => target[key] = value.clone(),
        }
    }
}

/// What the entries mean, with defaults filled in, and their unknown key.
fn meaning(entries: &[Value]) -> Vec<(model::Service<String>, Value)> {
    entries
        .iter()
        .map(|entry| {
            (
                model::read_service(entry).0.revealed(),
                entry["extra"].clone(),
            )
        })
        .collect()
}

fn entries(text: &str) -> Vec<Value> {
    servers()
        .get(&parse_value(text).unwrap())
        .as_array()
        .cloned()
        .unwrap_or_default()
}

fn save(folder: &Folder, edit: Edit) {
    let mut change = Change::default();
    change.push(File::Config, edit);
    folder
        .store
        .save(&mcp_console_config::Write::default(), |_| {
            Ok::<_, mcp_console_config::Error>(change)
        })
        .unwrap();
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(8741), failure_persistence: None, ..Config::default() })]

    #[test]
    fn change_nothing_else(parts in file(), actions in prop::collection::vec((any::<usize>(), action()), 1..6)) {
        let folder = Folder::with(parts.concat());
        for (round, (pick, action)) in actions.into_iter().enumerate() {
            let before = folder.text();
            let mut expected = entries(&before);
            let index = pick % expected.len().max(1);
            let mut may_lose = None;
            match action {
                Action::Add(argument) => {
                    let entry = json!({"name": format!("new{round}"), "command": "x", "args": [argument]});
                    save(&folder, Edit::Insert(servers(), index, vec![entry.clone()]));
                    expected.insert(index, entry);
                }
                _ if expected.is_empty() => continue,
                Action::Patch(patch) => {
                    folder.patch_service(index, &patch).unwrap();
                    merge(&mut expected[index], &patch);
                    may_lose = (patch == json!({"env": null})).then(|| expected[index]["name"].clone());
                }
                Action::Delete => {
                    save(&folder, Edit::Remove(servers().index(index)));
                    may_lose = Some(expected.remove(index)["name"].clone());
                }
                Action::MoveTo(to) => {
                    let to = to % expected.len();
                    save(&folder, Edit::Move { array: servers(), from: index, to });
                    let moved = expected.remove(index);
                    expected.insert(to, moved);
                }
            }

            let after = folder.text();
            prop_assert_eq!(meaning(&entries(&after)), meaning(&expected), "{}", after);
            prop_assert!(after.starts_with(&parts[0]) && after.ends_with(parts[2].trim_start()), "{}", after);
            prop_assert_eq!(after.matches("# kept").count(), before.matches("# kept").count(), "{}", after);
            if parts[1].contains('\r') {
                prop_assert_eq!(after.matches('\n').count(), after.matches("\r\n").count(), "{}", after);
            }
            for n in (0..4).filter(|n| may_lose != Some(json!(format!("s{n}")))) {
                let comment = format!("# {n}:");
                prop_assert_eq!(after.matches(&comment).count(), before.matches(&comment).count(), "{}", after);
            }
        }
    }

    #[test]
    fn adding_then_deleting_gives_the_same_bytes(parts in file(), pick in any::<usize>()) {
        let folder = Folder::with(parts.concat());
        let count = entries(&folder.text()).len();
        prop_assume!(count > 0 && (parts[2].is_empty() || parts[2].starts_with(['\r', '\n'])));
        let index = if pick % 2 == 0 || !parts[1].contains("servers = [") { count } else { pick % count };
        save(&folder, Edit::Insert(servers(), index, vec![json!({"name": "new", "command": "x"})]));
        save(&folder, Edit::Remove(servers().index(index)));
        prop_assert_eq!(folder.text(), parts.concat());
    }
}
