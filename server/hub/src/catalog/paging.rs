//! The tool that is added where results may be cut.

use protocol::Json;
use serde_json::json;

pub const READ_RESULT: &str = "tool_result_read";

pub fn definition() -> Json {
    Json::of(&json!({
        "name": READ_RESULT,
        "description": "Reads another page of a long result that was cut, or searches all of it.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "id": {"type": "string", "description": "From the note at the end of the result."},
                "page": {"type": "integer", "minimum": 1},
                "search": {"type": "string", "description": "Gives the lines that have this text, ignoring case."},
            },
            "required": ["id"],
        },
        "annotations": {"readOnlyHint": true},
        "_meta": {"visibility": "visible"},
    }))
}
