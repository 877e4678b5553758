//! `[mirrors]`: where local services download their packages.

use crate::form::{Form, TextField, field};
use crate::pages::settings_card::SettingsCard;
use crate::prelude::*;

#[component]
pub fn Mirrors() -> impl IntoView {
    let form = Form::stored(api::settings);
    let description = t(
        "If downloads are slow or fail, name a mirror near you. Every local service that the console starts then uses it.",
        "如果下载很慢或失败，请填写离你较近的镜像源。国内常用的有 npmmirror（npm）和清华大学 TUNA（Python），搜索这两个名字即可在其首页找到地址。控制台启动的所有本地服务都会使用它。",
    );
    view! {
        <SettingsCard form title=t("Package mirrors", "软件包镜像源") description>
            <TextField
                field=field!(form, "mirrors.npm", mirrors.npm).or_empty()
                label=t("npm mirror", "npm 镜像源")
                placeholder="https://npm.example.com"
                hint=t(
                    "For services that start with npx.",
                    "用于以 npx 启动的服务。",
                )
            />
            <TextField
                field=field!(form, "mirrors.python", mirrors.python).or_empty()
                label=t("Python mirror", "Python 镜像源")
                placeholder="https://python.example.com/simple"
                hint=t(
                    "For services that start with uvx. Its address usually ends in /simple.",
                    "用于以 uvx 启动的服务。地址通常以 /simple 结尾。",
                )
            />
        </SettingsCard>
    }
}
