//! Directives, and the codes that they take.

use indexmap::IndexMap;
use rowan::{TextRange, TextSize};
use tricep_syntax::DirectiveKind;

use super::{Completer, Item, ItemKind, Rank, Subject};
use tricep_analysis::config::config;
use tricep_analysis::finding::FixHint;
use tricep_analysis::hir::{line_index, parse};
use tricep_compiler::diagnostics::{Severity, diagnostics, findings};
use tricep_compiler::lints;

impl<'db> Completer<'_, 'db> {
    pub(super) fn directives(&mut self) {
        let (offset, line) = (self.cursor.offset, self.cursor.line_before().trim_start());
        let is_part = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '_' | '#');
        let after = &self.cursor.text[offset.into()..];
        let start = offset - TextSize::of(&line[line.trim_end_matches(is_part).len()..]);
        let end = offset + TextSize::of(after.split(|it| !is_part(it)).next().unwrap_or_default());
        self.result.range = TextRange::new(start, end);
        match line.split_once([' ', '\t']) {
            None => DirectiveKind::ALL
                .into_iter()
                .for_each(|kind| self.add(directive(kind))),
            Some((name, codes)) => {
                let Some(kind) = DirectiveKind::ALL
                    .into_iter()
                    .find(|kind| kind.text() == name)
                else {
                    return;
                };
                let earlier = codes.trim_end_matches(is_part);
                let is_new = |code: &str| !earlier.split_whitespace().any(|it| it == code);
                self.codes(kind)
                    .into_values()
                    .filter(|it| is_new(&it.label))
                    .for_each(|item| self.add(item));
            }
        }
    }

    /// What is reported where the directive reaches comes first.
    fn codes(&self, kind: DirectiveKind) -> IndexMap<&'db str, Item<'db>> {
        let (db, lines) = (self.db, line_index(self.db, self.file));
        let own = lines.line(self.cursor.offset);
        let reaches = |range: TextRange| match kind {
            DirectiveKind::DisableNextLine => lines.line(range.start()) == own + 1,
            _ => lines.line(range.start()) > own,
        };
        let warnings = diagnostics(db, self.file)
            .iter()
            .filter(|it| {
                (it.severity != Severity::Error || !it.code.is_numbered()) && reaches(it.range)
            })
            .map(|it| (it.code.name(), it.message.as_str()));
        let rejected_values = findings(db, self.file)
            .filter(|it| matches!(it.fix_hint, Some(FixHint::NotAllowed { .. })))
            .filter(|it| kind == DirectiveKind::DisableNextLine && reaches(it.place.range(db)))
            .map(|it| (it.code.name(), it.message.as_str()));
        let mut items = IndexMap::new();
        let mut offer = |code: &'db str, rank: Rank, subject: Option<Subject<'db>>| {
            items.entry(code).or_insert_with(|| Item {
                subject,
                ..Item::new(code, ItemKind::Value).ranked(rank)
            });
        };
        if kind == DirectiveKind::RestoreDiagnostics {
            let earlier = parse(db, self.file).directives().iter().filter(|it| {
                it.kind == DirectiveKind::DisableDiagnostics && it.range.end() < self.cursor.offset
            });
            earlier
                .flat_map(|it| &it.codes)
                .for_each(|code| offer(&code.text, Rank::Asked, None));
            return items;
        }
        for (code, message) in warnings.chain(rejected_values) {
            offer(code, Rank::Asked, Some(Subject::Text(message)));
        }
        for lint in lints::ALL {
            let rank = if lint.level(config(db, self.file)).is_some() {
                Rank::Usual
            } else {
                Rank::Unlikely
            };
            offer(lint.code, rank, Some(Subject::Note(lint.documentation)));
        }
        items
    }
}

fn directive<'db>(kind: DirectiveKind) -> Item<'db> {
    Item::new(kind.text(), ItemKind::Keyword).about(Subject::Note(match kind {
        DirectiveKind::DisableNextLine => "Silences these codes on the next line.",
        DirectiveKind::DisableDiagnostics => "Silences these codes from here on.",
        DirectiveKind::RestoreDiagnostics => "Reports these codes again from here on.",
    }))
}
