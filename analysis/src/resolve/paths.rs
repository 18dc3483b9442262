//! The file that a path or a registry reference names.

use tricep_codes::{self as codes, Code};

use super::artifact::{Artifact, is_restored};
use crate::config::config;
use crate::db::{Db, Settings};
use crate::files::{Content, File, normalise};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Module,
    Import,
    Using,
    Extends,
    Test,
    Extension,
    /// The argument of a `load*` function, which is never a registry reference.
    Load,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathError {
    pub code: Code,
    pub message: String,
}

/// The existing file that `text`, written in `from`, names. An artifact gives its file in the cache.
/// Whether the file is of the right kind is for the caller to say, after it has looked for cycles.
pub fn locate(db: &dyn Db, from: File, text: &str, purpose: Purpose) -> Result<File, PathError> {
    if let Some(found) = mocked(db, from, text, purpose) {
        return found;
    }
    if purpose != Purpose::Load
        && let Some(artifact) = Artifact::parse(db, from, text)?
    {
        let cached = artifact
            .cached_file(db, from, purpose)
            .filter(|file| is_restored(db, *file));
        return cached.ok_or_else(|| not_restored(db, &artifact));
    }
    check_spelling(text)?;
    let file = File::at(db, &from.sibling(db, text));
    match file.content(db) {
        Content::Text(_) | Content::Bytes(_) if !text.ends_with('/') => {
            Ok(contemporary(db, from, file, purpose))
        }
        Content::Folder => Err(PathError::new(
            codes::PATH_IS_A_FOLDER,
            format!("`{text}` is a folder. Name a file in it."),
        )),
        Content::Unreadable(reason) => Err(PathError::new(
            codes::UNREADABLE_FILE,
            format!("Cannot read `{text}`: {reason}."),
        )),
        _ => Err(PathError::new(
            codes::UNREADABLE_FILE,
            format!("There is no file `{text}`. A path starts from this file's folder."),
        )),
    }
}

/// A baseline includes the baselines of other files, where they have one. Its modules are today's, since an edit in a
/// module is reported there.
fn contemporary(db: &dyn Db, from: File, file: File, purpose: Purpose) -> File {
    let is_included = matches!(purpose, Purpose::Import | Purpose::Extends | Purpose::Load);
    let is_from_baseline = || File::at(db, from.path(db)).baseline(db) == Some(from);
    let earlier = is_included.then(|| file.baseline(db)).flatten();
    earlier.filter(|_| is_from_baseline()).unwrap_or(file)
}

/// The file behind `br/alias:path:tag`, if `moduleAliasesMock` maps the alias to a folder. The tag plays no part.
pub(super) fn mocked(
    db: &dyn Db,
    from: File,
    text: &str,
    purpose: Purpose,
) -> Option<Result<File, PathError>> {
    let is_module = !matches!(purpose, Purpose::Load | Purpose::Extension);
    let (alias, rest) = text
        .strip_prefix("br/")
        .filter(|_| is_module)?
        .split_once(':')?;
    let folder = config(db, from).mocked_aliases.get(alias)?;
    let path = rest.split([':', '@']).next()?;
    Some(check_spelling(path).and_then(|()| {
        let name = format!("{}.bicep", path.strip_suffix(".bicep").unwrap_or(path));
        let file = File::at(db, &normalise(&folder.join(&name)));
        let missing = || {
            format!(
                "`moduleAliasesMock` maps `{alias}` to {}, which has no `{name}`.",
                folder.display()
            )
        };
        if file.exists(db) {
            Ok(file)
        } else {
            Err(PathError::new(codes::UNREADABLE_FILE, missing()))
        }
    }))
}

impl PathError {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        PathError {
            code,
            message: message.into(),
        }
    }
}

fn not_restored(db: &dyn Db, artifact: &Artifact) -> PathError {
    let reference = artifact.to_string();
    match Settings::get(db).restore_failures(db).get(&reference) {
        Some((code, reason)) => PathError::new(
            *code,
            format!("Could not download `{reference}`: {reason}."),
        ),
        None => PathError::new(
            codes::NOT_RESTORED,
            format!("`{reference}` is not downloaded yet. Run `tricep restore`."),
        ),
    }
}

