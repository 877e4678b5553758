//! Where messages name a task, in both eras.

use crate::json::{Json, Object};

const RELATED: &str = "io.modelcontextprotocol/related-task";

/// Returns the id of the task that this result says was started.
pub fn started(result: &Object) -> Option<String> {
    match result.object("task") {
        Some(legacy) => legacy.text("taskId"),
        None if result.text("resultType")? == "task" => result.text("taskId"),
        None => None,
    }
}

/// Changes each task's id in a message's params or result.
pub fn rename(fields: &mut Object, new_id: &impl Fn(&str) -> String) {
    if let Some(id) = fields.text("taskId") {
        fields.set("taskId", Json::of(&new_id(&id)));
    }
    for key in ["task", "_meta", RELATED] {
        if let Some(inner) = fields.get(key).filter(|inner| inner.contains("taskId"))
            && let Some(mut inner) = inner.object()
        {
            rename(&mut inner, new_id);
            fields.set(key, inner.to_json());
        }
    }
}
