//! From the address of a GitHub page to the addresses of its content.

use url::Url;

use crate::Endpoints;

/// Each try counts against GitHub's rate limit.
const MOST_BRANCH_PARTS: usize = 8;

/// The URLs to try in turn, each with the folder to look in if it is an archive. Any other URL is itself.
pub fn candidates(url: &Url, endpoints: &Endpoints) -> Vec<(Url, String)> {
    let segments: Vec<_> = url
        .path_segments()
        .into_iter()
        .flatten()
        .filter(|segment| !segment.is_empty())
        .collect();
    let (Some("github.com" | "www.github.com"), [owner, repository, rest @ ..]) =
        (url.host_str(), &segments[..])
    else {
        return vec![(url.clone(), String::new())];
    };
    let repository = format!("{owner}/{}", repository.trim_end_matches(".git"));
    let archive = |reference: &str| {
        format!(
            "{}/repos/{repository}/tarball/{reference}",
            endpoints.github_api
        )
    };
    let file = |path: &[&str]| {
        vec![(
            format!("{}/{repository}/{}", endpoints.github_raw, path.join("/")),
            String::new(),
        )]
    };
    let found = match rest {
        [] => vec![(archive("").trim_end_matches('/').to_owned(), String::new())],
        ["blob" | "raw", path @ ..] => file(path),
        // A branch's name may hold slashes, and only GitHub knows where it ends.
        ["tree", path @ ..] => (1..=path.len().min(MOST_BRANCH_PARTS))
            .map(|end| (archive(&path[..end].join("/")), path[end..].join("/")))
            .collect(),
        ["archive", path @ ..] => {
            vec![(
                archive(
                    path.join("/")
                        .trim_end_matches(".zip")
                        .trim_end_matches(".tar.gz"),
                ),
                String::new(),
            )]
        }
        ["commit" | "commits", reference @ ..] | ["releases", "tag", reference @ ..] => {
            vec![(archive(&reference.join("/")), String::new())]
        }
        ["releases", ..] => vec![(url.to_string(), String::new())],
        // PyGPT writes a file's path straight after the repository.
        path => file(&[&["HEAD"], path].concat()),
    };
    let decoded = |folder: String| {
        percent_encoding::percent_decode_str(&folder)
            .decode_utf8_lossy()
            .into_owned()
    };
    found
        .into_iter()
        .filter_map(|(url, folder)| Some((url.parse().ok()?, decoded(folder))))
        .collect()
}
