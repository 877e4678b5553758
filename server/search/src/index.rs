//! The terms of all tools with their scores, and the two ways to search them.

use std::collections::HashMap;
use std::sync::Arc;

use regex::RegexBuilder;

use crate::document::FIELDS;
use crate::words::Term;
use crate::{Document, query};

// BM25F's parameters.
const FIELD_WEIGHTS: [f32; FIELDS] = [2.25, 3.0, 1.0, 0.75, 0.2];
const K1: f32 = 1.2;
const B: f32 = 0.6;

/// This is added for each term that matches at all, so that several common words can outweigh one rare stray.
const ANY_MATCH: f32 = 0.5;

/// This is added for a query that covers all of the tool's name, and again for its service's.
const FULL_COVER: f32 = 4.0;

const MOST_QUERY_BYTES: usize = 4000;
const MOST_PATTERN_CHARACTERS: usize = 200;
const MOST_COMPILED_BYTES: usize = 1 << 20;

/// Results are positions in the list that it was built from.
pub struct Index {
    documents: Vec<Arc<Document>>,
    postings: HashMap<Term, Vec<Posting>>,
}

struct Posting {
    document: u32,
    score: f32,
    /// How much of the tool's name this term is, and of its service's.
    name_share: f32,
    service_share: f32,
}

/// The sums of a document's postings for one query.
#[derive(Clone, Copy, Default)]
struct Sums {
    score: f32,
    name_share: f32,
    service_share: f32,
}

impl Index {
    pub fn new(documents: Vec<Arc<Document>>) -> Self {
        let total = documents.len() as f32;
        let average: [f32; FIELDS] = std::array::from_fn(|field| {
            (documents.iter().map(|own| own.lengths[field]).sum::<f32>() / total).max(1.0)
        });
        let mut frequency = HashMap::<Term, f32>::new();
        for (term, _) in documents.iter().flat_map(|own| &own.counts) {
            *frequency.entry(*term).or_default() += 1.0;
        }
        let rarity = |term: &Term| {
            frequency.get(term).map_or(0.0, |having| {
                (1.0 + (total - having + 0.5) / (having + 0.5)).ln()
            })
        };

        let mut postings = HashMap::<Term, Vec<Posting>>::new();
        for (position, own) in documents.iter().enumerate() {
            let scale: [f32; FIELDS] = std::array::from_fn(|field| {
                FIELD_WEIGHTS[field] / (1.0 - B + B * own.lengths[field] / average[field])
            });
            let name_rarity: f32 = own.name_terms.iter().map(rarity).sum();
            let service_rarity: f32 = own.service_terms.iter().map(rarity).sum();
            for (term, counts) in &own.counts {
                let rare = rarity(term);
                let count: f32 = counts
                    .iter()
                    .zip(scale)
                    .map(|(&count, scale)| f32::from(count) * scale)
                    .sum();
                let share = |terms: &[Term], whole: f32| {
                    if terms.contains(term) {
                        rare / whole
                    } else {
                        0.0
                    }
                };
                let score = ANY_MATCH + rare * count * (K1 + 1.0) / (count + K1);
                let posting = Posting {
                    document: position as u32,
                    score,
                    name_share: share(&own.name_terms, name_rarity),
                    service_share: share(&own.service_terms, service_rarity),
                };
                postings.entry(*term).or_default().push(posting);
            }
        }
        Self {
            documents,
            postings,
        }
    }