/// Paths must mean the same on every system, so what Windows forbids is forbidden everywhere.
pub fn check_spelling(path: &str) -> Result<(), PathError> {
    let is_forbidden = |character: &char| {
        character.is_ascii_control() && *character != '\x7f' || r#"\"*:<>?|"#.contains(*character)
    };
    let (code, message) = match path.chars().find(is_forbidden) {
        _ if path.is_empty() => (
            codes::EMPTY_PATH,
            "The path is empty. Name a file, such as `./storage.bicep`.".into(),
        ),
        _ if path.starts_with('/') => (
            codes::ABSOLUTE_PATH,
            "Write the path from this file's folder, without the first `/`.".into(),
        ),
        _ if matches!(
            path.as_bytes(),
            [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..]
        ) =>
        {
            (
                codes::ABSOLUTE_PATH,
                "Write the path from this file's folder, without a drive letter.".into(),
            )
        }
        Some('\\') => (
            codes::BACKSLASH_IN_PATH,
            "Separate folders with `/`, on Windows too.".into(),
        ),
        Some(character) if character.is_control() => (
            codes::CONTROL_CHARACTER_IN_PATH,
            format!(
                "A path cannot hold the control character `{}`.",
                character.escape_debug()
            ),
        ),
        Some(character) => (
            codes::INVALID_PATH_CHARACTER,
            format!("A path cannot hold `{character}`, which Windows forbids in names."),
        ),
        None if path.ends_with([' ', '.']) => (
            codes::INVALID_PATH_ENDING,
            "A path cannot end with a space or a dot.".into(),
        ),
        None => return Ok(()),
    };
    Err(PathError { code, message })
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};
    use salsa::Setter;

    use super::*;
    use crate::testing::Fixture;

    const PROJECT: &str = r#"
