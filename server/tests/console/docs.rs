use std::fs;

use crate::harness::*;

#[test]
fn every_toml_example_in_the_docs_loads_without_a_problem() {
    let pages = fs::read_dir("../docs")
        .unwrap()
        .chain(fs::read_dir("..").unwrap())
        .map(|entry| entry.unwrap().path());
    let mut loaded = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|ending| ending == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        // Settings are checked against the services of the example before them, if there is one.
        let mut config = "[[mcp.servers]]\nname = 'github'\ncommand = 'x'\n[[mcp.servers]]\nname = 'notes'\ncommand = 'x'\n";
        for example in text
            .split("```toml\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
        {
            let settings = if example.contains("[mcp") {
                ""
            } else {
                example
            };
            config = if settings.is_empty() { example } else { config };
            let (code, out, errors) = run(&folder(config, settings), &["check"]);
            assert_eq!(code, 0, "{}: {out}{errors}", page.display());
            loaded += 1;
        }
    }
    assert!(loaded >= 3);
}
