//! Cuts a long result to `max_result_chars`, and reads the rest of one.

use std::sync::Arc;

use model::{Code, Message};
use protocol::{Item, Json, Object};
use serde_json::json;

use crate::catalog::READ_RESULT;
use crate::hub::Hub;
use crate::principal::Principal;
use crate::rules::{Pages, first_page};

/// A text that was cut could break one of these in an `outputSchema`.
const TEXT_CONSTRAINTS: &str =
    "minLength maxLength pattern format enum const contentEncoding contentMediaType uniqueItems";

/// Deeper than this, structured content is left as it is.
const MOST_DEPTH: usize = 8;

/// `tool` is unknown for a task's result.
pub fn cut(
    hub: &Hub,
    principal: &Principal,
    tool: Option<&Item>,
    result: Json,
    most: usize,
) -> Json {
    let Some(mut fields) = result.object() else {
        return result;
    };
    let mut others = fields
        .get("content")
        .and_then(Json::items)
        .unwrap_or_default();
    let mut texts = Vec::new();
    others.retain(|block| text_of(block).map(|text| texts.push(text)).is_none());
    let pages = Arc::new(Pages::new(texts.join("\n"), most));
    if pages.count() < 2 {
        return result;
    }
    let note = match hub
        .results
        .keep(principal, &hub.account_of(principal), &pages)
    {
        Some(id) => position(&id, 1, &pages),
        None => Code::ResultNotKept.into(),
    };
    let first = [pages.page(1).unwrap_or_default(), &note.to_string()].map(text_block);
    fields.set("content", Json::array(first.iter().chain(&others)));

    if let (Some(tool), Some(structured)) = (tool, fields.get("structuredContent").cloned()) {
        match tool
            .definition
            .object()
            .unwrap_or_default()
            .get("outputSchema")
        {
            None => drop(fields.remove("structuredContent")),
            Some(schema) if constrains_text(schema) => {}
            Some(_) => fields.set(
                "structuredContent",
                with_texts_cut(&structured, most, &note, MOST_DEPTH),
            ),
        }
    }
    fields.to_json()
}

/// Answers the added tool. It blocks.
pub fn read(hub: &Hub, principal: &Principal, arguments: &Object) -> Json {
    let (texts, is_error) = match texts_asked_for(hub, principal, arguments) {
        Ok(texts) => (texts, false),
        Err(reason) => (vec![reason.to_string()], true),
    };
    let content: Vec<_> = texts.iter().map(|text| text_block(text)).collect();
    let result = Object::default().with("content", Json::array(&content));
    result.with("isError", Json::of(&is_error)).to_json()
}

fn texts_asked_for(
    hub: &Hub,
    principal: &Principal,
    arguments: &Object,
) -> Result<Vec<String>, Message> {
    let id = arguments
        .text("id")
        .ok_or_else(|| Code::ArgumentRequired.with("name", "id"))?;
    let pages = hub.results.get(principal, &id).ok_or(Code::ResultGone)?;
    if let Some(wanted) = arguments.text("search").filter(|wanted| !wanted.is_empty()) {
        return Ok(vec![pages.search(&wanted)]);
    }
    // Models also send a number as text.
    let number = match arguments.get("page").filter(|page| **page != Json::NULL) {
        Some(page) => page.to_string().trim_matches('"').parse().unwrap_or(0),
        None => 1,
    };
    let page = pages
        .page(number)
        .ok_or_else(|| Code::NoSuchPage.with("pages", pages.count()))?;
    Ok(vec![
        page.to_owned(),
        position(&id, number, &pages).to_string(),
    ])
}

fn position(id: &str, page: usize, pages: &Pages) -> Message {
    let next = json!({"id": id, "page": page % pages.count() + 1});
    let position = Code::ResultCut
        .with("page", page)
        .with("pages", pages.count());
    position.with("tool", READ_RESULT).with("arguments", next)
}

fn text_of(block: &Json) -> Option<String> {
    let fields = block.object()?;
    match fields.text("type")?.as_str() {
        "text" => fields.text("text"),
        "resource" => {
            let resource = fields.object("resource")?;
            Some(format!(
                "{}\n{}",
                resource.text("uri")?,
                resource.text("text")?
            ))
        }
        _ => None,
    }
}

fn text_block(text: &str) -> Json {
    Json::of(&json!({"type": "text", "text": text}))
}

fn constrains_text(schema: &Json) -> bool {
    TEXT_CONSTRAINTS
        .split(' ')
        .any(|keyword| schema.contains(&format!("\"{keyword}\"")))
}

/// Every key and item stays, so it still fits its schema.
fn with_texts_cut(value: &Json, most: usize, note: &Message, depth: usize) -> Json {
    if value.as_bytes().len() <= most || depth == 0 {
        return value.clone();
    }
    let inner = |value: &Json| with_texts_cut(value, most, note, depth - 1);
    if let Some(members) = value.object() {
        let cut = members
            .members()
            .map(|(key, value)| (key.to_owned(), inner(value)));
        cut.collect::<Object>().to_json()
    } else if let Some(items) = value.items() {
        Json::array(&items.iter().map(inner).collect::<Vec<_>>())
    } else if let Some(text) = value.parse::<String>()
        && first_page(&text, most).len() < text.len()
    {
        Json::of(&format!("{}\n{note}", first_page(&text, most)))
    } else {
        value.clone()
    }
}
