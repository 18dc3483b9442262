//! Go to definition, and to the definition of a type.
//!
//! The name at the cursor is a `Mention`, and its `Symbol` leads to one or more `Target`s. An
//! imported name is followed into the other file. Where that file is a template that was published
//! with its Bicep source, the target is the counterpart in the source.

mod template;
#[cfg(test)]
mod tests;

use rowan::{TextRange, TextSize};

use super::symbol::{Mention, MentionSite, Symbol, mention_at};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::finding::{Origin, Place};
use tricep_analysis::hir::{Anchor, Decl, DeclKind, ExprId, TypeExpr, TypeId, declarations};
use tricep_analysis::infer::{export_type, infer, signatures, type_of};
use tricep_analysis::interface::assigned_parameter;
use tricep_analysis::resolve::{Export, bindings, imported, link};
use tricep_analysis::types::{Kind, Object, Property, Ty};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definitions {
    /// The name that was asked about.
    pub from: TextRange,
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub file: File,
    pub whole: TextRange,
    /// Inside `whole`. Both are empty where the target is the file itself.
    pub name: TextRange,
}

/// `source_of` gives the Bicep that was published with a template, which is a better place to land.
pub fn definition(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    source_of: &dyn Fn(File) -> Option<File>,
) -> Option<Definitions> {
    let mention = mention_at(db, file, offset)?;
    let in_source = |target: Target| in_source(db, &mention, source_of(target.file)?);
    Definitions::new(
        &mention,
        targets(db, &mention)
            .into_iter()
            .map(|target| in_source(target).unwrap_or(target)),
    )
}

pub fn type_definition(db: &dyn Db, file: File, offset: TextSize) -> Option<Definitions> {
    let mention = mention_at(db, file, offset)?;
    let of_decl = |decl: Decl<'_>| {
        decl.body(db)
            .annotation
            .map(|annotation| named_types(db, decl, annotation))
    };
    let (written, ty) = match resolved(db, &mention)? {
        Symbol::Declaration(decl) => match decl.kind(db) {
            DeclKind::Type => return Definitions::new(&mention, [Target::declaration(db, decl)]),
            DeclKind::Module => {
                return Definitions::new(&mention, link(db, decl).file().map(Target::file));
            }
            _ => (of_decl(decl), type_of(db, decl)),
        },
        Symbol::Export(export) if export.kind == DeclKind::Type => {
            return Definitions::new(&mention, targets(db, &mention));
        }
        Symbol::Export(export) => (export.decl.and_then(of_decl), export_type(db, &export)),
        Symbol::Local(decl, local) => (
            decl.body(db)[local]
                .annotation
                .map(|it| named_types(db, decl, it)),
            infer(db, decl).local(local),
        ),
        Symbol::Property { property, .. } => {
            let written = match property.origin {
                Some(Origin::Bicep(Place {
                    decl,
                    anchor: Anchor::Name,
                })) => of_decl(decl),
                Some(Origin::Bicep(place)) => {
                    member_type(db, place).map(|ty| named_types(db, place.decl, ty))
                }
                _ => None,
            };
            (written, property.ty)
        }
        Symbol::Function(callee) => (None, signatures(db, file, &callee).first()?.returns),
        _ => return None,
    };
    Definitions::new(
        &mention,
        written
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| declarations_of(db, ty)),
    )
}

impl Definitions {
    fn new(
        mention: &Mention<'_>,
        targets: impl IntoIterator<Item = Target>,
    ) -> Option<Definitions> {
        let targets: indexmap::IndexSet<Target> = targets.into_iter().collect();
        (!targets.is_empty()).then(|| Definitions {
            from: mention.range,
            targets: targets.into_iter().collect(),
        })
    }
}

impl Target {
    pub fn file(file: File) -> Target {
        Target {
            file,
            whole: TextRange::default(),
            name: TextRange::default(),
        }
    }

    pub(super) fn declaration<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Target {
        Target {
            file: decl.file(db),
            whole: decl.source(db).full,
            name: decl.source(db).name,
        }
    }

    fn place<'db>(db: &'db dyn Db, Place { decl, anchor }: Place<'db>) -> Target {
        let name = decl.source(db).range(anchor);
        if anchor == Anchor::Name {
            Target::declaration(db, decl)
        } else {
            Target {
                file: decl.file(db),
                whole: name,
                name,
            }
        }
    }
}

/// The mention's symbol, or what that stands for in another file.
fn resolved<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<Symbol<'db>> {
    let symbol = mention.symbol(db)?;
    let Symbol::Declaration(decl) = symbol else {
        return Some(symbol);
    };
    let source = match decl.kind(db) {
        DeclKind::ImportedName => imported(db, decl).cloned().map(Symbol::Export),
        DeclKind::ImportedAll if mention.site == MentionSite::Name => {
            link(db, decl).file().map(Symbol::File)
        }
        DeclKind::ParamValue if mention.site == MentionSite::Name => assigned_parameter(db, decl)
            .map(|it| Symbol::Property {
                owner: Ty::Any,
                property: it.clone(),
            }),
        _ => None,
    };
    source.or(Some(symbol))
}

