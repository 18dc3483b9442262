//! Keeping paths right when files and folders are moved.
//!
//! `path_edits` is asked before the move happens. For each relative path it works out where both
//! ends will be, and rewrites the path if the way between them changes. That covers the paths in
//! Bicep files, those that `load*` functions get through a variable, and those in
//! `bicepconfig.json`. A registry alias that will mean something else under the file's new
//! configuration is written out.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use jsonc_parser::ast::{Object, ObjectPropName, StringLit, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use tricep_syntax::quote;

use super::index::{WrittenPath, summary};
use super::json;
use super::search::Spellings;
use tricep_analysis::builtins::loads_file;
use tricep_analysis::config::{self, config_files};
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::{File, normalise, relative_path};
use tricep_analysis::hir::{Decl, declarations};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::artifact::Artifact;
use tricep_analysis::resolve::{ExprRef, bindings};

/// The edits to make in `files` and in their configuration, before each file or folder of `moves` goes from its first
/// path to its second.
pub fn path_edits(db: &dyn Db, files: &[File], moves: &[(PathBuf, PathBuf)]) -> Vec<TextEdit> {
    let moves = Moves::new(db, moves);
    let mut spellings = Spellings::default();
    spellings.prefer(db, files);
    let mut edits = Vec::new();
    for &file in files {
        if spellings.main(db, file) != file {
            continue;
        }
        let computed = computed_paths(db, file);
        for path in summary(db, file).paths.iter().chain(&computed) {
            if let Some(text) = moves.new_text(file, &path.text) {
                edits.push(TextEdit::replace(file, path.range, quote(&text)));
            }
        }
        edits.extend(alias_edits(db, file, &moves));
    }
    edits.extend(configuration_edits(db, files, &moves));
    edits
}

struct Moves<'a> {
    db: &'a dyn Db,
    by_path: FxHashMap<PathBuf, &'a Path>,
    /// For paths that reach a moved file through a symbolic link, or in another letter case.
    by_real_path: FxHashMap<PathBuf, &'a Path>,
}

impl<'a> Moves<'a> {
    fn new(db: &'a dyn Db, moves: &'a [(PathBuf, PathBuf)]) -> Moves<'a> {
        let (mut by_path, mut by_real_path) = (FxHashMap::default(), FxHashMap::default());
        for (old, new) in moves {
            by_path.insert(old.clone(), new.as_path());
            // The last part is not resolved: moving a link does not move what it leads to.
            let folder = old
                .parent()
                .and_then(|folder| db.system().real_path(folder));
            if let Some((folder, name)) = folder.zip(old.file_name()) {
                by_real_path.insert(folder.join(name), new.as_path());
            }
        }
        Moves {
            db,
            by_path,
            by_real_path,
        }
    }

    /// Where `path` will be, if it moves.
    fn destination(&self, path: &Path) -> Option<PathBuf> {
        let look_up = |moves: &FxHashMap<PathBuf, &Path>, path: &Path| {
            let old = path.ancestors().find(|old| moves.contains_key(*old))?;
            Some(normalise(&moves[old].join(path.strip_prefix(old).ok()?)))
        };
        look_up(&self.by_path, path)
            .or_else(|| look_up(&self.by_real_path, &self.db.system().real_path(path)?))
    }

    /// Where the file is now that will be at `path`, if there will be one.
    fn origin(&self, path: &Path) -> Option<File> {
        let mut moves = self.by_path.iter();
        let moved = moves.find_map(|(old, new)| Some(old.join(path.strip_prefix(new).ok()?)));
        let stays = self.destination(path).is_none().then(|| path.to_owned());
        let candidates = moved.into_iter().chain(stays);
        candidates
            .map(|it| File::at(self.db, &normalise(&it)))
            .find(|it| it.exists(self.db))
    }

    /// What the relative path `text` in `file` must become, if it must change.
    fn new_text(&self, file: File, text: &str) -> Option<String> {
        // Such a text is a reference to a registry, or starts with a drive.
        if text.contains(':') {
            return None;
        }
        let (home, target) = (file.path(self.db), file.sibling(self.db, text));
        let from = self.destination(home).unwrap_or_else(|| home.to_owned());
        let to = self.destination(&target).unwrap_or(target);
        if normalise(&from.with_file_name(text)) == to {
            return None;
        }
        let path = relative_path(&from, &to);
        // A path to a folder may be neither empty nor end with a dot.
        if path.ends_with("..") {
            return Some(path + "/");
        }
        if path.is_empty() || (text.starts_with("./") && !path.starts_with("../")) {
            return Some(format!("./{path}"));
        }
        Some(path)
    }
}

