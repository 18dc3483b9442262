//! Sorts imports, merges those of one file, and removes the unused. A statement with a comment stays as it is.
//!
//! ```bicep
//! $0import { zone, unused } from 'places.bicep'
//! import * as names from 'names.bicep'
//! import { region } from 'places.bicep'
//!
//! output all array = [names.prefix, region, zone]
//! //- names.bicep
//! @export()
//! var prefix = 'web'
//! //- places.bicep
//! @export()
//! var region = 'north'
//! @export()
//! var zone = 1
//! @export()
//! var unused = 0
//! ```
//! Organize imports
//! ```bicep
//! import * as names from 'names.bicep'
//! import { region, zone } from 'places.bicep'
//!
//! output all array = [names.prefix, region, zone]
//! ```

use std::collections::BTreeMap;

use rowan::TextRange;
use rustc_hash::FxHashSet;
use tricep_syntax::quote;

use crate::assists::Kind;
use crate::assists::context::Context;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{depends_on_language_version, needs_symbols};
use tricep_analysis::edit::{TextEdit, delete_item, indent_unit, line_ending, start_with_comments};
use tricep_analysis::files::File;
use tricep_analysis::hir::{Anchor, Decl, DeclKind, declarations, line_index, parse};
use tricep_analysis::resolve::bindings;

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, file) = (cx.db, cx.file);
    let all = declarations(db, file);
    let statements: Vec<Decl<'_>> = all
        .iter()
        .copied()
        .filter(|&it| it.kind(db) == DeclKind::Import && is_plain(db, it))
        .collect();
    if statements.is_empty() || !parse(db, file).errors().is_empty() {
        return None;
    }
    let mut used: FxHashSet<Decl<'_>> = FxHashSet::default();
    for bindings in all.iter().map(|&decl| bindings(db, decl)) {
        used.extend(
            bindings
                .values()
                .map(|(_, it)| it)
                .chain(bindings.types().map(|(_, it)| it)),
        );
    }
    // Without its last import a template may lose its symbolic names, which `reference('symbol')` and others need.
    let is_unused_import = |it: &Decl<'_>| {
        matches!(it.kind(db), DeclKind::ImportedName | DeclKind::ImportedAll) && !used.contains(it)
    };
    let mut kept = all.iter().filter(|it| !is_unused_import(it));
    if !kept.any(|&it| needs_symbols(db, it)) && depends_on_language_version(db, file) {
        let unused: Vec<Decl<'_>> = all.iter().copied().filter(is_unused_import).collect();
        used.extend(unused);
    }
    let (range, lines) = (|it: &Decl<'_>| it.source(db).full, line_index(db, file));
    let runs = statements.chunk_by(|above, below| {
        lines.line(range(above).end()) + 1 == lines.line(range(below).start())
    });
    let edit = |run: &[Decl<'_>]| {
        let whole = range(&run[0]).cover(range(&run[run.len() - 1]));
        let names = all
            .iter()
            .copied()
            .filter(|it| whole.contains_range(range(it)) && used.contains(it));
        match organized(db, file, names) {
            text if text.is_empty() => Some(delete_item(db, file, whole)),
            text => (text != file.text(db)[whole]).then(|| TextEdit::replace(file, whole, text)),
        }
    };
    let mut edits: Vec<TextEdit> = runs.filter_map(edit).collect();
    // Two deletions may both claim the blank line between them.
    for next in 1..edits.len() {
        edits[next].range = TextRange::new(
            edits[next].range.start().max(edits[next - 1].range.end()),
            edits[next].range.end(),
        );
    }
    edits.first()?;
    cx.offer(Kind::OrganizeImports, "Organize imports", || edits)
}

/// Whether no comment, directive or decorator is in, beside or directly above the statement.
fn is_plain<'db>(db: &'db dyn Db, statement: Decl<'db>) -> bool {
    let (file, range) = (statement.file(db), statement.source(db).full);
    let lines = line_index(db, file);
    let surroundings = lines
        .line_range(lines.line(range.end()))
        .cover_offset(start_with_comments(db, file, range.start()));
    statement.header(db).target.is_some()
        && statement.body(db).decorators.is_empty()
        && file.text(db)[surroundings].trim() == &file.text(db)[range]
        && !statement.at(Anchor::Whole).has_comment(db)
}

