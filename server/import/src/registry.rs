//! A server as the official MCP registry describes it (`server.json`), as entries.

use model::api::Placeholder;
use model::{Code, Message};
use serde_json::{Map, Value, json};

use crate::placeholder;

/// One way to run a server: its entry, and the values that it asks for.
type Way = Result<(Value, Vec<Placeholder>), Message>;

/// A base URL with one of these in it is where the runner looks anyway.
const USUAL_REGISTRIES: [&str; 4] = [".npmjs.", "//pypi.org", "docker.io", ".nuget.org"];

/// Returns the server's name and its ways, or `None` if this is no such description. Remote ones come
/// first, since they run nothing here, and of those the newer transport.
pub fn ways(server: &Value) -> Option<(String, Vec<Way>)> {
    let name = server["name"].as_str().filter(|name| name.contains('/'))?;
    let is_description = server["remotes"].is_array()
        || server["packages"].is_array()
        || server["$schema"].is_string();
    let mut remotes: Vec<_> = items(&server["remotes"]).collect();
    remotes.sort_by_key(|remote| remote["type"] == "sse");
    let way = |convert: fn(&mut Inputs, &Value) -> Result<Value, Message>, described| {
        let mut inputs = Inputs::default();
        convert(&mut inputs, described).map(|entry| (entry, inputs.0))
    };
    let mut ways: Vec<_> = remotes
        .into_iter()
        .map(|remote| way(Inputs::remote, remote))
        .collect();
    ways.extend(items(&server["packages"]).map(|package| way(Inputs::package, package)));
    if ways.is_empty() {
        ways.push(Err(Code::NothingToRun.into()));
    }
    is_description.then(|| (short_name(name).to_owned(), ways))
}

/// `io.github.me/weather` is "weather", but `com.acme/mcp` is "acme".
pub fn short_name(name: &str) -> &str {
    let (publisher, last) = name.rsplit_once('/').unwrap_or(("", name));
    if matches!(last, "mcp" | "mcp-server" | "server") {
        publisher.rsplit('.').next().unwrap_or(last)
    } else {
        last
    }
}

/// The values that must be asked for.
#[derive(Default)]
struct Inputs(Vec<Placeholder>);

impl Inputs {
    fn remote(&mut self, remote: &Value) -> Result<Value, Message> {
        let url =
            json!({"value": remote["url"], "variables": remote["variables"], "isRequired": true});
        let url = self.value("url", &url);
        Ok(json!({"type": remote["type"], "url": url, "headers": self.named(&remote["headers"])}))
    }

