//! Renaming a symbol or a property everywhere, or saying why that would change the meaning of the code.
//!
//! `search` finds all that must change together, and what stands in the way. This module checks the new name against
//! those findings and writes the edits. A rename never changes what is deployed: where a name is itself deployed,
//! `deployed` writes the old one out.

mod deployed;
#[cfg(test)]
mod flow_tests;
mod scopes;
#[cfg(test)]
mod tests;

use rowan::{TextRange, TextSize};
use rustc_hash::FxHashSet;
use tricep_syntax::{is_identifier, quote};

use super::index::{Failure, Workspace};
use super::search::{Extent, Found, Identity, Pin, search};
use super::symbol::{Mention, MentionSite, Symbol, mention_at};
use tricep_analysis::checks::reserved_name;
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::File;
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Anchor, Decl, DeclKind, declarations, line_index};
use tricep_analysis::resolve::{BUILT_IN_TYPES, link};
use tricep_analysis::types::extensions;

const NAME_LENGTH: usize = 255;

/// The range of the name at `offset`, without its quotes, and that name. Looks at no other file's mentions.
pub fn prepare(db: &dyn Db, file: File, offset: TextSize) -> Result<(TextRange, String), Failure> {
    let start = start(db, file, offset)?;
    if imported_name(db, &start).is_none() {
        require_editable(db, start, &search(db, start, Extent::File)?)?;
    }
    let quote = TextSize::new(is_quoted(db, &start).into());
    Ok((
        TextRange::new(start.range.start() + quote, start.range.end() - quote),
        start.name.to_owned(),
    ))
}

pub fn rename(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    new: &str,
    workspace: &dyn Workspace,
) -> Result<Vec<TextEdit>, Failure> {
    let start = start(db, file, offset)?;
    require_valid(new)?;
    if new == start.name {
        return Ok(Vec::new());
    }
    let mut found = search(db, start, Extent::Rename { workspace, new })?;
    // What a template exports keeps its name there, and gets an alias here.
    let is_template_export =
        |(identity, _): &(Identity<'_>, _)| matches!(identity, Identity::TemplateExport(_));
    let aliased =
        imported_name(db, &start).filter(|_| found.identities.iter().any(is_template_export));
    if let Some(decl) = aliased {
        found
            .identities
            .retain(|(identity, _)| *identity == Identity::Declaration(decl));
        found
            .mentions
            .retain(|mention| mention.symbol(db) == Some(Symbol::Declaration(decl)));
    }
    require_editable(db, start, &found)?;
    let mut edits = Vec::new();
    let mut json_keys = FxHashSet::default();
    for (identity, _) in &found.identities {
        match *identity {
            Identity::Declaration(decl) => {
                require_free(db, decl, new)?;
                deployed::require_no_string_left(db, decl)?;
                edits.extend(deployed::keep_deployment_name(db, decl, new)?);
            }
            Identity::JsonKey(key)
                if json_keys.insert((key.source.file.real_path(db), key.range)) =>
            {
                if key.has_namesake(db, new) {
                    let file = key.source.file.name(db);
                    return Err(refusal(format!("{file} has a `{new}` already.")));
                }
                edits.push(TextEdit::replace(
                    key.source.file,
                    key.range,
                    format!("\"{new}\""),
                ));
            }
            _ => {}
        }
        edits.extend(scopes::keep_meanings(db, identity, &found.mentions, new)?);
    }
    let mut kept_names = Vec::new();
    for mention in &found.mentions {
        require_no_such_property(db, mention, new)?;
        kept_names.extend(deployed::keep_nameof(db, mention));
        let text = match () {
            _ if mention.site == MentionSite::Name && Some(mention.decl) == aliased => {
                format!("{} as {new}", mention.name)
            }
            _ if is_quoted(db, mention) => quote(new),
            _ => new.to_owned(),
        };
        edits.push(TextEdit::replace(
            mention.decl.file(db),
            mention.range,
            text,
        ));
    }
    // A call of `nameof` is replaced whole, with any names inside it.
    edits.retain(|edit| !kept_names.iter().any(|call| overlaps(call, edit)));
    edits.extend(kept_names);
    Ok(edits)
}

/// An insertion just after `outer` does not count.
fn overlaps(outer: &TextEdit, inner: &TextEdit) -> bool {
    outer.file == inner.file && outer.range.contains(inner.range.start())
}

fn start(db: &dyn Db, file: File, offset: TextSize) -> Result<Mention<'_>, Failure> {
    let mention =
        mention_at(db, file, offset).ok_or_else(|| refusal("There is no name here to rename."))?;
    match mention.symbol(db) {
        None => Err(refusal(format!(
            "`{}` cannot be renamed, because its declaration is not known.",
            mention.name
        ))),
        Some(Symbol::File(_)) => Err(refusal(
            "Rename or move the file itself, and the paths to it will follow.",
        )),
        Some(Symbol::Declaration(decl)) if decl.kind(db) == DeclKind::Extension => Err(refusal(
            "An extension's alias cannot be renamed, because type strings and callers may depend on it.",
        )),
        Some(_) => Ok(mention),
    }
}

