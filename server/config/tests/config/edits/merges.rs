//! What a merge patch does with the comments near the values that it changes.

use std::fs;

use mcp_console_config::{Change, Path, Write};
use model::File;
use serde_json::{Value, json};

use crate::Folder;

#[track_caller]
fn check(before: &str, patch: Value, after: &str) {
    let entry = |lines: &str| format!("[[mcp.servers]]\nname = 'git'\nenabled = false\n{lines}");
    let folder = Folder::with(entry(before));
    folder.patch_service(0, &patch).unwrap();
    assert_eq!(folder.text(), entry(after));
}

#[track_caller]
fn check_settings(before: &str, patch: Value, after: &str) {
    let folder = Folder::with("[mcp]\n");
    fs::write(&folder.store.paths.settings, before).unwrap();
    let defaults = json!({"groups": {}, "services": {"git": model::ServiceSettings::default()}});
    let root = Path::default();
    let saved = folder.store.save(&Write::default(), |now| {
        let mut change = Change::default();
        change.merge(
            File::Settings,
            &root,
            now.raw(File::Settings, &root),
            &patch,
            &defaults,
        );
        Ok::<_, mcp_console_config::Error>(change)
    });
    saved.unwrap();
    assert_eq!(
        fs::read_to_string(&folder.store.paths.settings).unwrap(),
        after
    );
}

#[test]
fn a_renamed_variable_keeps_its_comments_and_place() {
    for shape in [
        "[mcp.servers.env]\n# Above\n@ = 'v' # beside\nLAST = '1'\n",
        "# Above\nenv.@ = 'v' # beside\nenv.LAST = '1'\n",
        "env = { @ = 'v', LAST = '1' } # beside\n",
    ] {
        let before = shape.replace('@', "OLD");
        let after = shape.replace('@', "NEW");
        check(&before, json!({"env": {"OLD": null, "NEW": "v"}}), &after);
        check(&before, json!({"env": {"NEW": "v", "OLD": null}}), &after);
        check(
            &before,
            json!({"env": {"OLD": null, "NEW": "w"}}),
            &after.replace("'v'", "'w'"),
        );
    }
}

#[test]
fn several_renames_are_paired_by_value() {
    check(
        "[mcp.servers.headers]\nA = '1' # one\nB = '2' # two\nC = '3' # three\n",
        json!({"headers": {"A": null, "B": null, "C": null, "Y": "2", "X": "1", "Z": "4"}}),
        "[mcp.servers.headers]\nX = '1' # one\nY = '2' # two\nZ = \"4\"\n",
    );
}

#[test]
fn one_setting_that_replaces_another_is_no_rename() {
    check(
        "command = 'x' # local\n",
        json!({"command": null, "url": "http://h/"}),
        "url = \"http://h/\"\n",
    );
}

#[test]
fn a_renamed_group_or_tool_keeps_its_comments() {
    check_settings(
        "# Team\n[groups.old] # c\nservices = ['git'] # few\ndiscovery = true\n\n[groups.last]\nservices = []\n",
        json!({"groups": {"old": null, "new": {"services": ["git", "web"]}}}),
        "# Team\n[groups.new] # c\nservices = ['git', \"web\"] # few\n\n[groups.last]\nservices = []\n",
    );
    check_settings(
        "[services.git.rename_tools]\nlog = 'history' # clashes\n",
        json!({"services": {"git": {"rename_tools": {"log": null, "git_log": "history"}}}}),
        "[services.git.rename_tools]\ngit_log = 'history' # clashes\n",
    );
}

#[test]
fn arguments_keep_their_comments_when_edited_or_reordered() {
    let args = |lines: &[&str]| format!("args = [\n  {}\n]\n", lines.join("\n  "));
    let one = "'a', # one";
    let two = "# Above\n  'b', # two";
    let three = "'c', # three";
    let before = args(&[one, two, three]);
    check(
        &before,
        json!({"args": ["a", "x", "c"]}),
        &before.replace("'b'", "'x'"),
    );
    check(
        &before,
        json!({"args": ["c", "b", "a"]}),
        &args(&[three, two, one]),
    );
    check(
        &before,
        json!({"args": ["b", "c", "a", "d"]}),
        &args(&[two, three, one, "\"d\","]),
    );
}

#[test]
fn an_edited_item_keeps_its_comment_when_its_neighbour_goes() {
    check(
        "args = [\n  '--quiet', # few words\n  '/srv/docs', # the manual\n]\n",
        json!({"args": ["/srv/docs2"]}),
        "args = [\n  '/srv/docs2', # the manual\n]\n",
    );
    check(
        "extra = [\n  { uri = '/a', name = 'A', own = 1 },\n  { uri = '/b', name = 'B', own = 2 },\n]\n",
        json!({"extra": [{"uri": "/c", "name": "B"}]}),
        "extra = [\n  { uri = '/c', name = 'B', own = 2 },\n]\n",
    );
}