    fn package(&mut self, package: &Value) -> Result<Value, Message> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let id = package["identifier"]
            .as_str()
            .filter(|id| !id.starts_with('-'));
        let id = id.ok_or(Code::NothingToRun)?;
        let kind = text(&package["registryType"]);
        if package["transport"]["type"]
            .as_str()
            .is_some_and(|transport| transport != "stdio")
        {
            return Err(Code::PackageListens.with("name", id));
        }
        let version = package["version"]
            .as_str()
            .filter(|version| !["", "latest"].contains(version));
        let pinned = |joint| version.map_or(id.into(), |version| format!("{id}{joint}{version}"));
        let base = package["registryBaseUrl"]
            .as_str()
            .map(|base| base.trim_end_matches('/'));
        let base = base.filter(|base| {
            base.contains("://") && !USUAL_REGISTRIES.iter().any(|usual| base.contains(usual))
        });
        let from = |flag: &str| base.map(|base| format!("{flag}={base}"));
        // `runtimeHint` is not followed: it could name any program.
        let (start, target): (&[&str], Vec<_>) = match &*kind {
            "npm" => (
                &["npx", "-y"],
                from("--registry")
                    .into_iter()
                    .chain([pinned("@")])
                    .collect(),
            ),
            "pypi" => {
                let index = from("--default-index")
                    .map(|flag| flag.trim_end_matches("/simple").to_owned() + "/simple");
                (&["uvx"], index.into_iter().chain([pinned("@")]).collect())
            }
            "nuget" => (
                &["dnx"],
                [pinned("@")]
                    .into_iter()
                    .chain(from("--source"))
                    .chain(["--yes".into(), "--".into()])
                    .collect(),
            ),
            "oci" => {
                let has_tag = id
                    .rsplit('/')
                    .next()
                    .is_some_and(|last| last.contains([':', '@']));
                let image = if has_tag { id.into() } else { pinned(":") };
                let has_host = id
                    .split_once('/')
                    .is_some_and(|(first, _)| first.contains(['.', ':']));
                let host = base
                    .and_then(|base| base.split_once("://"))
                    .filter(|_| !has_host);
                let image = host.map_or(image.clone(), |(_, host)| format!("{host}/{image}"));
                (&["docker", "run", "-i", "--rm"], vec![image])
            }
            _ => return Err(Code::PackageUnsupported.with("name", kind)),
        };
        let env = self.named(&package["environmentVariables"]);
        let mut words: Vec<_> = start.iter().map(|&word| word.to_owned()).collect();
        let mut runtime_arguments = self.arguments(&package["runtimeArguments"], true);
        // Some repeat the whole command line.
        runtime_arguments.retain(|word| !start.contains(&word.as_str()));
        if let Some(last) = runtime_arguments.last()
            && (last == id || target.contains(last))
            && !runtime_arguments
                .iter()
                .any(|word| word == "--from" || word == "-p")
        {
            runtime_arguments.pop();
        }
        if start[0] == "docker" {
            // A container sees only the variables that are named.
            for name in env.keys().filter(|name| !runtime_arguments.contains(name)) {
                words.extend(["-e".into(), name.clone()]);
            }
        }
        words.extend(runtime_arguments);
        words.extend(target);
        words.extend(self.arguments(&package["packageArguments"], false));
        Ok(json!({"command": words, "env": env}))
    }

    fn arguments(&mut self, arguments: &Value, is_for_runner: bool) -> Vec<String> {
        let mut words = Vec::new();
        for argument in items(arguments) {
            let flag = argument["name"]
                .as_str()
                .filter(|_| argument["type"] == "named");
            if let Some(flag) = flag
                && let Some(is_on) = switch(argument, is_for_runner)
            {
                words.extend(is_on.then(|| flag.to_owned()));
                continue;
            }
            let asked = self.0.len();
            let name = argument["valueHint"].as_str().or(argument["name"].as_str());
            let value = self.value(name.unwrap_or("argument"), argument);
            for placeholder in &mut self.0[asked..] {
                placeholder.follows_flag = flag.is_some();
            }
            words.extend(flag.map(str::to_owned));
            words.push(value);
        }
        words
    }

    fn named(&mut self, inputs: &Value) -> Map<String, Value> {
        let pair = |input: &Value| {
            let name = input["name"].as_str()?;
            Some((name.to_owned(), self.value(name, input).into()))
        };
        items(inputs).filter_map(pair).collect()
    }

    /// Its fixed value with `{variables}` as placeholders, or else a placeholder.
    fn value(&mut self, name: &str, input: &Value) -> String {
        let is_needed = is_required(input);
        let Some(fixed) = scalar(&input["value"]) else {
            let name = name.trim_start_matches('-');
            let numbered = (1..).map(|number| {
                if number == 1 {
                    name.to_owned()
                } else {
                    format!("{name}_{number}")
                }
            });
            let mut free = numbered.filter(|name| {
                self.0
                    .iter()
                    .all(|asked| asked.text != placeholder::input(name))
            });
            return self.ask(
                &free.next().expect("the numbers never end"),
                input,
                is_needed,
            );
        };
        let mut pieces = fixed.split('{');
        let mut value = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}') {
                Some((variable, rest)) if !value.ends_with('$') && is_variable_name(variable) => {
                    let described = input["variables"].get(variable).unwrap_or(input);
                    value += &self.ask(variable, described, is_needed || is_required(described));
                    value += rest;
                }
                _ => {
                    value.push('{');
                    value += piece;
                }
            }
        }
        value
    }

    fn ask(&mut self, name: &str, input: &Value, is_required: bool) -> String {
        let text = placeholder::input(name);
        let choices: Vec<_> = items(&input["choices"]).filter_map(scalar).collect();
        let mut description = scalar(&input["description"]).unwrap_or_default();
        if !choices.is_empty() {
            description += &format!(" ({})", choices.join(", "));
        }
        self.0.push(Placeholder {
            text: text.clone(),
            description,
            secret: input["isSecret"] == true,
            required: is_required,
            optional: !is_required,
            follows_flag: false,
            default: scalar(&input["default"]).unwrap_or_default(),
        });
        text
    }
}

/// Returns whether a flag is given, or `None` if it takes a value.
fn switch(argument: &Value, is_for_runner: bool) -> Option<bool> {
    let given = scalar(&argument["value"]).or(scalar(&argument["default"]));
    if argument["format"] == "boolean" {
        return Some(given.map_or(is_required(argument), |given| given == "true"));
    }
    let describes_value = ["valueHint", "format", "isSecret", "choices", "placeholder"]
        .iter()
        .any(|key| !argument[key].is_null());
    // A server's own flag that is only described may well be `--port`.
    let is_bare = is_for_runner || argument["description"].is_null() && !is_required(argument);
    (given.is_none() && !describes_value && is_bare).then_some(true)
}

/// Published files also have the spellings of earlier drafts.
fn is_required(input: &Value) -> bool {
    ["isRequired", "is_required", "required"]
        .iter()
        .any(|key| input[key] == true)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_variable_name(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_alphanumeric() || "_-".contains(c))
}
