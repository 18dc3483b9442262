//! Which directive, if any, silences a code at a place.

use rowan::TextSize;
use tricep_syntax::{Directive, DirectiveCode, DirectiveKind, LineIndex};

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{directives, line_index};

pub struct Suppressions<'db> {
    /// Absent in the usual case of a file without directives.
    lines: Option<&'db LineIndex>,
    next_line: Vec<&'db Directive>,
    regions: Vec<&'db Directive>,
}

impl<'db> Suppressions<'db> {
    pub fn of(db: &'db dyn Db, file: File) -> Suppressions<'db> {
        let directives = directives(db, file);
        let (next_line, regions) = directives
            .iter()
            .partition(|it| it.kind == DirectiveKind::DisableNextLine);
        Suppressions {
            lines: (!directives.is_empty()).then(|| line_index(db, file)),
            next_line,
            regions,
        }
    }

    /// The mention of `code` that silences it at `offset`.
    pub(crate) fn covering(&self, code: &str, offset: TextSize) -> Option<&'db DirectiveCode> {
        let mention = |directive: &'db Directive| directive.codes.iter().find(|it| it.text == code);
        self.above(offset).and_then(mention).or_else(|| {
            let earlier =
                &self.regions[..self.regions.partition_point(|it| it.range.start() < offset)];
            let (kind, mention) = earlier
                .iter()
                .rev()
                .find_map(|it| Some((it.kind, mention(it)?)))?;
            (kind == DirectiveKind::DisableDiagnostics).then_some(mention)
        })
    }

    /// The `#disable-next-line` on the line before that of `offset`.
    pub fn above(&self, offset: TextSize) -> Option<&'db Directive> {
        let lines = self.lines?;
        let line = lines.line(offset).checked_sub(1)?;
        let found = self
            .next_line
            .binary_search_by_key(&line, |it| lines.line(it.range.start()))
            .ok()?;
        Some(self.next_line[found])
    }
}
