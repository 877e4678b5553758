//! A server as the official MCP registry describes it (`server.json`), as an entry.

use model::api::Placeholder;
use model::{Code, Message};
use serde_json::{Map, Value, json};

type Converted = (String, Value, Vec<Placeholder>);

/// `None` if this is no such description. A remote is preferred, since it runs nothing here.
pub fn entry(server: &Value) -> Option<Result<Converted, Message>> {
    let name = server["name"].as_str().filter(|name| {
        name.contains('/') && (server["remotes"].is_array() || server["packages"].is_array())
    })?;
    let mut inputs = Inputs::default();
    let remote = items(&server["remotes"])
        .next()
        .map(|remote| inputs.remote(remote));
    let entry =
        remote.or_else(|| items(&server["packages"]).find_map(|package| inputs.package(package)));
    let Some(entry) = entry else {
        let kind = server["packages"][0]["registryType"].as_str();
        let reason = Code::TransportUnsupported.with("name", kind.unwrap_or_default());
        return Some(Err(reason));
    };
    Some(Ok((short_name(name).to_owned(), entry, inputs.0)))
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
    fn remote(&mut self, remote: &Value) -> Value {
        let url = self.value(
            "url",
            &json!({"value": remote["url"], "variables": remote["variables"]}),
        );
        json!({"type": remote["type"], "url": url, "headers": self.named(&remote["headers"])})
    }

    fn package(&mut self, package: &Value) -> Option<Value> {
        let id = package["identifier"]
            .as_str()
            .filter(|id| !id.starts_with('-'))?;
        let pinned = |joint| {
            package["version"]
                .as_str()
                .filter(|version| *version != "latest")
                .map_or(id.into(), |version| format!("{id}{joint}{version}"))
        };
        let transport = package["transport"]["type"].as_str();
        if transport.is_some_and(|kind| kind != "stdio") {
            return None;
        }
        // `runtimeHint` is not followed: it could name any program.
        let (start, target): (&[&str], _) = match package["registryType"].as_str()? {
            "npm" => (&["npx", "-y"], vec![pinned("@")]),
            "pypi" => (&["uvx"], vec![pinned("@")]),
            "nuget" => (&["dnx"], vec![pinned("@"), "--yes".into(), "--".into()]),
            "oci" => {
                let has_tag = id.contains([':', '@']);
                let image = if has_tag { id.into() } else { pinned(":") };
                (&["docker", "run", "-i", "--rm"], vec![image])
            }
            _ => return None,
        };
        let env = self.named(&package["environmentVariables"]);
        let mut words: Vec<_> = start.iter().map(|&word| word.to_owned()).collect();
        let mut runtime_arguments = self.arguments(&package["runtimeArguments"]);
        runtime_arguments.retain(|word| !start.contains(&word.as_str()));
        words.extend(runtime_arguments);
        if start[0] == "docker" {
            // A container sees only the variables that are named.
            for name in env.keys() {
                words.extend(["-e".into(), name.clone()]);
            }
        }
        words.extend(target);
        words.extend(self.arguments(&package["packageArguments"]));
        Some(json!({"command": words, "env": env}))
    }

    fn arguments(&mut self, arguments: &Value) -> Vec<String> {
        let mut words = Vec::new();
        for argument in items(arguments) {
            let is_named = argument["type"] == "named";
            let flag = argument["name"].as_str().filter(|_| is_named);
            let name = argument["valueHint"].as_str().or(flag);
            if let Some(value) = self.value(name.unwrap_or("argument"), argument) {
                words.extend(flag.map(str::to_owned));
                words.push(value);
            }
        }
        words
    }

    fn named(&mut self, inputs: &Value) -> Map<String, Value> {
        let pair = |input: &Value| {
            input["name"]
                .as_str()
                .and_then(|name| Some((name.to_owned(), self.value(name, input)?.into())))
        };
        items(inputs).filter_map(pair).collect()
    }

    /// Its fixed value with `{variables}` as placeholders; a placeholder if it is required; else its default.
    fn value(&mut self, name: &str, input: &Value) -> Option<String> {
        let Some(fixed) = input["value"].as_str() else {
            return if input["isRequired"] == true {
                Some(self.ask(name, input))
            } else {
                input["default"].as_str().map(str::to_owned)
            };
        };
        let mut pieces = fixed.split('{');
        let mut value = pieces.next()?.to_owned();
        for piece in pieces {
            match piece.split_once('}') {
                Some((variable, rest)) if !value.ends_with('$') && is_variable_name(variable) => {
                    let described = input["variables"].get(variable).unwrap_or(input);
                    value += &self.ask(variable, described);
                    value += rest;
                }
                _ => {
                    value.push('{');
                    value += piece;
                }
            }
        }
        Some(value)
    }

    fn ask(&mut self, name: &str, input: &Value) -> String {
        let text = |key: &str| input[key].as_str().unwrap_or_default().to_owned();
        let placeholder = format!(
            "${{input:{}}}",
            name.trim_start_matches('-').replace(['{', '}'], "")
        );
        self.0.push(Placeholder {
            text: placeholder.clone(),
            description: text("description"),
            secret: input["isSecret"] == true,
            required: true,
            default: text("default"),
        });
        placeholder
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_variable_name(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_alphanumeric() || "_-".contains(c))
}
