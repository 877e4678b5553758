//! Finds configuration among prose.

/// Each block's text, without the indent of its fence.
pub fn fenced_blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = text.lines().enumerate();
    while let Some((number, line)) = lines.next() {
        let start = line.trim_start_matches([' ', '\t', '>']);
        let indent = &line[..line.len() - start.len()];
        let Some(fence) = ["```", "~~~"]
            .into_iter()
            .find(|fence| start.starts_with(fence))
        else {
            continue;
        };
        let inside: Vec<_> = lines
            .by_ref()
            .map(|(_, line)| line.strip_prefix(indent).unwrap_or(line))
            .take_while(|line| !line.trim_start().starts_with(fence))
            .collect();
        blocks.push(Block {
            lines_above: number + 1,
            text: inside.join("\n"),
        });
    }
    blocks
}

/// Returns all from the first opening brace to the last closing one.
pub fn braced_block(text: &str) -> Option<Block> {
    let start = text.find(['{', '｛'])?;
    let (end, closing) = text.rmatch_indices(['}', '｝']).next()?;
    Some(Block {
        lines_above: text[..start].matches('\n').count(),
        text: text.get(start..end + closing.len())?.to_owned(),
    })
}

pub struct Block {
    pub lines_above: usize,
    pub text: String,
}

impl Block {
    /// Whether it was surely meant as a server's configuration, and so is worth a complaint.
    pub fn mentions_server(&self) -> bool {
        ["mcpServers", "mcp_servers", "\"command\"", "\"servers\""]
            .iter()
            .any(|word| self.text.contains(word))
    }
}