/// Writes out each alias in `file` that would silently lead to another registry or template spec.
fn alias_edits(db: &dyn Db, file: File, moves: &Moves<'_>) -> Vec<TextEdit> {
    let home = file.path(db);
    let new_home = moves.destination(home).unwrap_or_else(|| home.to_owned());
    let mut folders = new_home.ancestors().skip(1);
    let configuration = folders.find_map(|it| moves.origin(&it.join(config::FILE_NAME)));
    if configuration == config_files(db, file).first().copied() {
        return Vec::new();
    }
    // A file that has the new configuration already.
    let peer = configuration.unwrap_or_else(|| File::at(db, &new_home));
    let edit = |decl: &Decl<'_>| {
        let (path, text) = (decl.body(db).target?, decl.header(db).target.as_ref()?);
        let before = Artifact::linked_by(db, *decl)?;
        let after = Artifact::parse(db, peer, text).ok()??;
        (before != after).then(|| decl.at(path).replace(db, quote(&before.to_string())))
    };
    declarations(db, file).iter().filter_map(edit).collect()
}

/// For each `bicepconfig.json` above `files`, and those that they extend.
fn configuration_edits(db: &dyn Db, files: &[File], moves: &Moves<'_>) -> Vec<TextEdit> {
    let folders: IndexSet<&Path> = files
        .iter()
        .flat_map(|file| file.path(db).ancestors().skip(1))
        .collect();
    let mut configurations: IndexSet<File> = folders
        .iter()
        .map(|folder| File::at(db, &folder.join(config::FILE_NAME)))
        .collect();
    let mut edits = Vec::new();
    let mut next = 0;
    while let Some(&file) = configurations.get_index(next) {
        next += 1;
        let Some(root) = json::root(db, file) else {
            continue;
        };
        if let Some(base) = root.get_string("extends") {
            configurations.insert(File::at(db, &file.sibling(db, &base.value)));
        }
        for path in configured_paths(&root) {
            if let Some(text) = moves.new_text(file, &path.value.replace('\\', "/")) {
                let text = serde_json::Value::from(text).to_string();
                edits.push(TextEdit::replace(file, json::text_range(path.range), text));
            }
        }
    }
    edits
}

