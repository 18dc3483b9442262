//! Imports an unknown name from a file of the workspace that exports it.
//!
//! ```bicep
//! param disk $0diskType
//! //- shared/types.bicep
//! @export()
//! type diskType = { size: int }
//! ```
//! Import `diskType` from shared/types.bicep
//! ```bicep
//! import { diskType } from 'shared/types.bicep'
//!
//! param disk diskType
//! ```

use std::cmp::Reverse;

use indexmap::IndexMap;
use tricep_codes as codes;

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::imports::{Importable, hides_builtin, importable, side_effect};
use tricep_analysis::files::{File, relative_path, shared_parts};
use tricep_analysis::hir::{Anchor, DeclKind, declarations_of};
use tricep_analysis::resolve::artifact::local_files;
use tricep_analysis::resolve::{exported_through, symbols};
use tricep_compiler::diagnostics::has_errors;

const MAX_FILES: usize = 5;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, file, place) = (cx.db, cx.file, problem.finding?.place);
    let kind = match (problem.diagnostic.code, place.anchor) {
        (codes::UNKNOWN_TYPE, _) => DeclKind::Type,
        (codes::UNKNOWN_NAME | codes::MISSPELT_NAME, Anchor::Expr(_)) => DeclKind::Var,
        (codes::UNKNOWN_NAME | codes::MISSPELT_NAME, _) => DeclKind::Func,
        _ => return None,
    };
    let name = Some(place.text(db)).filter(|name| {
        symbols(db, file).global(name).is_none() && !hides_builtin(db, file, name)
    })?;
    // What the file imports from already comes first, and may lie in a registry.
    let known = declarations_of(db, file, DeclKind::Import).filter_map(|it| {
        let export = exported_through(db, it, name).filter(|export| export.kind == kind)?;
        Some((export.file, it.header(db).target.as_ref()?.to_string()))
    });
    let mut others: Vec<File> = (cx.request.workspace)();
    others.retain(|&other| {
        importable(db, other)
            .iter()
            .any(|it| it.kind == kind && it.name == name)
    });
    let shared = |other: File| shared_parts(other.path(db), file.path(db));
    others.sort_by_cached_key(|&other| (Reverse(shared(other)), other.path(db)));
    let usable = others
        .into_iter()
        .take(MAX_FILES)
        .filter(|&it| !local_files(db, &[it]).contains(&file) && !has_errors(db, it));
    let mut sources: IndexMap<File, String> = known.collect();
    for source in usable {
        sources
            .entry(source)
            .or_insert_with(|| relative_path(file.path(db), source.path(db)));
    }
    let preference = if sources.len() == 1 {
        Kind::PreferredFix
    } else {
        Kind::Fix
    };
    for (source, path) in sources {
        let export = Importable {
            name: name.into(),
            kind,
            file: source,
        };
        let title = format!("Import `{name}` from {path}{}", side_effect(db, file));
        cx.offer(preference, title, || {
            vec![export.edit(db, file, place.range(db).start())]
        });
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    const LIBRARY: &str = "//- l.bicep\n@export()\nvar one = 1\n@export()\nfunc two() int => 2\n";

    #[test]
    fn it_joins_an_import_of_that_file() {
        let before = format!("import {{ one }} from './l.bicep'\nvar a = $0two()\n{LIBRARY}");
        check(
            "Import `two`",
            &before,
            "import { one, two } from './l.bicep'\nvar a = two()\n",
        );
    }

    #[test]
    fn the_kind_must_fit_and_no_cycle_arise() {
        check_absent("Import", &format!("param a $0one\n{LIBRARY}"));
        check_absent(
            "Import",
            &format!("var a = $0one\n{LIBRARY}module m 'main.bicep' = {{}}"),
        );
    }

    #[test]
    fn a_built_in_function_that_the_file_calls_is_not_hidden() {
        let library = "//- l.bicep\n@export()\nvar range = 1\n";
        check_absent(
            "Import",
            &format!("var a = $0range\nvar b = range(0, 1)\n{library}"),
        );
    }

    #[test]
    fn the_title_names_a_change_of_the_language_version_that_matters() {
        let title = "Import `one` from l.bicep, which changes the template's languageVersion";
        let source = "resource zone 'A.B/c@2020-01-01' existing = { name: 'a' }\nvar a = one\n";
        check(
            title,
            &(source.replace("one\n", "$0one\n") + LIBRARY),
            &format!("import {{ one }} from 'l.bicep'\n\n{source}"),
        );
        check_absent(title, &format!("var a = $0one\n{LIBRARY}"));
    }

    #[test]
    fn an_import_does_not_land_in_a_comment() {
        let types = "//- types.bicep\n@export()\ntype size = int";
        check(
            "Import",
            &format!("metadata a = 1 /* one\ntwo */\nparam b $0size\n{types}"),
            "metadata a = 1\n\nimport { size } from 'types.bicep' /* one\ntwo */\nparam b size\n",
        );
    }
}
