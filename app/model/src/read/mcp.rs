//! Reads `[mcp]` of MaiBot's file.

use super::Fields;
use crate::{
    Authorization, Client, Elicitation, Mcp, Root, Roots, Sampling, Secret, Service, Transport,
};

pub fn section(mcp: &mut Fields<'_, '_>) -> Mcp {
    Mcp {
        enable: mcp.switch("enable", true),
        client: mcp.table("client", client),
    }
}

pub fn service(entry: &mut Fields<'_, '_>) -> Service<Secret> {
    let default = Service::<Secret>::default();
    Service {
        name: entry.text("name").unwrap_or_default(),
        enabled: entry.switch("enabled", default.enabled),
        transport: transport(entry),
        command: entry.text("command").unwrap_or_default(),
        args: entry.texts("args").unwrap_or_default(),
        env: entry.text_table("env"),
        url: entry.text("url").unwrap_or_default(),
        headers: entry.text_table("headers"),
        http_timeout_seconds: entry
            .seconds("http_timeout_seconds")
            .unwrap_or(default.http_timeout_seconds),
        read_timeout_seconds: entry
            .seconds("read_timeout_seconds")
            .unwrap_or(default.read_timeout_seconds),
        authorization: entry.table("authorization", |table| Authorization {
            mode: table.choice("mode").unwrap_or_default(),
            bearer_token: table.text("bearer_token").unwrap_or_default(),
        }),
    }
}

/// A word that we do not know is a problem. The form then offers what was most likely meant, and keeps the URL.
fn transport(entry: &mut Fields<'_, '_>) -> Transport {
    if let Some(known) = entry.choice("transport") {
        return known;
    }
    let word = entry.peek("transport").trim().to_lowercase();
    let has_only_url = !entry.peek("url").is_empty() && entry.peek("command").is_empty();
    let seems_remote = word.contains("http") || (entry.has("transport") && has_only_url);
    if word == "sse" {
        Transport::Sse
    } else if seems_remote {
        Transport::StreamableHttp
    } else {
        Transport::Stdio
    }
}

fn client(client: &mut Fields<'_, '_>) -> Client {
    let Client {
        client_name,
        client_version,
        sampling,
        elicitation,
        ..
    } = Client::default();
    Client {
        client_name: client.text("client_name").unwrap_or(client_name),
        client_version: client.text("client_version").unwrap_or(client_version),
        roots: client.table("roots", roots),
        sampling: client.table("sampling", |table| Sampling {
            enable: table.switch("enable", sampling.enable),
            task_name: table.text("task_name").unwrap_or(sampling.task_name),
            include_context_support: table
                .switch("include_context_support", sampling.include_context_support),
            tool_support: table.switch("tool_support", sampling.tool_support),
        }),
        elicitation: client.table("elicitation", |table| Elicitation {
            enable: table.switch("enable", elicitation.enable),
            allow_form: table.switch("allow_form", elicitation.allow_form),
            allow_url: table.switch("allow_url", elicitation.allow_url),
        }),
    }
}

fn roots(roots: &mut Fields<'_, '_>) -> Roots {
    let enable = roots.switch("enable", false);
    let items = roots.list("items").iter().enumerate().map(|(index, item)| {
        roots.nested(&format!("items.{index}"), item, |root| Root {
            enabled: root.switch("enabled", true),
            uri: root.text("uri").unwrap_or_default(),
            name: root.text("name").unwrap_or_default(),
        })
    });
    Roots {
        enable,
        items: items.collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{Transport, read_service};

    #[test]
    fn an_unknown_transport_is_a_problem_and_shows_as_what_was_meant() {
        for (word, meant) in [
            ("http", Transport::StreamableHttp),
            ("SSE", Transport::Sse),
            ("ws", Transport::StreamableHttp),
        ] {
            let (service, _, problems) =
                read_service(&json!({"name": "a", "transport": word, "url": "http://host/"}));
            let paths: Vec<_> = problems
                .iter()
                .map(|problem| problem.path.as_str())
                .collect();
            assert_eq!((service.transport, paths), (meant, vec!["transport"]));
        }
    }
}
