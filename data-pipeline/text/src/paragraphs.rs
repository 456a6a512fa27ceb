//! Undoing hard wraps, which a language model would otherwise learn as part of an author's style.

/// Text is wrapped at 60 to 100 columns. A line longer than this was not.
const LONGEST_WRAPPED_LINE: usize = 132;

/// Each paragraph on one line, with a blank line between them.
pub fn unwrapped(lines: &[&str]) -> String {
    let mut paragraphs = Vec::new();
    for block in lines.split(|line| line.trim().is_empty()) {
        let is_wrapped = block.iter().all(|line| line.trim().chars().count() <= LONGEST_WRAPPED_LINE);
        // Without blank lines, a paragraph of wrapped text begins where a line is set further in than the last.
        let indent = |line: &str| line.len() - line.trim_start().len();
        for lines in block.chunk_by(|above, below| is_wrapped && indent(below) <= indent(above)) {
            paragraphs.push(Vec::from_iter(lines.iter().flat_map(|line| line.split_whitespace())).join(" "));
        }
    }
    paragraphs.join("\n\n")
}
