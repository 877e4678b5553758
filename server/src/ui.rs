//! The pages, and the assets that the build embedded.

use std::sync::Arc;

use api::{App, Pages};
use axum::response::IntoResponse;
use axum::routing::get;
use http::HeaderMap;
use http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};

struct Asset {
    name: &'static str,
    content_type: &'static str,
    plain: &'static [u8],
    /// Best first.
    compressed: [(&'static str, &'static [u8]); 2],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn pages(app: &App) -> Pages {
    let folder = format!("/assets/{HASH}");
    let (console, access) = (app.console.clone(), app.access.clone());
    let hub = console.hub.clone();
    let site = Arc::new(app::Site {
        base: access.site.base().to_owned(),
        assets: folder.clone(),
        url: Box::new(move |headers| access.site.url(headers)),
        state: Box::new(move |role| console.state_for(role).state.clone()),
        offers_oidc: Box::new(move || hub.settings().offers_oidc),
    });
    let public = ASSETS
        .iter()
        .fold(app::sign_in_router(site.clone()), |router, asset| {
            router.route(
                &format!("{folder}/{}", asset.name),
                get(move |headers| async move { asset.respond(&headers) }),
            )
        });
    Pages {
        guarded: app::router(site.clone()),
        public,
        failure: Some(app::failure_router(site)),
    }
}

impl Asset {
    fn respond(&self, headers: &HeaderMap) -> impl IntoResponse + use<> {
        let accepted = headers
            .get(ACCEPT_ENCODING)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default();
        let compressed = self
            .compressed
            .iter()
            .find(|(encoding, bytes)| !bytes.is_empty() && accepted.contains(encoding));
        let always = [
            (CONTENT_TYPE, self.content_type),
            (CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (VARY, "accept-encoding"),
        ];
        let encoding = compressed.map(|(encoding, _)| [(CONTENT_ENCODING, *encoding)]);
        (
            always,
            encoding,
            compressed.map_or(self.plain, |(_, bytes)| bytes),
        )
    }
}
