//! A list that limits something only while it is switched on.

use super::{Field, ListField};
use crate::prelude::*;

#[component]
pub fn AllowedTools(field: Field<Option<Vec<String>>>, hint: &'static str) -> impl IntoView {
    let is_limited = field.is_on();
    view! {
        <SwitchRow
            label=t("Allow only listed tools", "仅允许列出的工具")
            hint=t(
                "Tools that a service adds later are then off too.",
                "开启后，服务日后新增的工具也默认不可用。",
            )
            value=is_limited
        />
        <Show when=move || is_limited.value.get()>
            <ListField
                field=field.edited_as(|tools| tools.clone().unwrap_or_default(), Some)
                label=t("Allowed tools", "允许的工具")
                noun=t("Allowed tool", "允许的工具")
                hint
            />
        </Show>
    }
}