fn imported_name<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<Decl<'db>> {
    match mention.symbol(db)? {
        Symbol::Declaration(decl) => {
            Some(decl).filter(|decl| decl.kind(db) == DeclKind::ImportedName)
        }
        _ => None,
    }
}

fn is_quoted<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> bool {
    let text = &mention.decl.file(db).text(db)[mention.range];
    text.len() > 1 && text.starts_with('\'') && text.ends_with('\'')
}

fn require_valid(new: &str) -> Result<(), Failure> {
    match new {
        "true" | "false" | "null" | "for" => Err(refusal(format!(
            "`{new}` is a word of the language, not a name."
        ))),
        _ if !is_identifier(new) => Err(refusal(
            "A name starts with a letter or `_`, and holds only letters, digits and `_`.",
        )),
        _ if new.len() > NAME_LENGTH => Err(refusal(format!(
            "A name has at most {NAME_LENGTH} characters."
        ))),
        _ => Ok(()),
    }
}

fn require_editable<'db>(
    db: &'db dyn Db,
    start: Mention<'db>,
    found: &Found<'db>,
) -> Result<(), Failure> {
    for (identity, place) in &found.identities {
        let owner = match identity {
            Identity::BuiltIn(what) => {
                return Err(refusal(format!("`{}` is a built-in {what}.", start.name)));
            }
            Identity::TemplateExport(file) | Identity::ForeignProperty(Some(file), _) => {
                let users = declarations(db, place.decl.file(db)).iter();
                let path = users
                    .filter(|it| link(db, **it).file() == Some(*file))
                    .find_map(|it| it.header(db).target.as_ref());
                path.map_or_else(|| "an ARM template".to_owned(), |path| format!("`{path}`"))
            }
            Identity::ForeignProperty(None, Some(owner)) => format!("`{owner}`"),
            Identity::ForeignProperty(None, None) => {
                "a type that is not written in Bicep".to_owned()
            }
            Identity::Pinned(pin, cause) => return Err(pinned(db, start.name, *pin, *cause)),
            Identity::JsonKey(key) if let Some(rival) = key.source.rival => {
                return Err(refusal(format!(
                    "{} sets `{}`, but it may be meant for {} instead. Put its template's name into its own, or \
                     into its `metadata.template`.",
                    key.source.file.name(db),
                    start.name,
                    rival.name(db),
                )));
            }
            Identity::Declaration(_)
            | Identity::Local(..)
            | Identity::Member(_)
            | Identity::Read(_)
            | Identity::JsonKey(_) => continue,
        };
        return Err(refusal(match *place == start.place(db) {
            true => format!(
                "`{}` belongs to {owner}, which cannot be changed here.",
                start.name
            ),
            false => format!(
                "`{}` must keep its name, because {owner} needs it {}.",
                start.name,
                location(db, *place)
            ),
        }));
    }
    Ok(())
}