    /// Best first. A tool that shares no term with the query is never among them.
    pub fn search(&self, query: &str, limit: usize, keep: impl Fn(usize) -> bool) -> Vec<usize> {
        let query = query[..query.floor_char_boundary(MOST_QUERY_BYTES)].trim();
        let mut weights: Vec<_> = query::weights(query).into_iter().collect();
        // Floating-point sums depend on their order, and equal queries should rank alike.
        weights.sort_unstable_by_key(|(term, _)| *term);
        let mut sums = vec![Sums::default(); self.documents.len()];
        for (term, weight) in weights {
            for posting in self.postings.get(&term).into_iter().flatten() {
                let sum = &mut sums[posting.document as usize];
                sum.score += weight * posting.score;
                sum.name_share += weight * posting.name_share;
                sum.service_share += weight * posting.service_share;
            }
        }
        let mut found = Vec::new();
        for (position, (sum, document)) in sums.iter().zip(&self.documents).enumerate() {
            let cover = sum.name_share * sum.name_share + sum.service_share * sum.service_share;
            let total = if document.name.eq_ignore_ascii_case(query) {
                f32::MAX
            } else {
                sum.score + FULL_COVER * cover
            };
            if total > 0.0 && keep(position) {
                found.push((total, position));
            }
        }
        let best_first =
            |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if found.len() > limit {
            found.select_nth_unstable_by(limit, best_first);
            found.truncate(limit);
        }
        found.sort_unstable_by(best_first);
        found.into_iter().map(|(_, position)| position).collect()
    }

    /// Tools whose name matches, ignoring case, then those whose description does. Fails with what is wrong.
    pub fn matching(
        &self,
        pattern: &str,
        limit: usize,
        keep: impl Fn(usize) -> bool,
    ) -> Result<Vec<usize>, String> {
        if pattern.chars().count() > MOST_PATTERN_CHARACTERS {
            return Err(format!(
                "it is longer than {MOST_PATTERN_CHARACTERS} characters"
            ));
        }
        let built = RegexBuilder::new(pattern)
            .case_insensitive(true)
            .size_limit(MOST_COMPILED_BYTES)
            .build();
        let regex = built.map_err(|error| error.to_string())?;
        let kept = || {
            self.documents
                .iter()
                .enumerate()
                .filter(|(position, _)| keep(*position))
        };
        let by_name = kept().filter(|(_, own)| regex.is_match(&own.name));
        let by_description = kept()
            .filter(|(_, own)| regex.is_match(&own.description) && !regex.is_match(&own.name));
        Ok(by_name
            .chain(by_description)
            .take(limit)
            .map(|(position, _)| position)
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn index() -> Index {
        let tools = [
            ("GitHub", "createIssue", "Opens an issue in a repository."),
            ("gitlab", "create_issue", "Opens an issue in a project."),
            ("files", "delete_file", "Deletes a file for good."),
            ("files", "read_file", "Reads a file."),
            ("amap", "maps_weather", "根据城市名称查询天气预报"),
            ("amap", "maps_route", "规划两地之间的驾车路线"),
        ];
        Index::new(
            tools
                .map(|(service, name, about)| {
                    Arc::new(Document::new(service, name, &json!({"description": about})))
                })
                .into(),
        )
    }

    #[test]
    fn the_best_tool_comes_first() {
        let cases = [
            ("creating issues on github", 0),
            ("create_issue", 1),
            ("remove the file 'read me'", 2),
            ("北京明天的天气怎么样", 4),
            ("车", 5),
        ];
        for (query, expected) in cases {
            assert_eq!(index().search(query, 1, |_| true), [expected], "{query}");
        }
        assert_eq!(index().search("zebra of the", 5, |_| true), [0; 0]);
        assert_eq!(index().search("file", 5, |position| position != 2), [3]);
    }

    #[test]
    fn a_pattern_matches_names_first_or_says_what_is_wrong() {
        assert_eq!(
            index().matching("^READ|for good", 5, |_| true).unwrap(),
            [3, 2]
        );
        for (pattern, cause) in [
            ("(", "unclosed group"),
            ("(a{999}){999}", "size limit"),
            (&"a".repeat(201), "longer than"),
        ] {
            assert!(
                index()
                    .matching(pattern, 5, |_| true)
                    .unwrap_err()
                    .contains(cause),
                "{pattern}"
            );
        }
    }
}
