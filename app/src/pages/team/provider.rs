//! `[oidc]`: signing in through the company's provider.

use crate::form::{Form, ListField, TextField, field};
use crate::pages::settings_card::SettingsCard;
use crate::prelude::*;

#[component]
pub fn ProviderSettings() -> impl IntoView {
    let form = Form::stored(api::settings);
    let description = t(
        "Lets the people on these lists sign in through an OpenID Connect provider.",
        "让名单中的人通过 OpenID Connect 身份提供方登录。",
    );
    let entries = t(
        "An email address, or *@example.com for all of a domain. The provider must have verified it.",
        "邮箱地址，或用 *@example.com 表示整个域名。邮箱必须经过身份提供方验证。",
    );
    view! {
        <SettingsCard form title=t("Company sign-in", "公司账号登录") description>
            <Hint text=t(
                "Register the console at the provider, with this redirect address:",
                "请在身份提供方注册此控制台，并填写以下回调地址：",
            ) />
            <Copyable text=format!("{}/login/oidc/callback", ui().url.get_value()) />
            <TextField
                field=field!(form, "oidc.issuer", oidc.issuer).or_empty()
                label=t("Issuer", "颁发者（Issuer）")
                placeholder="https://login.example.com"
            />
            <div class="columns">
                <TextField
                    field=field!(form, "oidc.client_id", oidc.client_id).or_empty()
                    label=t("Client ID", "客户端 ID")
                />
                <TextField
                    field=field!(form, "oidc.client_secret", oidc.client_secret)
                    label=t("Client secret", "客户端密钥")
                />
            </div>
            <ListField
                field=field!(form, "oidc.admins", oidc.admins)
                label=t("Admins", "管理员")
                noun=t("Admin", "管理员")
                hint=entries
            />
            <ListField
                field=field!(form, "oidc.viewers", oidc.viewers)
                label=t("Viewers", "查看者")
                noun=t("Viewer", "查看者")
            />
        </SettingsCard>
    }
}
