//! The folders that services are told they may work in.

use model::Root;
use model::forms::ClientForm;

use crate::dom::{focus, unique_id};
use crate::form::{Field, Form, SwitchField, TextField, field};
use crate::prelude::*;

/// A root with the id of its inputs, which stay its own when the file gets another root above it.
#[derive(Clone, PartialEq)]
struct Row {
    id: String,
    root: Root,
}

#[component]
pub(super) fn Roots(form: Form<ClientForm>) -> impl IntoView {
    let roots = field!(form, "client.roots.items", mcp.client.roots.items);
    roots.place.call_it(t("Roots", "Roots（目录）"));
    let rows = Memo::new(move |shown: Option<&Vec<Row>>| {
        rows_for(roots.get(), shown.cloned().unwrap_or_default())
    });
    let add = move || {
        let index = untrack(|| roots.get().len());
        focus(format!(
            "[data-field='client.roots.items.{index}.uri'] input"
        ));
        roots.binding.update(|roots| roots.push(Root::default()));
    };
    view! {
        <SwitchField
            field=field!(form, "client.roots.enable", mcp.client.roots.enable)
            label=t("Roots", "Roots（目录）")
            hint=t(
                "Tell services which folders they may work in.",
                "告知服务可以使用哪些目录。",
            )
        />
        <ForEnumerate each=move || rows.get() key=|row| row.id.clone() let(index, _row)>
            <RootRow roots index />
        </ForEnumerate>
        <div>
            <Button icon=icons::LuPlus label=t("Add root", "添加 Root") on_click=add />
        </div>
    }
}

#[component]
fn RootRow(roots: Field<Vec<Root>>, index: ReadSignal<usize>) -> impl IntoView {
    let root = roots.part(
        move || index.get().to_string(),
        move |roots| roots.get(index.get()).cloned().unwrap_or_default(),
        move |roots, root| roots[index.get_untracked()] = root,
    );
    let enabled = root
        .binding
        .part(|root| root.enabled, |root, on| root.enabled = on);
    let uri = root.part(
        || "uri".into(),
        |root| root.uri.clone(),
        |root, uri| root.uri = uri,
    );
    let name = root.part(
        || "name".into(),
        |root| root.name.clone(),
        |root, name| root.name = name,
    );
    let remove = move || {
        roots
            .binding
            .update(|roots| drop(roots.remove(index.get_untracked())))
    };
    let numbered = move |label| fill(label, index.get() + 1);
    view! {
        <div class="input-row root">
            {move || {
                view! {
                    <Switch label=numbered(t("Enable root {}", "启用 Root {}")) value=enabled />
                }
            }}
            <TextField
                field=uri
                label=t("Folder or URI", "目录或 URI")
                placeholder="/home/mai/data"
            /> <TextField field=name label=t("Display name", "显示名称") />
            {move || {
                view! {
                    <Button
                        look=Look::Icon
                        icon=icons::LuX
                        label=numbered(t("Remove root {}", "移除 Root {}"))
                        on_click=remove
                    />
                }
            }}
        </div>
    }
}

/// An unchanged root keeps its row. The changed ones take the other rows in order.
fn rows_for(roots: Vec<Root>, mut shown: Vec<Row>) -> Vec<Row> {
    let own_row = |root: &Root| {
        let index = shown.iter().position(|row| row.root == *root)?;
        Some(shown.remove(index).id)
    };
    let ids: Vec<_> = roots.iter().map(own_row).collect();
    let mut spare = shown.into_iter().map(|row| row.id);
    let row = |(root, id): (Root, Option<String>)| Row {
        id: id.or_else(|| spare.next()).unwrap_or_else(unique_id),
        root,
    };
    roots.into_iter().zip(ids).map(row).collect()
}
