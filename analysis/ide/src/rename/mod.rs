//! Renaming a symbol or a property everywhere, or saying why that would change the meaning of the code.

mod scopes;
#[cfg(test)]
mod tests;

use rowan::{TextRange, TextSize};
use tricep_syntax::{is_identifier, quote};

use super::index::{Failure, Workspace, dependants};
use super::search::{Extent, Found, Identity, search};
use super::symbol::{Mention, MentionSite, Symbol, mention_at, mentions_named};
use tricep_analysis::db::Db;
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Anchor, Decl, DeclKind, declarations, line_index};
use tricep_analysis::interface::using;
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
    let mut found = search(db, start, Extent::Flows(workspace))?;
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
    for (identity, _) in &found.identities {
        match *identity {
            Identity::Declaration(decl) => require_free(db, decl, new)?,
            Identity::Untyped(place) => require_no_untyped_read(db, place, start.name, workspace)?,
            _ => {}
        }
        edits.extend(scopes::keep_meanings(db, identity, &found.mentions, new)?);
    }
    for mention in &found.mentions {
        require_no_such_property(db, mention, new)?;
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
    Ok(edits)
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
            Identity::Declaration(_)
            | Identity::Local(..)
            | Identity::Member(_)
            | Identity::Untyped(_) => continue,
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

/// Where the value at `place` arrives without its type, a read of `name` would fail only during the deployment.
fn require_no_untyped_read<'db>(
    db: &'db dyn Db,
    place: Place<'db>,
    name: &str,
    workspace: &dyn Workspace,
) -> Result<(), Failure> {
    let (decl, file) = (place.decl, place.decl.file(db));
    let receivers = match decl.kind(db) {
        DeclKind::Resource => Vec::new(),
        DeclKind::Module | DeclKind::Test => Vec::from_iter(link(db, decl).file()),
        DeclKind::ParamValue => {
            Vec::from_iter(using(db, file).and_then(|using| link(db, using).file()))
        }
        DeclKind::Output => dependants(db, &workspace.files()?, file, 1),
        _ => vec![file],
    };
    let decls = receivers
        .into_iter()
        .filter(|it| it.kind(db) != FileKind::Json)
        .flat_map(|it| declarations(db, it));
    let is_untyped_read = |it: &Mention<'db>| {
        matches!(it.site, MentionSite::Expr(_)) && !it.is_bare(db) && it.symbol(db).is_none()
    };
    let Some(read) = decls
        .flat_map(|&decl| mentions_named(db, decl, name))
        .find(is_untyped_read)
    else {
        return Ok(());
    };
    Err(refusal(format!(
        "The value loses its type {}, and may be what `{name}` is read from {}. Give it a type there first.",
        location(db, place),
        location(db, read.place(db))
    )))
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
    format!(
        "on line {} of {}",
        line + 1,
        file.path(db).file_name().unwrap_or_default().display()
    )
}

fn refusal(reason: impl Into<String>) -> Failure {
    Failure::Refused(reason.into())
}