//- bicepconfig.json
{"moduleAliases": {
  "br": {"team": {"registry": "Team.azurecr.io", "modulePath": "/modules/"}, "bare": {}},
  "ts": {"specs": {"subscription": "0000000A-0000-0000-0000-000000000000", "resourceGroup": "Specs"}, "bare": {}}
}}
//- app/main.bicep
$0
//- lib/größe 1%.bicep
//- ~/.bicep/br/mcr.microsoft.com/bicep$avm$res$vault/0.1.0$/main.json
{}
//- ~/.bicep/br/team.azurecr.io/modules$net/V1.xYz$11/main.json
{}
//- ~/.bicep/br/localhost$5000/graph/1$/types.tgz
//- ~/.bicep/br/localhost$5000/graph/1$/metadata
//- ~/.bicep/ts/0000000a-0000-0000-0000-000000000000/specs/net/v1/main.json
{}
"#;

    fn check(purpose: Purpose, texts: &[&str], expected: Expect) {
        let fixture = Fixture::new(PROJECT);
        let line = |text: &&str| match locate(&fixture.db, fixture.file, text, purpose) {
            Ok(file) => {
                format!("{text:?} {}\n", file.path(&fixture.db).display()).replace('\\', "/")
            }
            Err(problem) => format!("{text:?} {} {}\n", problem.code, problem.message),
        };
        expected.assert_eq(&texts.iter().map(line).collect::<String>());
    }

    #[test]
    fn local_paths() {
        let found = ["../lib/größe 1%.bicep", "./x/../main.bicep"];
        let refused = [
            "",
            "/a\\b",
            "a\\b|",
            "a|b\\",
            "a\tb",
            "..",
            "a ",
            "../lib",
            "gone",
            "main.bicep/",
            "br:a.io/x:1",
        ];
        check(
            Purpose::Load,
            &[&found[..], &refused].concat(),
            expect![[r#"
            "../lib/größe 1%.bicep" /project/lib/größe 1%.bicep
            "./x/../main.bicep" /project/app/main.bicep
            "" BCP050 The path is empty. Name a file, such as `./storage.bicep`.
            "/a\\b" BCP051 Write the path from this file's folder, without the first `/`.
            "a\\b|" BCP098 Separate folders with `/`, on Windows too.
            "a|b\\" BCP085 A path cannot hold `|`, which Windows forbids in names.
            "a\tb" BCP111 A path cannot hold the control character `\t`.
            ".." BCP086 A path cannot end with a space or a dot.
            "a " BCP086 A path cannot end with a space or a dot.
            "../lib" BCP275 `../lib` is a folder. Name a file in it.
            "gone" BCP091 There is no file `gone`. A path starts from this file's folder.
            "main.bicep/" BCP091 There is no file `main.bicep/`. A path starts from this file's folder.
            "br:a.io/x:1" BCP085 A path cannot hold `:`, which Windows forbids in names.
        "#]],
        );
    }

    #[test]
    fn artifacts_are_found_in_the_cache() {
        let texts = [
            "br/public:avm/res/vault:0.1.0",
            "br:MCR.microsoft.com/bicep/avm/res/vault:0.1.0",
            "br/team:net:V1.xYz",
            "br/team:net:v1.xyz",
            "ts/specs:Net:V1",
            "br:localhost:5000/graph:1",
        ];
        check(
            Purpose::Module,
            &texts,
            expect![[r#"
            "br/public:avm/res/vault:0.1.0" /home/.bicep/br/mcr.microsoft.com/bicep$avm$res$vault/0.1.0$/main.json
            "br:MCR.microsoft.com/bicep/avm/res/vault:0.1.0" /home/.bicep/br/mcr.microsoft.com/bicep$avm$res$vault/0.1.0$/main.json
            "br/team:net:V1.xYz" /home/.bicep/br/team.azurecr.io/modules$net/V1.xYz$11/main.json
            "br/team:net:v1.xyz" BCP190 `br:team.azurecr.io/modules/net:v1.xyz` is not downloaded yet. Run `tricep restore`.
            "ts/specs:Net:V1" /home/.bicep/ts/0000000a-0000-0000-0000-000000000000/specs/net/v1/main.json
            "br:localhost:5000/graph:1" BCP190 `br:localhost:5000/graph:1` is not downloaded yet. Run `tricep restore`.
        "#]],
        );
        check(
            Purpose::Extension,
            &["br:localhost:5000/graph:1"],
            expect![[r#"
            "br:localhost:5000/graph:1" /home/.bicep/br/localhost$5000/graph/1$/types.tgz
        "#]],
        );
    }

    #[test]
    fn malformed_references() {
        let texts = [
            "c:/x.bicep",
            "br:a.io",
            "br:user@a.io/x:1",
            "br:../x:1",
            "br:a.io/x",
            "br:a.io/X:1",
            "br:a.io/x/../y:1",
            "br:a.io/x:.1",
            "br:a.io/x@sha256:12",
            "br/a$:x:1",
            "br/teem:x:1",
            "br/bare:x:1",
            "ts:a/b:1",
            "ts:a/b/c:1",
            "ts/specs:..:1",
            "ts/specs:a:1$",
            "ts/none:a:1",
            "ts/bare:a:1",
        ];
        check(
            Purpose::Module,
            &texts,
            expect![[r#"
                "c:/x.bicep" BCP189 Only `br:` and `ts:` references can hold a colon. A file's path cannot.
                "br:a.io" BCP193 Write a registry reference as `br:HOST/PATH:TAG` or `br/ALIAS:PATH:TAG`.
                "br:user@a.io/x:1" BCP193 Write a registry reference as `br:HOST/PATH:TAG` or `br/ALIAS:PATH:TAG`.
                "br:../x:1" BCP193 Write a registry reference as `br:HOST/PATH:TAG` or `br/ALIAS:PATH:TAG`.
                "br:a.io/x" BCP196 End the reference with a version, such as `:1.0.0`.
                "br:a.io/X:1" BCP195 `X` cannot be part of a registry path. Each part is lower-case letters and digits, joined by `.`, `_` or `-`.
                "br:a.io/x/../y:1" BCP195 `..` cannot be part of a registry path. Each part is lower-case letters and digits, joined by `.`, `_` or `-`.
                "br:a.io/x:.1" BCP198 A tag starts with a letter or a digit, and may also hold `.`, `_` and `-`.
                "br:a.io/x@sha256:12" BCP224 Write a digest as `sha256:` and 64 digits from `0-9` and `a-f`.
                "br/a$:x:1" BCP211 Name an alias after the `/`, in letters, digits, `_` and `-`.
                "br/teem:x:1" BCP213 Define `teem` under `moduleAliases.br` in bicepconfig.json, or use one of `bare`, `public`, `team`.
                "br/bare:x:1" BCP216 Give the alias `bare` a `registry` in bicepconfig.json.
                "ts:a/b:1" BCP194 Write a template spec reference as `ts:SUBSCRIPTION/GROUP/NAME:VERSION` or `ts/ALIAS:NAME:VERSION`.
                "ts:a/b/c:1" BCP217 `a` is not a subscription's id, which is a GUID.
                "ts/specs:..:1" BCP221 A template spec's name is made of letters, digits and `._-()`, and has no final dot.
                "ts/specs:a:1$" BCP223 A template spec's version is made of letters, digits and `._-()`, and has no final dot.
                "ts/none:a:1" BCP212 Define `none` under `moduleAliases.ts` in bicepconfig.json, or use one of `bare`, `specs`.
                "ts/bare:a:1" BCP214 Give the alias `bare` a `subscription` in bicepconfig.json.
            "#]],
        );
    }

    #[test]
    fn a_failed_download_is_explained() {
        let mut fixture = Fixture::new("");
        let failures = [(
            "br:a.io/x:1".to_owned(),
            (codes::RESTORE_FAILED, "it timed out".to_owned()),
        )];
        Settings::get(&fixture.db)
            .set_restore_failures(&mut fixture.db)
            .to(failures.into());
        let problem =
            locate(&fixture.db, fixture.file, "br:A.io/x:1", Purpose::Module).unwrap_err();
        assert_eq!(
            problem,
            PathError::new(
                codes::RESTORE_FAILED,
                "Could not download `br:a.io/x:1`: it timed out."
            )
        );
    }
}