/// The settings that are relative paths.
fn configured_paths<'a, 'text>(root: &'a Object<'text>) -> Vec<&'a StringLit<'text>> {
    let values = |object: Option<&'a Object<'text>>| {
        let members = object.into_iter().flat_map(|object| &object.properties);
        members.map(|member| &member.value)
    };
    let mut paths = Vec::from_iter(root.get_string("extends"));
    paths.extend(root.get_string("cacheRootDirectory"));
    paths.extend(values(root.get_object("extensions")).filter_map(Value::as_string_lit));
    let mocks = root.get_object("moduleAliasesMock");
    for alias in values(mocks.and_then(|it| it.get_object("br"))).filter_map(Value::as_object) {
        paths.extend(alias.get_string("mapToFilePath"));
        paths.extend(alias.get_string("fileSystem"));
    }
    let own = root.get_object("tricep");
    let environments = own.and_then(|it| it.get_object("environments"));
    for environment in environments.into_iter().flat_map(|it| &it.properties) {
        if let ObjectPropName::String(path) = &environment.name {
            paths.push(path);
        }
    }
    // The others are absolute, or in the home folder.
    paths.retain(|path| !path.value.starts_with(['/', '\\', '~']));
    paths.retain(|path| !path.value.is_empty());
    paths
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
            .filter_map(|(id, _)| decl.expr_ref(id).builtin_call(db));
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
        arguments.extend(own.into_iter().map(|it| decl.expr_ref(it)));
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
    fn paths_in_the_configuration_follow() {
        let fixture = Fixture::new(
            r#"//- app/main.bicep
//- app/bicepconfig.json
{ "extends": "../base.json" }
//- base.json
{
  "extensions": { "own": "./lib/own.tgz", "other": "br:example.com/lib:1" },
  "moduleAliasesMock": { "br": { "team": { "mapToFilePath": "lib" } } }
}"#,
        );
        let moves = [("lib", "shared"), ("app", "apps/web")];
        let moves = moves.map(|(old, new)| (Fixture::path(old), Fixture::path(new)));
        let edits = path_edits(&fixture.db, &fixture.files[..1], &moves);
        expect![[r#"
            bicepconfig.json: { "extends": "../../base.json" }
            base.json: "extensions": { "own": "./shared/own.tgz", "other": "br:example.com/lib:1" },
            base.json: "moduleAliasesMock": { "br": { "team": { "mapToFilePath": "shared" } } }
        "#]]
        .assert_eq(&edited(&fixture, edits));
    }

    #[test]
    fn a_parameter_file_keeps_its_environment() {
        let fixture = Fixture::new(
            r#"//- prod.bicepparam
using none
//- bicepconfig.json
{ "tricep": { "environments": { "prod.bicepparam": { "resourceGroup": "shop" } } } }"#,
        );
        let moves = [(
            Fixture::path("prod.bicepparam"),
            Fixture::path("env/live.bicepparam"),
        )];
        let edits = path_edits(&fixture.db, &fixture.files[..1], &moves);
        assert!(edited(&fixture, edits).contains(r#"{ "env/live.bicepparam": {"#));
    }

    #[test]
    fn a_json_parameter_file_keeps_its_environment() {
        let fixture = Fixture::new(
            r#"//- main.bicep
//- main.prod.json
{}
//- bicepconfig.json
{ "tricep": { "environments": { "main.prod.json": { "resourceGroup": "shop" } } } }"#,
        );
        let moves = [(
            Fixture::path("main.prod.json"),
            Fixture::path("parameters/main.prod.json"),
        )];
        let edits = path_edits(&fixture.db, &fixture.files[..1], &moves);
        assert!(edited(&fixture, edits).contains(r#"{ "parameters/main.prod.json": {"#));
    }

    #[test]
    fn an_alias_is_written_out_where_it_would_change_its_meaning() {
        let fixture = Fixture::new(
            r#"//- dev/main.bicep
module a 'br/team:web:1' = {}
module b 'br/public:avm/res/web/site:0.1.0' = {}
//- dev/bicepconfig.json
{ "moduleAliases": { "br": { "team": { "registry": "dev.azurecr.io" } } } }
//- prod/bicepconfig.json
{ "moduleAliases": { "br": { "team": { "registry": "prod.azurecr.io" } } } }"#,
        );
        let moving = |old: &str, new: &str| {
            let moves = [(Fixture::path(old), Fixture::path(new))];
            edited(
                &fixture,
                path_edits(&fixture.db, &fixture.files[..1], &moves),
            )
        };
        assert_eq!(
            moving("dev/main.bicep", "prod/main.bicep"),
            "main.bicep: module a 'br:dev.azurecr.io/web:1' = {}\n"
        );
        assert_eq!(moving("dev", "prod/copy"), "");
        assert_eq!(moving("dev/main.bicep", "dev/app/main.bicep"), "");
    }

    #[test]
    fn a_path_through_a_link_follows_the_file_but_moving_the_link_moves_no_file() {
        let fixture = Fixture::new(
            "module a 'link/web.bicep' = {}\nmodule b 'lib/web.bicep' = {}\n//- lib/web.bicep\n",
        );
        fixture
            .system
            .add_alias(&Fixture::path("link"), &Fixture::path("lib"));
        let moving = |old: &str, new: &str| {
            let moves = [(Fixture::path(old), Fixture::path(new))];
            edited(&fixture, path_edits(&fixture.db, &fixture.files, &moves))
        };
        assert_eq!(
            moving("lib/web.bicep", "site.bicep"),
            "main.bicep: module a 'site.bicep' = {}\nmain.bicep: module b 'site.bicep' = {}\n"
        );
        assert_eq!(
            moving("link", "shortcut"),
            "main.bicep: module a 'shortcut/web.bicep' = {}\n"
        );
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
