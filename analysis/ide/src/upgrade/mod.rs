//! Moving a registry module, or a resource's API version, to a newer one, and what that changes.
//!
//! An [`Upgradable`] is a version as it is written in a file. To judge an upgrade, the caller makes
//! two databases that differ only in that version, downloads the modules that either lacks, and
//! asks for a [`Report`]. That compares the two from three sides: the interfaces, the diagnostics,
//! and the plans.
//!
//! Files and declarations are handles of one database. So an `Upgradable` is plain data, which
//! names its declaration by position, and holds in both.
//!
//! Nothing but the version is ever edited. The successor of a removed parameter is a guess from
//! names and descriptions, and is only suggested.

mod interfaces;
mod report;
mod successor;

use std::path::PathBuf;

use rowan::{TextRange, TextSize};
use tricep_analysis::catalog::{self, is_stable};
use tricep_analysis::db::Db;
use tricep_analysis::edit::{TextEdit, apply};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, decl_at, declarations, line_index};
use tricep_analysis::resolve::artifact::{
    Artifact, RegistryReference, Version, cached_tags, known_newer_tag, newer_tag,
};
use tricep_analysis::resolve::{Link, link};
use tricep_analysis::types::azure_resource;

pub use self::report::{Report, new_problems, report};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upgradable {
    pub path: PathBuf,
    /// Among the file's declarations.
    pub position: usize,
    /// Counted from 1.
    pub line: u32,
    /// The symbolic name. Empty for an import or a `using`.
    pub name: String,
    /// The resource type, or the module's reference as written, without the version.
    pub subject: String,
    pub version: String,
    /// `None` for a resource.
    pub module: Option<RegistryReference>,
}

/// Each resource with its own API version, and each reference to a tag in a registry.
pub fn upgradables(db: &dyn Db, file: File) -> Vec<Upgradable> {
    if file.kind(db) == FileKind::Json {
        return Vec::new();
    }
    let all = 0..declarations(db, file).len();
    all.filter_map(|it| Upgradable::numbered(db, file, it))
        .collect()
}

impl Upgradable {
    pub fn numbered(db: &dyn Db, file: File, position: usize) -> Option<Upgradable> {
        let decl = *declarations(db, file).get(position)?;
        let range = version_range(db, decl)?;
        let written = decl.header(db).target.as_ref()?;
        let (subject, module) = match azure_resource(db, decl) {
            Some(resource) => (resource.name.as_str(), None),
            None => (written.rsplit_once(':')?.0, registry_reference(db, decl)),
        };
        Some(Upgradable {
            path: file.path(db).to_owned(),
            position,
            line: line_index(db, file).line(range.start()) + 1,
            name: decl.name(db).to_string(),
            subject: subject.to_owned(),
            version: file.text(db)[range].to_owned(),
            module,
        })
    }

    /// The one whose type or path holds `range`.
    pub fn at(db: &dyn Db, file: File, range: TextRange) -> Option<Upgradable> {
        if file.kind(db) == FileKind::Json {
            return None;
        }
        let decl = decl_at(db, file, range.start())?;
        let target = decl.source(db).range(decl.body(db).target?);
        if !target.contains_range(range) {
            return None;
        }
        let position = declarations(db, file).iter().position(|it| *it == decl)?;
        Upgradable::numbered(db, file, position)
    }

    /// Those that are known without the network, newest first. Of a module only the newest is given.
    pub fn newer_versions(&self, db: &dyn Db) -> Vec<String> {
        match &self.module {
            Some(module) => {
                // The index of public modules may be missing, or older than the cache.
                let file = File::at(db, &self.path);
                let mut tags = cached_tags(db, file, &module.registry, &module.repository);
                tags.extend(known_newer_tag(db, file, module));
                Vec::from_iter(newer_tag(&self.version, tags))
            }
            None => {
                let newer = newer_api_versions(db, &self.subject, &self.version);
                newer.into_iter().map(str::to_owned).collect()
            }
        }
    }

    pub fn edit(&self, db: &dyn Db, version: &str) -> Option<TextEdit> {
        let decl = self.decl(db)?;
        Some(TextEdit::replace(
            decl.file(db),
            version_range(db, decl)?,
            version,
        ))
    }

    /// Writes `version` into the file's text in `db`, and not on the disk.
    pub fn set_version(&self, db: &mut dyn Db, version: &str) {
        if let Some(edit) = self.edit(db, version) {
            let text = apply(db, edit.file, &[edit]);
            File::edit(db, &self.path, text.into());
        }
    }

    /// Fails, with a sentence, if the module that is now written there is not in the cache.
    pub fn require_module(&self, db: &dyn Db) -> Result<(), String> {
        match self.decl(db).map(|decl| link(db, decl)) {
            Some(Link::Broken(error)) => Err(error.message.clone()),
            _ => Ok(()),
        }
    }

    fn decl<'db>(&self, db: &'db dyn Db) -> Option<Decl<'db>> {
        declarations(db, File::at(db, &self.path))
            .get(self.position)
            .copied()
    }
}

/// Whether `text` can stand as a tag or an API version, and so cannot end the string that it is written into.
pub fn is_version(text: &str) -> bool {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "._-".contains(it);
    text.starts_with(|it: char| it.is_ascii_alphanumeric())
        && text.len() <= 128
        && text.chars().all(is_allowed)
}

/// Newest first. A stable version is never followed by a preview.
pub(crate) fn newer_api_versions(db: &dyn Db, type_name: &str, current: &str) -> Vec<&'static str> {
    const DATE: usize = "2000-01-01".len();
    let is_better = |version: &&str| {
        let (Some(date), Some(other)) = (current.get(..DATE), version.get(..DATE)) else {
            return false;
        };
        match (is_stable(current), is_stable(version)) {
            (true, false) => false,
            (false, true) => other >= date,
            _ => other > date,
        }
    };
    let all = catalog::azure(db).versions(type_name).iter();
    all.map(|it| it.api_version()).filter(is_better).collect()
}

/// Where the API version or the tag of `decl` is written.
pub(crate) fn version_range<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<TextRange> {
    // Nothing is checked in a declaration with a syntax error, so any version would pass.
    let target = decl.at(decl
        .body(db)
        .target
        .filter(|_| !decl.header(db).is_broken)?);
    let suffix = match azure_resource(db, decl) {
        Some(resource) => format!("@{}'", resource.version),
        None => match registry_reference(db, decl)?.version {
            Version::Tag(tag) => format!(":{tag}'"),
            Version::Digest(_) => return None,
        },
    };
    let before = target.text(db).strip_suffix(&suffix)?;
    let start = target.range(db).start() + TextSize::of(before) + TextSize::from(1);
    Some(TextRange::new(
        start,
        target.range(db).end() - TextSize::from(1),
    ))
}

fn registry_reference<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<RegistryReference> {
    let is_link = matches!(
        decl.kind(db),
        DeclKind::Module | DeclKind::Import | DeclKind::Using
    );
    match Artifact::linked_by(db, decl).filter(|_| is_link)? {
        Artifact::Registry(reference) => Some(reference),
        Artifact::TemplateSpec(_) => None,
    }
}
