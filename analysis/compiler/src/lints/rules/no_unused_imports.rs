//! An imported name that nothing uses.

use tricep_codes::Tags;
use tricep_syntax::SyntaxKind::ImportItem;

use crate::lints::shared::unused;
use crate::lints::{Check, FileContext, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{Fix, delete_declaration};
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Anchor, DeclKind};

pub(super) static LINT: Lint = Lint {
    code: "no-unused-imports",
    tags: Tags::ALWAYS_DETECTED.union(Tags::UNNECESSARY),
    documentation: "
An imported name that nothing uses.

The fix removes it, and the whole `import` with its last name. Where that could change the `languageVersion` of the
template, it is offered only in the editor.",
    bad: "
import { size, tier } from 'types.bicep'

param capacity size

//- types.bicep
@export()
type size = 1 | 2
@export()
type tier = 'Free' | 'Standard'",
    good: "
import { size } from 'types.bicep'

param capacity size",
    check: Check::File(check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut FileContext<'_>) {
    let kinds = [DeclKind::ImportedName, DeclKind::ImportedAll];
    unused::report(context, &kinds, |name| {
        format!("`{name}` is imported for nothing.")
    });
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let name = finding.place.decl;
    let statement = name.parent(db)?;
    let is_alone = statement
        .at(Anchor::Whole)
        .node(db)
        .descendants()
        .filter(|it| it.kind() == ImportItem)
        .count()
        < 2;
    let edits = vec![delete_declaration(
        db,
        if is_alone { statement } else { name },
    )];
    Some(Fix {
        edits,
        ..unused::removal(db, name, true)
    })
}
