//! Where to end an answer.

use std::ops::Range;

use crate::answer::prefix;
use crate::web::document::Document;

/// With the blank lines after it. Looking further back for each cut would take quadratic time.
const MAX_HEADING_BYTES: usize = 2000;

/// The best end for at most `max_chars` of `range`: between blocks, else lines, else words. Always past its start.
pub fn cut(document: &Document, range: Range<usize>, max_chars: usize) -> usize {
    let start = range.start;
    let fits = prefix(&document.text[range], max_chars.max(1));
    // An answer may come out short to keep a block whole, but not nearly empty.
    let least = start + fits.len() / 4;
    let after_each = |separator: &'static str| {
        let ends = fits.rmatch_indices(separator).map(move |(at, _)| start + at + separator.len());
        ends.take_while(move |end| *end > least)
    };
    let is_outside_code = |end: &usize| document.code_block_around(*end).is_none();
    let limit = start + fits.len();
    // A code block that would fit in the next answer is moved there, however little that leaves in this one.
    let before_code =
        document.code_block_around(limit).filter(|block| block.start > start && block.len() <= fits.len());
    let mut between_blocks = after_each("\n\n").chain(after_each("\n\r\n")).filter(is_outside_code);
    between_blocks
        .find(|end| !follows_heading(document, *end))
        .or(before_code.map(|block| block.start))
        .or_else(|| after_each("\n").find(|end| is_outside_code(end) && !follows_heading(document, *end)))
        .or_else(|| after_each("\n").chain(after_each(" ")).next())
        .unwrap_or(limit)
}

/// A heading belongs with the text under it.
fn follows_heading(document: &Document, end: usize) -> bool {
    let Some(latest) = document.heading_from(end).checked_sub(1) else { return false };
    let since = &document.text[document.headings[latest].start..end];
    since.len() <= MAX_HEADING_BYTES && !since.trim_end().contains('\n')
}