fn organized<'db>(db: &'db dyn Db, file: File, names: impl Iterator<Item = Decl<'db>>) -> String {
    let (text, ending) = (
        |it: Decl<'db>| &file.text(db)[it.source(db).full],
        line_ending(db, file),
    );
    // By path, and each `* as name` apart from the list.
    let mut groups: BTreeMap<(&str, Option<&str>), Vec<Decl<'db>>> = BTreeMap::new();
    for (name, path) in
        names.filter_map(|it| Some((it, it.parent(db)?.header(db).target.as_ref()?)))
    {
        groups
            .entry((
                path,
                (name.kind(db) == DeclKind::ImportedAll).then(|| text(name)),
            ))
            .or_default()
            .push(name);
    }
    let statement = |((path, namespace), mut names): ((&str, Option<&str>), Vec<Decl<'db>>)| {
        names.sort_by_cached_key(|&it| text(it).to_lowercase());
        let is_tall = names
            .iter()
            .filter_map(|it| it.parent(db))
            .any(|it| text(it).contains(['\n', '\r']));
        let names: Vec<&str> = names.into_iter().map(text).collect();
        let line_break = [ending, indent_unit(db, file)].concat();
        let list = match namespace {
            Some(namespace) => namespace.to_owned(),
            None if is_tall => format!("{{{line_break}{}{ending}}}", names.join(&line_break)),
            None => format!("{{ {} }}", names.join(", ")),
        };
        format!("import {list} from {}", quote(path))
    };
    groups
        .into_iter()
        .map(statement)
        .collect::<Vec<_>>()
        .join(ending)
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    const LIBRARY: &str = "//- l.bicep\n@export()\nvar a = 1\n@export()\ntype b = int\n";

    #[test]
    fn an_unused_import_stays_if_a_symbolic_reference_needs_it() {
        let import = "$0import { b } from 'l.bicep'\n";
        let zone = "resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: 'a.b', location: 'global' }\n";
        let read = "output servers array = reference('zone').nameServers\n";
        check_absent(
            "Organize imports",
            &format!("{import}{zone}{read}{LIBRARY}"),
        );
        check(
            "Organize imports",
            &format!("{import}{zone}{LIBRARY}"),
            zone,
        );
    }

    #[test]
    fn it_stays_for_whatever_else_a_classic_template_would_change() {
        for rest in [
            "resource zone 'A.B/c@2020-01-01' = { name: 'a' }
output keys object = listKeys('zone', '2020-01-01')",
            "resource zone 'A.B/c@2020-01-01' = { name: 'a' }
output place string = reference('zone', '2020-01-01', 'full').location",
            "resource inner 'Microsoft.Resources/deployments@2022-09-01' = {
  name: 'inner'
  properties: { mode: 'Incremental', template: json('{}') }
}",
        ] {
            check_absent(
                "Organize imports",
                &format!("$0import {{ b }} from 'l.bicep'\n{rest}\n{LIBRARY}"),
            );
        }
    }

    #[test]
    fn layout_and_comments_stay() {
        let (title, user) = ("Organize imports", "output d c = a\n");
        let sorted = format!("import {{\n  a\n  b as c\n}} from 'l.bicep'\n{user}");
        check(
            title,
            &format!("$0import {{\n  b as c\n  a\n}} from 'l.bicep'\n{user}{LIBRARY}"),
            &sorted,
        );
        check(
            title,
            &format!("$0import {{ a }} from 'l.bicep'\n\nimport {{ b }} from 'l.bicep'\n{LIBRARY}"),
            "",
        );
        check_absent(title, &format!("$0{sorted}{LIBRARY}"));
        check_absent(
            title,
            &format!("$0import {{ a }} from 'l.bicep' // soon\n{LIBRARY}"),
        );
        check_absent(
            title,
            &format!("$0import {{ a }} from 'l.bicep'\nvar e = (\n{LIBRARY}"),
        );
    }
}
