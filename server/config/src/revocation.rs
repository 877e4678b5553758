//! Taking a client's access away works even while the settings have a fault.

use serde_json::Value;

/// Takes from the settings that are in effect each access that the newer ones no longer give.
pub fn apply_revocations(held: &mut Value, newer: &Value) {
    if newer["gateway"]["allow_anonymous"] != true
        && let Some(allowed) = held.pointer_mut("/gateway/allow_anonymous")
    {
        *allowed = false.into();
    }
    let newer_keys = &newer["keys"];
    // With a value such as `keys = 1`, nothing is known of the keys.
    if !newer_keys.is_object() && !newer_keys.is_null() {
        return;
    }
    let Some(Value::Object(keys)) = held.get_mut("keys") else {
        return;
    };
    keys.retain(|name, key| key.is_object() && key["sha256"] == newer_keys[name]["sha256"]);
    for (name, key) in keys {
        let Some(mut groups) = newer_keys[name]["groups"].as_array().cloned() else {
            continue;
        };
        if let Some(earlier) = key["groups"].as_array() {
            groups.retain(|group| earlier.contains(group));
        }
        key["groups"] = groups.into();
    }
}
