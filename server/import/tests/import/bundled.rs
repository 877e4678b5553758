//! The bundled catalog.

use mcp_console_import::{Endpoints, Importer};
use model::Language;
use model::api::{CatalogEntry, Source};

use crate::start;

async fn without_registry() -> Importer {
    let (_, url) = start().await;
    Importer::new(Endpoints {
        registry: format!("{url}/gone/servers"),
        github_api: url.clone(),
        github_raw: url,
    })
}

async fn search(importer: &Importer, text: &str) -> Vec<CatalogEntry> {
    importer.catalog(None, text, None).await.unwrap().entries
}

fn titles(entries: &[CatalogEntry]) -> Vec<&str> {
    entries.iter().map(|entry| &*entry.name).collect()
}

#[tokio::test]
async fn every_entry_is_described_in_both_languages() {
    for entry in search(&without_registry().await, "").await {
        let english = entry.clone().in_language(Language::English).description;
        let chinese = entry.in_language(Language::Chinese).description;
        assert!(english.ends_with('.'), "{english}");
        assert!(chinese.ends_with('。'), "{chinese}");
    }
}

#[tokio::test]
async fn a_search_matches_either_language() {
    let importer = without_registry().await;
    for text in ["FILESYSTEM", "searches files", "文件系统", "读写"] {
        let entries = search(&importer, text).await;
        assert_eq!(titles(&entries), ["Filesystem"], "{text}");
    }
}

#[tokio::test]
async fn a_title_without_a_translation_stays() {
    let importer = without_registry().await;
    for (text, title) in [("Filesystem", "文件系统"), ("Playwright", "Playwright")] {
        let entry = search(&importer, text).await.remove(0);
        assert_eq!(entry.in_language(Language::Chinese).name, title);
    }
}

#[tokio::test]
async fn maps_trains_and_search_are_found_by_their_common_words() {
    let importer = without_registry().await;
    for (text, title) in [
        ("地图", "Amap"),
        ("map", "Baidu Maps"),
        ("高铁", "12306 Trains"),
        ("联网", "Tavily Search"),
        ("天气", "Caiyun Weather"),
    ] {
        let entries = search(&importer, text).await;
        assert!(titles(&entries).contains(&title), "{text}");
    }
}

#[tokio::test]
async fn an_entry_that_needs_a_key_asks_for_it_as_a_secret() {
    let importer = without_registry().await;
    let entries = search(&importer, "Needs a key").await;
    assert!(!entries.is_empty());
    for entry in entries {
        let source = Source::Catalog(vec![entry.id]);
        let found = importer.read(source).await.unwrap();
        let key = &found.drafts[0].placeholders[0];
        assert!(key.secret, "{}", entry.name);
    }
}

#[tokio::test]
async fn it_leads_the_registrys_first_page_and_no_other() {
    let (importer, url) = start().await;
    let first = importer.catalog(None, "", None).await.unwrap();
    assert!(titles(&first.entries).contains(&"Amap"));
    assert_eq!(titles(&first.entries).last(), Some(&"weather"));
    assert!(first.fallback.is_none());

    let cursor = first.next_cursor.as_deref();
    let second = importer.catalog(None, "", cursor).await.unwrap();
    assert_eq!(titles(&second.entries), ["acme"]);

    let custom = importer.catalog(Some(&url), "", None).await.unwrap();
    assert_eq!(titles(&custom.entries), ["weather"]);
}
