//! Writes the new module's file, and the call that takes the place of its declarations.

use indexmap::{IndexMap, IndexSet};
use rowan::{TextRange, TextSize};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::must_stay_classic;
use tricep_analysis::edit::{TextEdit, apply, indent_unit, line_ending, secured};
use tricep_analysis::files::File;
use tricep_analysis::hir::directives;
use tricep_analysis::resolve::{TargetScope, target_scope};
use tricep_syntax::{DirectiveKind, quote};

use super::{Passed, Plan};

/// A deployment's name has at most 64 characters, and a dash and a `uniqueString` take 14.
const NAME_PREFIX_LENGTH: usize = 50;

impl<'db> Plan<'db> {
    pub(super) fn edits(mut self, path: &str) -> Vec<TextEdit> {
        let (db, file, ending, indent) = (
            self.db,
            self.file,
            line_ending(self.db, self.file),
            indent_unit(self.db, self.file),
        );
        let rest = [
            TextRange::up_to(self.range.start()),
            TextRange::new(self.range.end(), TextSize::of(file.text(db))),
        ];
        self.inner_edits
            .extend(rest.map(|range| TextEdit::delete(file, range)));
        let scope = Some(target_scope(db, file)).filter(|it| *it != TargetScope::ResourceGroup);
        let declared = |all: &IndexMap<String, Passed>| {
            all.values()
                .map(|it| secured(db, self.first, it.is_secure, it.declaration.clone()))
                .collect::<Vec<_>>()
                .join(ending)
        };
        let outermost = self.existing.iter().filter(|it| it.parent(db).is_none());
        let existing: Vec<String> = outermost.map(|&it| self.existing_text(it)).collect();
        let mut sections = vec![
            suppressions_at(db, file, self.range.start()),
            scope
                .map(|it| format!("targetScope = {}", quote(it.name())))
                .unwrap_or_default(),
            Vec::from_iter(self.imports).join(ending),
            declared(&self.params),
        ];
        sections.extend(
            existing
                .into_iter()
                .chain([apply(db, file, &self.inner_edits), declared(&self.outputs)]),
        );
        sections.retain(|it| !it.is_empty());

        let block = |open: &str, items: Vec<String>, close: &str| match items.is_empty() {
            true => String::new(),
            false => {
                let line_break = [ending, indent, indent].concat();
                format!(
                    "{ending}{indent}{open}{line_break}{}{ending}{indent}{close}",
                    items.join(&line_break)
                )
            }
        };
        // A module without a name gives its file symbolic names.
        let needs_name = must_stay_classic(db, file);
        let name = if needs_name {
            let symbol = &self.symbol;
            let start = &symbol[..symbol.len().min(NAME_PREFIX_LENGTH)];
            format!("{ending}{indent}name: '{start}-${{uniqueString(deployment().name)}}'")
        } else {
            String::new()
        };
        let fields =
            name + &block(
                "params: {",
                self.params
                    .iter()
                    .map(|(value, it)| format!("{}: {value}", it.name))
                    .collect(),
                "}",
            ) + &block(
                "dependsOn: [",
                self.depends_on.iter().map(|it| it.to_string()).collect(),
                "]",
            );
        let call = format!(
            "module {} {} = {{{fields}{}}}",
            self.symbol,
            quote(path),
            if fields.is_empty() { "" } else { ending }
        );
        let created = TextEdit::insert(
            File::at(db, &file.sibling(db, path)),
            TextSize::default(),
            sections.join(&ending.repeat(2)) + ending,
        );
        [created, TextEdit::replace(file, self.range, call)]
            .into_iter()
            .chain(self.outer_edits)
            .collect()
    }
}

/// A directive for the codes that `#disable-diagnostics` silences at `offset`, or nothing.
fn suppressions_at(db: &dyn Db, file: File, offset: TextSize) -> String {
    let mut codes: IndexSet<&str> = IndexSet::new();
    for directive in directives(db, file)
        .iter()
        .filter(|it| it.range.start() < offset)
    {
        let named = directive.codes.iter().map(|it| it.text.as_str());
        match directive.kind {
            DirectiveKind::DisableDiagnostics => codes.extend(named),
            DirectiveKind::RestoreDiagnostics => named.for_each(|it| _ = codes.shift_remove(it)),
            DirectiveKind::DisableNextLine => {}
        }
    }
    if codes.is_empty() {
        return String::new();
    }
    format!("#disable-diagnostics {}", Vec::from_iter(codes).join(" "))
}