/// The names that a declaration cannot have even where nothing is hidden by it.
fn require_free<'db>(db: &'db dyn Db, decl: Decl<'db>, new: &str) -> Result<(), Failure> {
    let (file, kind) = (decl.file(db), decl.kind(db));
    let is_type = matches!(
        kind,
        DeclKind::Type | DeclKind::ImportedName | DeclKind::ImportedAll
    );
    if is_type && (BUILT_IN_TYPES.contains(&new) || new == "resource") {
        return Err(refusal(format!("`{new}` is a built-in type.")));
    }
    if let Some((_, reason)) = reserved_name(db, decl, new) {
        return Err(refusal(reason));
    }
    if decl.is_symbol(db)
        && extensions(db, file)
            .iter()
            .any(|extension| extension.name == new)
    {
        return Err(refusal(format!("`{new}` is the name of a namespace.")));
    }
    // Resource Manager ignores letter case in the names of each section of a template.
    let ignores_case = !matches!(
        kind,
        DeclKind::Resource | DeclKind::Module | DeclKind::ImportedName | DeclKind::ImportedAll
    );
    let is_twin = |other: &&Decl<'db>| {
        ignores_case
            && **other != decl
            && other.kind(db) == kind
            && other.name(db).eq_ignore_ascii_case(new)
    };
    declarations(db, file)
        .iter()
        .find(is_twin)
        .map_or(Ok(()), |other| {
            Err(taken(db, other.name(db), name_of(*other)))
        })
}

fn require_no_such_property<'db>(
    db: &'db dyn Db,
    mention: &Mention<'db>,
    new: &str,
) -> Result<(), Failure> {
    let Some(Symbol::Property { owner, .. }) = mention.symbol(db) else {
        return Ok(());
    };
    let objects = owner
        .objects(db)
        .into_iter()
        .filter(|object| object.property(mention.name).is_some());
    let mut names: Vec<_> = objects
        .flat_map(|object| object.properties())
        .map(|property| &property.name)
        .collect();
    if let MentionSite::Key { object, .. } = mention.site {
        names.extend(
            mention
                .decl
                .body(db)
                .properties(object)
                .map(|(name, ..)| name),
        );
    }
    match names
        .into_iter()
        .find(|name| *name != mention.name && name.eq_ignore_ascii_case(new))
    {
        Some(name) => Err(refusal(format!(
            "The object {} has a `{name}` already.",
            location(db, mention.place(db))
        ))),
        None => Ok(()),
    }
}

fn pinned<'db>(db: &'db dyn Db, name: &str, pin: Pin, cause: Place<'db>) -> Failure {
    let at = location(db, cause);
    let reason = match pin {
        Pin::ReachesAzure => format!("it is sent to Azure {at}"),
        Pin::ReachesTemplate => {
            format!("it is passed {at} to a template that cannot be changed here")
        }
        Pin::BecomesValue => format!("its name becomes part of a value {at}"),
        Pin::ComputedRead => format!("a computed key may read it {at}"),
        Pin::ReadFromDeployment => format!("it may be read from a deployment's record {at}"),
        Pin::UnknownKeys => {
            format!("it may also come from the value {at}, whose keys are not known")
        }
        Pin::OtherLetterCase => format!("it is also used in another letter case {at}"),
        Pin::NewNameIsTaken => {
            format!("an object that is used with it {at} has the new name already")
        }
        Pin::NewNameIsRead => format!("the new name is already read from its object {at}"),
        Pin::UnsavedFile => format!(
            "{} has unsaved changes and is also used by another path. Save it first",
            cause.decl.file(db).name(db)
        ),
    };
    refusal(format!("`{name}` cannot be renamed, because {reason}."))
}

fn name_of(decl: Decl<'_>) -> Place<'_> {
    decl.at(Anchor::Name)
}

fn taken<'db>(db: &'db dyn Db, name: &str, place: Place<'db>) -> Failure {
    refusal(format!(
        "`{name}` is declared already, {}.",
        location(db, place)
    ))
}

/// "on line 3 of main.bicep".
fn location<'db>(db: &'db dyn Db, place: Place<'db>) -> String {
    let file = place.decl.file(db);
    let line = line_index(db, file).line(place.decl.source(db).range(place.anchor).start());
    format!("on line {} of {}", line + 1, file.name(db))
}

fn refusal(reason: impl Into<String>) -> Failure {
    Failure::Refused(reason.into())
}
