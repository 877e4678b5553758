//! Prints hit@1, hit@5 and the time per query for each data set in a folder; see docs/search.md.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};
use mcp_console_search::{Document, Index};
use serde_json::Value;

const MANY_TOOLS: usize = 10_000;

fn main() -> Result<()> {
    let folder = env::args()
        .nth(1)
        .context("give the folder that holds the data sets")?;
    let mut sets: Vec<_> = fs::read_dir(folder)?
        .flatten()
        .map(|entry| entry.path())
        .filter(|set| set.join("tools.json").exists())
        .collect();
    sets.sort();
    println!(
        "| Set | Tools | Queries | hit@1 | hit@5 | Query over {MANY_TOOLS} tools | Indexing them |\n|---|---|---|---|---|---|---|"
    );
    sets.iter().try_for_each(|set| measure(set))
}

fn measure(set: &Path) -> Result<()> {
    let tools: Vec<Value> = serde_json::from_slice(&fs::read(set.join("tools.json"))?)?;
    let queries: Vec<Value> = fs::read_to_string(set.join("queries.jsonl"))?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let documents: Vec<_> = tools
        .iter()
        .map(|tool| {
            Arc::new(Document::new(
                &text(&tool["server"]),
                &text(&tool["name"]),
                tool,
            ))
        })
        .collect();

    let index = Index::new(documents.clone());
    let rank = |query: &Value| {
        let relevant = |tool: &Value| {
            query["relevant"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|known| known["server"] == tool["server"] && known["name"] == tool["name"])
        };
        index
            .search(&text(&query["query"]), 5, |_| true)
            .iter()
            .position(|&found| relevant(&tools[found]))
    };
    let ranks: Vec<_> = queries.iter().filter_map(rank).collect();
    let [first, five] = [1, 5].map(|top| {
        100.0 * ranks.iter().filter(|&&rank| rank < top).count() as f64 / queries.len() as f64
    });

    let began = Instant::now();
    let large = Index::new(documents.into_iter().cycle().take(MANY_TOOLS).collect());
    let indexing = began.elapsed();
    for query in queries.iter() {
        std::hint::black_box(large.search(&text(&query["query"]), 5, |_| true));
    }
    let each = (began.elapsed() - indexing) / queries.len() as u32;
    let name = set.file_name().unwrap_or_default().display();
    println!(
        "| {name} | {} | {} | {first:.1}% | {five:.1}% | {each:.2?} | {indexing:.0?} |",
        tools.len(),
        queries.len()
    );
    Ok(())
}
