//! Keeping paths right when files and folders are moved.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_syntax::quote;

use super::index::{WrittenPath, summary};
use tricep_analysis::builtins::loads_file;
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::{File, normalise, relative_path};
use tricep_analysis::hir::declarations;
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::{ExprRef, bindings};

/// The edits to make in `files`, before each file or folder of `moves` goes from its first path to its second.
pub fn path_edits(db: &dyn Db, files: &[File], moves: &[(PathBuf, PathBuf)]) -> Vec<TextEdit> {
    let moves: FxHashMap<&Path, &Path> = moves.iter().map(|(old, new)| (&**old, &**new)).collect();
    let moved = |path: &Path| {
        path.ancestors().find_map(|old| {
            Some(normalise(
                &moves.get(old)?.join(path.strip_prefix(old).ok()?),
            ))
        })
    };
    let mut edits = Vec::new();
    for &file in files {
        let new_home = moved(file.path(db));
        for path in summary(db, file)
            .paths
            .iter()
            .chain(&computed_paths(db, file))
        {
            let new_target = moved(&path.target);
            let (from, to) = (
                new_home.as_deref().unwrap_or(file.path(db)),
                new_target.as_deref().unwrap_or(&path.target),
            );
            if (new_home.is_none() && new_target.is_none())
                || normalise(&from.with_file_name(&*path.text)) == to
            {
                continue;
            }
            let text = relative_path(from, to);
            // A path to a folder may be neither empty nor end with a dot.
            let text = match () {
                _ if text.ends_with("..") => text + "/",
                _ if text.is_empty()
                    || (path.text.starts_with("./") && !text.starts_with("../")) =>
                {
                    format!("./{text}")
                }
                _ => text,
            };
            edits.push(TextEdit::replace(file, path.range, quote(&text)));
        }
    }
    edits
}

/// The `load*` paths that are not written in their calls. Each has the range of its variable's string if nothing else
/// uses that, and otherwise of the argument, so that no other value changes.
fn computed_paths<'db>(db: &'db dyn Db, file: File) -> Vec<WrittenPath> {
    let summary = summary(db, file);
    if !summary.has_computed_paths {
        return Vec::new();
    }
    let (mut arguments, mut used_otherwise) = (Vec::new(), FxHashSet::default());
    for &decl in declarations(db, file) {
        let calls = decl
            .body(db)
            .exprs
            .iter()
            .filter_map(|(id, _)| decl.written(id).builtin_call(db));
        let own: Vec<_> = calls
            .filter(|it| loads_file(&it.name.text))
            .filter_map(|it| it.args.first().copied())
            .collect();
        used_otherwise.extend(
            bindings(db, decl)
                .values()
                .filter(|(expr, _)| !own.contains(expr))
                .map(|it| it.1),
        );
        arguments.extend(own.into_iter().map(|it| decl.written(it)));
    }
    let is_only_a_path = |&ExprRef { decl, expr, .. }: &ExprRef<'db>| {
        decl.body(db).string(expr).is_some()
            && !decl.header(db).is_exported
            && !used_otherwise.contains(&decl)
    };
    let mut taken: FxHashSet<_> = summary.paths.iter().map(|path| path.range).collect();
    let paths = arguments.into_iter().filter_map(|argument| {
        let text = infer(db, argument.decl).ty(argument.expr).as_str(db)?;
        let ExprRef { decl, expr, .. } = argument
            .variable_value(db)
            .filter(is_only_a_path)
            .unwrap_or(argument);
        WrittenPath::new(db, file, text, decl.source(db).range(expr), None)
    });
    paths.filter(|path| taken.insert(path.range)).collect()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::testing::edited;
    use tricep_analysis::testing::Fixture;

    const PROJECT: &str = "
//- main.bicep
targetScope = 'subscription'
var = 'unnamed'
import { size } from './lib/types.bicep'
module web 'lib/web.bicep' = {}
module vault 'br/public:avm/res/key-vault/vault:0.1.0' = {}
//- main.bicepparam
using 'main.bicep'
//- lib/web.bicep
import { size } from 'types.bicep'
var script = sys.loadTextContent('../run.sh')
var others = loadDirectoryFileInfo('../')
//- lib/types.bicep
@export()
type size = int
";

    fn check(moves: &[(&str, &str)], expected: Expect) {
        let fixture = Fixture::new(PROJECT);
        let moves: Vec<_> = moves
            .iter()
            .map(|(old, new)| (Fixture::path(old), Fixture::path(new)))
            .collect();
        expected.assert_eq(&edited(
            &fixture,
            path_edits(&fixture.db, &fixture.files, &moves),
        ));
    }

    #[test]
    fn paths_to_and_from_a_file_follow_it() {
        check(
            &[("lib/web.bicep", "it's web.bicep")],
            expect![[r#"
                main.bicep: module web 'it\'s web.bicep' = {}
                web.bicep: import { size } from 'lib/types.bicep'
                web.bicep: var script = sys.loadTextContent('run.sh')
                web.bicep: var others = loadDirectoryFileInfo('./')
            "#]],
        );
    }

    #[test]
    fn paths_within_a_moved_folder_stay() {
        check(
            &[("lib", "shared/lib"), ("main.bicep", "app/main.bicep")],
            expect![[r#"
                main.bicep: import { size } from '../shared/lib/types.bicep'
                main.bicep: module web '../shared/lib/web.bicep' = {}
                main.bicepparam: using 'app/main.bicep'
                web.bicep: var script = sys.loadTextContent('../../run.sh')
                web.bicep: var others = loadDirectoryFileInfo('../../')
            "#]],
        );
    }

    #[test]
    fn a_computed_path_follows_and_no_other_value_changes() {
        let fixture = Fixture::new(
            "var path = 'run.sh'
var twice = [loadTextContent(path), loadFileAsBase64(path)]
var name = 'run.sh'
var script = { name: name, text: loadTextContent(name) }
var stem = 'run'
var joined = loadTextContent('${stem}.sh')
var other = loadTextContent('${stem}.ps1')
var plain = loadTextContent('run.sh')",
        );
        let moves = [(Fixture::path("run.sh"), Fixture::path("bin/run.sh"))];
        expect![[r#"
            main.bicep: var path = 'bin/run.sh'
            main.bicep: var script = { name: name, text: loadTextContent('bin/run.sh') }
            main.bicep: var joined = loadTextContent('bin/run.sh')
            main.bicep: var plain = loadTextContent('bin/run.sh')
        "#]]
        .assert_eq(&edited(
            &fixture,
            path_edits(&fixture.db, &fixture.files, &moves),
        ));
    }

    #[test]
    fn a_name_that_only_starts_alike_is_not_moved() {
        check(
            &[("li", "other"), ("run.sh", "scripts/run.sh")],
            expect![[r#"
            web.bicep: var script = sys.loadTextContent('../scripts/run.sh')
        "#]],
        );
    }
}
