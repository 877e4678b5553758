//! No modules import each other in a circle. A module is a file, and a name that is re-exported
//! counts as imported from the file that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A path from the crate's root.
type Module = Vec<String>;

#[derive(Default)]
struct Crate {
    modules: BTreeMap<Module, Vec<Import>>,
    texts: BTreeMap<Module, String>,
}

struct Import {
    path: Vec<String>,
    is_public: bool,
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let below = fs::read_dir(".")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut folders = vec![PathBuf::from("."), PathBuf::from("../app/model")];
    folders.extend(below.filter(|folder| folder.join("Cargo.toml").exists()));
    assert!(folders.len() > 10);

    let mut circles = Vec::new();
    for folder in folders {
        let mut source = Crate::default();
        source.read(&folder.join("src"), &[]);
        let name = folder.to_str().unwrap();
        if let Some(circle) = source.circle() {
            circles.push(format!("{name}: {circle}"));
        }
    }
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export_or_a_parent() {
    let circle = |files: [&str; 3]| {
        let mut source = Crate::default();
        source.add(Vec::new(), files[0]);
        source.add(vec!["a".into()], files[1]);
        source.add(vec!["b".into()], files[2]);
        source.circle()
    };
    assert_eq!(circle(["pub use a::A;", "", "use crate::A;"]), None);
    let both = Some("crate::a -> crate::b -> crate::a".to_owned());
    assert_eq!(
        circle([
            "pub use a::A;",
            "use super::b::{self, B};",
            "use crate::{\n A,\n};"
        ]),
        both
    );
    assert_eq!(
        circle([
            "pub use a::*;",
            "use crate::b;\npub struct A;",
            "use crate::A;"
        ]),
        both
    );
    assert!(circle(["use self::a::A;", "use super::Root;", ""]).is_some());
}

impl Crate {
    fn read(&mut self, folder: &Path, parent: &[String]) {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let mut module = parent.to_vec();
            if !["lib", "main", "mod"].contains(&stem) {
                module.push(stem.to_owned());
            }
            if path.is_dir() {
                self.read(&path, &module);
            } else if path.extension().is_some_and(|ending| ending == "rs") {
                self.add(module, &fs::read_to_string(&path).unwrap());
            }
        }
    }

    /// Only imports at the top level count, and so not those of an inline test module.
    fn add(&mut self, module: Module, text: &str) {
        let mut imports = Vec::new();
        for start in [
            "\nuse ",
            "\npub use ",
            "\npub(crate) use ",
            "\npub(super) use ",
        ] {
            for rest in format!("\n{text}").split(start).skip(1) {
                let (tree, _) = rest.split_once(';').unwrap();
                for path in expand(tree) {
                    imports.push(Import {
                        path: absolute(&module, &path),
                        is_public: start.contains("pub"),
                    });
                }
            }
        }
        self.texts.insert(module.clone(), text.to_owned());
        self.modules.insert(module, imports);
    }

    /// Returns the module that a path ends in, or `None` for a path into another crate.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Module> {
        let length =
            (0..=path.len()).rfind(|&length| self.modules.contains_key(&path[..length]))?;
        let (module, rest) = path.split_at(length);
        let Some(name) = rest.first() else {
            return Some(module.to_vec());
        };
        if module == from {
            return None;
        }
        for import in &self.modules[module] {
            let (last, source) = import.path.split_last()?;
            if last == name {
                return self.resolve(module, &import.path);
            }
            if last == "*" && self.defines(source, name) {
                return Some(source.to_vec());
            }
        }
        Some(module.to_vec())
    }

    fn defines(&self, module: &[String], name: &str) -> bool {
        let text = self.texts.get(module).map_or("", String::as_str);
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let words: Vec<_> = text.split(is_gap).collect();
        let kinds = ["struct", "enum", "trait", "type", "fn", "const", "static"];
        words
            .windows(2)
            .any(|pair| kinds.contains(&pair[0]) && pair[1] == name)
    }

    fn circle(&self) -> Option<String> {
        let mut done = BTreeSet::new();
        let circle = self
            .modules
            .keys()
            .find_map(|module| self.visit(module, &mut Vec::new(), &mut done))?;
        let show = |module: &Module| format!("crate::{}", module.join("::"));
        Some(circle.iter().map(show).collect::<Vec<_>>().join(" -> "))
    }

    fn visit(
        &self,
        module: &Module,
        trail: &mut Vec<Module>,
        done: &mut BTreeSet<Module>,
    ) -> Option<Vec<Module>> {
        if let Some(start) = trail.iter().position(|earlier| earlier == module) {
            return Some([&trail[start..], std::slice::from_ref(module)].concat());
        }
        if !done.insert(module.clone()) {
            return None;
        }
        trail.push(module.clone());
        for import in self.modules[module]
            .iter()
            .filter(|import| !import.is_public)
        {
            if let Some(next) = self.resolve(module, &import.path)
                && next != *module
                && let Some(circle) = self.visit(&next, trail, done)
            {
                return Some(circle);
            }
        }
        trail.pop();
        None
    }
}

/// Turns `a::{b, c::{self, d as e}}` into `a::b`, `a::c::self` and `a::c::d`.
fn expand(tree: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut prefixes = Vec::new();
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let words = piece.trim_end_matches(['{', '}', ',']);
        let name = words.split_whitespace().next().unwrap_or_default();
        if piece.ends_with('{') {
            prefixes.push(name);
        } else if !name.is_empty() {
            paths.push(prefixes.concat() + name);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// A path into another crate comes out as a path below `module` that leads to no file.
fn absolute(module: &[String], path: &str) -> Vec<String> {
    let mut absolute = module.to_vec();
    for segment in path.split("::") {
        match segment {
            "crate" => absolute.clear(),
            "super" => {
                absolute.pop();
            }
            "self" => {}
            name => absolute.push(name.to_owned()),
        }
    }
    absolute
}
