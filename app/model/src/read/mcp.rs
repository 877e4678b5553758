use super::Fields;
use crate::{Authorization, Client, Elicitation, Mcp, Root, Roots, Sampling, Secret, Service};

pub fn section(mcp: &mut Fields<'_, '_>) -> Mcp {
    Mcp { enable: mcp.switch("enable", true), client: mcp.table("client", client) }
}

pub fn service(entry: &mut Fields<'_, '_>) -> Service<Secret> {
    let default = Service::<Secret>::default();
    Service {
        name: entry.text("name").unwrap_or_default(),
        enabled: entry.switch("enabled", default.enabled),
        transport: entry.choice("transport").unwrap_or_default(),
        command: entry.text("command").unwrap_or_default(),
        args: entry.texts("args").unwrap_or_default(),
        env: entry.text_table("env"),
        url: entry.text("url").unwrap_or_default(),
        headers: entry.text_table("headers"),
        http_timeout_seconds: entry.seconds("http_timeout_seconds").unwrap_or(default.http_timeout_seconds),
        read_timeout_seconds: entry.seconds("read_timeout_seconds").unwrap_or(default.read_timeout_seconds),
        authorization: entry.table("authorization", |table| Authorization {
            mode: table.choice("mode").unwrap_or_default(),
            bearer_token: table.text("bearer_token").unwrap_or_default(),
        }),
    }
}

fn client(client: &mut Fields<'_, '_>) -> Client {
    let Client { client_name, client_version, sampling, elicitation, .. } = Client::default();
    Client {
        client_name: client.text("client_name").unwrap_or(client_name),
        client_version: client.text("client_version").unwrap_or(client_version),
        roots: client.table("roots", roots),
        sampling: client.table("sampling", |table| Sampling {
            enable: table.switch("enable", sampling.enable),
            task_name: table.text("task_name").unwrap_or(sampling.task_name),
            include_context_support: table.switch("include_context_support", sampling.include_context_support),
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
    Roots { enable, items: items.collect() }
}