fn targets<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Vec<Target> {
    let target = match resolved(db, mention) {
        Some(
            Symbol::Declaration(decl)
            | Symbol::Export(Export {
                decl: Some(decl), ..
            }),
        ) => Some(Target::declaration(db, decl)),
        Some(Symbol::Export(export)) => Some(template::export(db, &export)),
        Some(Symbol::Local(decl, local)) => {
            Some(Target::place(db, decl.at(decl.body(db)[local].name.span)))
        }
        Some(Symbol::Property { owner, property }) if property.origin.is_some() => {
            let variants = owner.objects(db).into_iter();
            let all = variants
                .filter_map(|object| origin(db, Some(object), object.property(mention.name)?));
            let all: Vec<Target> = all.collect();
            return if all.is_empty() {
                Vec::from_iter(origin(db, None, &property))
            } else {
                all
            };
        }
        Some(Symbol::File(file)) => Some(Target::file(file)),
        _ if let MentionSite::Expr(expr) = mention.site => written_key(db, mention.decl, expr),
        _ => None,
    };
    Vec::from_iter(target)
}

/// The counterpart in `source` of what a mention names in the template that was built from it.
fn in_source<'db>(db: &'db dyn Db, mention: &Mention<'db>, source: File) -> Option<Target> {
    let (kind, name) = match resolved(db, mention)? {
        Symbol::File(_) => {
            return Some(Target::file(source)).filter(|_| mention.site != MentionSite::LoadedPath);
        }
        Symbol::Export(export) => (export.kind, export.name),
        Symbol::Property { owner, property } => {
            match owner.as_object(db).map(|owner| owner.name.as_deref()) {
                _ if mention.site == MentionSite::Name => (DeclKind::Param, property.name),
                Some(Some("params")) => (DeclKind::Param, property.name),
                Some(Some("outputs")) => (DeclKind::Output, property.name),
                _ => return None,
            }
        }
        _ => return None,
    };
    let decl = declarations(db, source)
        .iter()
        .find(|decl| decl.kind(db) == kind && *decl.name(db) == name)?;
    Some(Target::declaration(db, *decl))
}

fn origin<'db>(
    db: &'db dyn Db,
    owner: Option<&Object<'db>>,
    property: &Property<'db>,
) -> Option<Target> {
    Some(match property.origin? {
        Origin::Bicep(place) => Target::place(db, place),
        Origin::Json(file) => template::property(db, file, owner, &property.name),
    })
}

/// For `account.sku.name`, where the resource's body sets it.
fn written_key<'db>(db: &'db dyn Db, decl: Decl<'db>, mut expr: ExprId) -> Option<Target> {
    let body = decl.body(db);
    let mut names = Vec::new();
    while let Some((base, name)) = body.named_access(expr) {
        names.push(name);
        expr = body.unasserted(base);
    }
    let (root, _) = bindings(db, decl).indexed(body, expr)?;
    let (mut key, mut value) = (None, root.body(db).object()?);
    for name in names.into_iter().rev() {
        (key, value) = root
            .body(db)
            .properties(value)
            .find(|it| it.0 == name)
            .map(|it| (Some(it.1), it.2))?;
    }
    Some(Target::place(db, root.at(key?)))
}

fn member_type<'db>(db: &'db dyn Db, place: Place<'db>) -> Option<TypeId> {
    let mut members = place.decl.body(db).type_members();
    Some(
        members
            .find(|member| {
                member
                    .name
                    .as_ref()
                    .is_some_and(|name| place.anchor == name.span.into())
            })?
            .ty,
    )
}

/// The declared types that an annotation names, through `?`, `[]` and `|`.
fn named_types<'db>(db: &'db dyn Db, decl: Decl<'db>, annotation: TypeId) -> Vec<Target> {
    let mut found = Vec::new();
    let mut pending = vec![annotation];
    while let Some(ty) = pending.pop() {
        let name = match &decl.body(db)[ty] {
            TypeExpr::Name(name) => name,
            TypeExpr::Member { name, .. } => &name.text,
            TypeExpr::Array(inner) | TypeExpr::Nullable(inner) | TypeExpr::NonNull(inner) => {
                pending.push(*inner);
                continue;
            }
            TypeExpr::Union(members) => {
                pending.extend(members.iter().rev());
                continue;
            }
            _ => continue,
        };
        found.extend(targets(
            db,
            &Mention {
                decl,
                site: MentionSite::Type(ty),
                name,
                range: decl.source(db).range(ty),
            },
        ));
    }
    found
}

/// Where the object types in `ty` are declared, which their properties remember.
fn declarations_of<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Vec<Target> {
    let ty = ty.hint_or_self(db).non_null(db);
    let ty = if let Kind::Array { item, .. } = ty.kind(db) {
        *item
    } else {
        ty
    };
    let declaration = |object: &Object<'db>| match object.properties().first()?.origin? {
        Origin::Bicep(Place {
            decl,
            anchor: Anchor::Span(_),
        }) => Some(Target::declaration(db, decl)),
        Origin::Bicep(_) => None,
        Origin::Json(file) => template::definition(db, file, object.name.as_ref()?),
    };
    ty.objects(db).into_iter().filter_map(declaration).collect()
}
