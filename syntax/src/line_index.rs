//! Offsets to lines and columns, and back. A line ends at LF, CRLF or a lone CR, as in LSP.

use rowan::{TextRange, TextSize};

/// Every method clamps a position that lies outside the text, or inside a character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineIndex {
    /// Without their line breaks. There is at least one.
    lines: Vec<TextRange>,
    wide: Vec<WideCharacter>,
    ending: LineEnding,
}

/// Both count from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnUnit {
    Utf8,
    Utf16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnding {
    Lf,
    CrLf,
    Cr,
}

/// A character outside ASCII.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct WideCharacter {
    range: TextRange,
    /// Where it ends, in UTF-16 units from the start of the text.
    utf16_end: u32,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        let bytes = text.as_bytes();
        let mut lines = Vec::with_capacity(text.len() / 32 + 1);
        let mut start = 0;
        for offset in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            if bytes[offset] == b'\r' || offset == 0 || bytes[offset - 1] != b'\r' {
                lines.push(TextRange::new(start.into(), (offset as u32).into()));
            }
            start = offset as u32 + 1;
        }
        lines.push(TextRange::new(start.into(), TextSize::of(text)));
        LineIndex {
            lines,
            wide: wide_characters(bytes),
            ending: LineEnding::of(text),
        }
    }

    pub fn line_ending(&self) -> LineEnding {
        self.ending
    }

    pub fn line(&self, offset: TextSize) -> u32 {
        self.lines.partition_point(|line| line.start() <= offset) as u32 - 1
    }

    /// The same as `line`, and faster if it is at or shortly after `earlier`.
    #[inline]
    pub fn line_from(&self, earlier: u32, offset: TextSize) -> u32 {
        let later = self.lines.iter().skip(earlier as usize + 1);
        earlier + later.take_while(|line| line.start() <= offset).count() as u32
    }

    /// Without the line break. A line past the last is the empty range at the end of the text.
    #[inline]
    pub fn line_range(&self, line: u32) -> TextRange {
        let end = || TextRange::empty(self.lines[self.lines.len() - 1].end());
        self.lines.get(line as usize).copied().unwrap_or_else(end)
    }

    pub fn position(&self, offset: TextSize, unit: ColumnUnit) -> LineColumn {
        self.position_on(self.line(offset), offset, unit)
    }

    /// Spares the search for the `line` that holds `offset`.
    #[inline]
    pub fn position_on(&self, line: u32, offset: TextSize, unit: ColumnUnit) -> LineColumn {
        let range = self.line_range(line);
        let offset = self.character_start(offset.min(range.end()));
        LineColumn {
            line,
            column: self.units_before(offset, unit) - self.units_before(range.start(), unit),
        }
    }

    pub fn offset(&self, position: LineColumn, unit: ColumnUnit) -> TextSize {
        let range = self.line_range(position.line);
        let units = self
            .units_before(range.start(), unit)
            .saturating_add(position.column);
        let saved = match unit {
            ColumnUnit::Utf8 => 0,
            ColumnUnit::Utf16 => {
                self.saved_by(self.wide.partition_point(|wide| wide.utf16_end <= units))
            }
        };
        self.character_start(range.end().min(units.saturating_add(saved).into()))
    }

    fn units_before(&self, offset: TextSize, unit: ColumnUnit) -> u32 {
        match unit {
            ColumnUnit::Utf8 => offset.into(),
            ColumnUnit::Utf16 => u32::from(offset) - self.saved_by(self.wide_before(offset)),
        }
    }

    /// How many fewer units the first `count` wide characters take in UTF-16 than in UTF-8.
    fn saved_by(&self, count: usize) -> u32 {
        self.wide[..count]
            .last()
            .map_or(0, |wide| u32::from(wide.range.end()) - wide.utf16_end)
    }

    fn wide_before(&self, offset: TextSize) -> usize {
        self.wide.partition_point(|wide| wide.range.end() <= offset)
    }

    fn character_start(&self, offset: TextSize) -> TextSize {
        self.wide
            .get(self.wide_before(offset))
            .map_or(offset, |wide| wide.range.start().min(offset))
    }
}

fn wide_characters(bytes: &[u8]) -> Vec<WideCharacter> {
    /// A block of ASCII is passed over many times faster than its single bytes.
    const BLOCK: usize = 256;
    let blocks = (0u32..).step_by(BLOCK).zip(bytes.chunks(BLOCK));
    let (mut wide, mut saved) = (Vec::new(), 0);
    for (start, block) in blocks.filter(|(_, block)| !block.is_ascii()) {
        for (offset, byte) in (start..).zip(block).filter(|(_, byte)| **byte >= 0xC0) {
            let length = byte.leading_ones();
            saved += length - if length == 4 { 2 } else { 1 };
            wide.push(WideCharacter {
                range: TextRange::at(offset.into(), length.into()),
                utf16_end: offset + length - saved,
            });
        }
    }
    wide
}

impl LineEnding {
    /// The first line break of `text`, or LF if it has none.
    pub fn of(text: &str) -> LineEnding {
        match text
            .find(['\r', '\n'])
            .map(|offset| &text.as_bytes()[offset..])
        {
            Some([b'\r', b'\n', ..]) => LineEnding::CrLf,
            Some([b'\r', ..]) => LineEnding::Cr,
            _ => LineEnding::Lf,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            LineEnding::Lf => "\n",
            LineEnding::CrLf => "\r\n",
            LineEnding::Cr => "\r",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ColumnUnit::{Utf8, Utf16};
    use super::*;

    const TEXT: &str = "aé😀b\r\n\u{2028}c\rd\n";

    #[test]
    fn positions_and_offsets_agree() {
        let index = LineIndex::new(TEXT);
        for (offset, line, utf8, utf16) in [
            (3, 0, 3, 2),
            (7, 0, 7, 4),
            (13, 1, 3, 1),
            (15, 2, 0, 0),
            (17, 3, 0, 0),
        ] {
            for (column, unit) in [(utf8, Utf8), (utf16, Utf16)] {
                assert_eq!(
                    index.position(offset.into(), unit),
                    LineColumn { line, column }
                );
                assert_eq!(
                    index.offset(LineColumn { line, column }, unit),
                    offset.into()
                );
            }
        }
        assert_eq!(
            (index.lines.len(), index.line_ending()),
            (4, LineEnding::CrLf)
        );
    }

    #[test]
    fn what_is_out_of_range_is_clamped() {
        let index = LineIndex::new(TEXT);
        for (line, column, unit, offset) in [
            (0, u32::MAX, Utf16, 8),
            (0, 3, Utf16, 3),
            (0, 2, Utf8, 1),
            (9, 9, Utf8, 17),
        ] {
            assert_eq!(
                index.offset(LineColumn { line, column }, unit),
                offset.into()
            );
        }
        for (offset, line, column) in [(5, 0, 2), (9, 0, 5), (99, 3, 0)] {
            assert_eq!(
                index.position(offset.into(), Utf16),
                LineColumn { line, column }
            );
        }
    }
}
