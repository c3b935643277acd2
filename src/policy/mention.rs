//! The tools and arguments that a policy names. A misspelt one checks nothing, so `policy check` looks each up.

use super::ToolPattern;

#[derive(Clone, Debug)]
pub struct Mention {
    pub line: usize,
    pub of: Mentioned,
}

#[derive(Clone, Debug)]
pub enum Mentioned {
    Tool(ToolPattern),
    /// An argument that at least one of these tools should have.
    Argument {
        tools: Vec<ToolPattern>,
        path: String,
    },
}

impl Mention {
    pub(super) fn tool(line: usize, pattern: &ToolPattern) -> Self {
        Self { line, of: Mentioned::Tool(pattern.clone()) }
    }

    pub(super) fn argument(line: usize, tools: &[ToolPattern], path: &str) -> Self {
        Self { line, of: Mentioned::Argument { tools: tools.to_vec(), path: path.to_owned() } }
    }
}
