//! The names written in a declaration, and what each stands for.
//!
//! A [`Mention`] is a name at one place, and a [`Symbol`] is what it means. Hover, definition, references and rename all
//! start from the mention at the cursor, so they agree on what is there.
//!
//! Listing mentions reads only the declaration's body, and is cheap enough for a search of many files. Only
//! `Mention::symbol` may infer types, and only for properties and calls.

use rowan::{TextRange, TextSize};

use tricep_analysis::builtins::loads_file;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{Naming, naming};
use tricep_analysis::files::File;
use tricep_analysis::finding::{Origin, Place};
use tricep_analysis::hir::{
    Anchor, Body, Call, Decl, DeclKind, Expr, ExprId, LocalId, SpanId, TypeExpr, TypeId, decl_at,
};
use tricep_analysis::infer::{Callee, infer};
use tricep_analysis::resolve::{
    BUILT_IN_TYPES, Export, Purpose, bindings, exported_through, imported, link, locate, symbols,
};
use tricep_analysis::types::{
    Flags, Kind, Namespace, Property, Resource, Ty, annotations, extensions, resource_of,
    resource_type_named,
};

/// A name, a path or a resource type, as it is written at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention<'db> {
    pub decl: Decl<'db>,
    pub site: MentionSite,
    /// Without quotes or escapes.
    pub name: &'db str,
    /// With the quotes, if it has any.
    pub range: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionSite {
    /// The declaration's own name.
    Name,
    /// `a` in `import { a as b }`.
    ImportedName,
    /// Where a loop, a lambda or a function declares this variable.
    Local(LocalId),
    /// A `Name`, a `Local`, or the name in a `Member`, `Child`, `Call` or `base['name']`.
    Expr(ExprId),
    /// The key of a property of an object literal.
    Key {
        object: ExprId,
        key: ExprId,
        value: ExprId,
    },
    /// The property's name in this call of `contains` or `@discriminator`.
    Argument(ExprId),
    /// The string in `reference('name')`, which is a resource's symbolic name in some templates.
    SymbolicName,
    /// A `Name`, or the name in a `Member`, `Generic` or `base['name']`.
    Type(TypeId),
    /// Where this object type declares a property.
    TypeMember(TypeId, SpanId),
    /// The declaration's path or resource type.
    Target,
    /// The path that a `load*` function reads.
    LoadedPath,
    /// The string in `resourceInput<'...'>` or `resource '...'`.
    ResourceType,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symbol<'db> {
    Declaration(Decl<'db>),
    Local(Decl<'db>, LocalId),
    /// Named through a namespace, or before the `as` of an import.
    Export(Export<'db>),
    /// Also a module's parameter or output, which is the property's origin.
    Property {
        owner: Ty<'db>,
        property: Property<'db>,
    },
    /// A built-in function, a decorator or a resource's function.
    Function(Callee<'db>),
    Namespace(Namespace<'db>),
    BuiltInType(&'static str),
    ResourceType(Resource<'db>),
    File(File),
}

/// The mention that holds `offset`, or else the one that ends there.
pub(crate) fn mention_at(db: &dyn Db, file: File, offset: TextSize) -> Option<Mention<'_>> {
    let touching = mentions(db, decl_at(db, file, offset)?)
        .into_iter()
        .filter(|it| it.range.contains_inclusive(offset));
    touching.min_by_key(|mention| mention.range.end() == offset)
}

/// In no particular order. Those of nested resources and imported names belong to their own declarations.
pub fn mentions<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Mention<'db>> {
    mentions_where(db, decl, |name| !name.is_empty())
}

pub(crate) fn mentions_named<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    name: &str,
) -> Vec<Mention<'db>> {
    mentions_where(db, decl, |other| other == name && !name.is_empty())
}

fn mentions_where<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Mention<'db>> {
    let (body, source, header) = (decl.body(db), decl.source(db), decl.header(db));
    let mut all = Vec::new();
    let mut add = |site: MentionSite, name: &'db str, range: TextRange| {
        all.extend(is_wanted(name).then_some(Mention {
            decl,
            site,
            name,
            range,
        }));
    };
    add(MentionSite::Name, decl.name(db), source.name);
    match (&header.target, body.target, source.original_name) {
        (Some(text), Some(target), _) => add(MentionSite::Target, text, source.range(target)),
        (Some(name), _, Some(range)) if decl.kind(db) == DeclKind::Extension => {
            add(MentionSite::Target, name, range)
        }
        (Some(name), _, Some(range)) if decl.is_aliased(db) || decl.name(db).is_empty() => {
            add(MentionSite::ImportedName, name, range);
        }
        _ => {}
    }
    for (id, local) in body.locals.iter() {
        add(
            MentionSite::Local(id),
            &local.name.text,
            source.range(local.name.span),
        );
    }
    for (id, expr) in body.exprs.iter() {
        match expr {
            Expr::Name(name) => add(MentionSite::Expr(id), name, source.range(id)),
            Expr::Local(local) => add(
                MentionSite::Expr(id),
                &body[*local].name.text,
                source.range(id),
            ),
            Expr::Member { name, .. } | Expr::Child { name, .. } => {
                add(MentionSite::Expr(id), &name.text, source.range(name.span));
            }
            Expr::Index { index, .. } if let Some(name) = body.string(*index) => {
                add(MentionSite::Expr(id), name, source.range(*index));
            }
            Expr::Call(call) => {
                add(
                    MentionSite::Expr(id),
                    &call.name.text,
                    source.range(call.name.span),
                );
                if let Some((site, argument)) = naming_argument(id, call)
                    && let Some(name) = body.string(argument)
                {
                    add(site, name, source.range(argument));
                }
            }
            Expr::Object(_) => {
                for (name, key, value) in body.properties(id) {
                    add(
                        MentionSite::Key {
                            object: id,
                            key,
                            value,
                        },
                        name,
                        source.range(key),
                    );
                }
            }
            _ => {}
        }
    }
    for (id, ty) in body.types.iter() {
        let string = match ty {
            TypeExpr::Index { index, .. } => Some((MentionSite::Type(id), *index)),
            TypeExpr::Generic { args, .. } => args
                .first()
                .map(|&argument| (MentionSite::ResourceType, argument)),
            TypeExpr::Resource(name) => name.map(|name| (MentionSite::ResourceType, name)),
            _ => None,
        };
        if let Some((site, string)) = string
            && let TypeExpr::Str(text) = &body[string]
        {
            add(site, text, source.range(string));
        }
        match ty {
            TypeExpr::Name(name) => add(MentionSite::Type(id), name, source.range(id)),
            TypeExpr::Member { name, .. } | TypeExpr::Generic { name, .. } => {
                add(MentionSite::Type(id), &name.text, source.range(name.span));
            }
            TypeExpr::Object(members) => {
                for name in members.iter().filter_map(|member| member.name.as_ref()) {
                    add(
                        MentionSite::TypeMember(id, name.span),
                        &name.text,
                        source.range(name.span),
                    );
                }
            }
            _ => {}
        }
    }
    all
}

impl<'db> Mention<'db> {
    /// `None` if nothing is known by this name.
    pub fn symbol(&self, db: &'db dyn Db) -> Option<Symbol<'db>> {
        let (decl, file) = (self.decl, self.decl.file(db));
        if let Some(import) = self.namespace(db) {
            return exported_through(db, import, self.name)
                .cloned()
                .map(Symbol::Export);
        }
        match self.site {
            MentionSite::Name => Some(Symbol::Declaration(decl)),
            MentionSite::ImportedName => imported(db, decl).cloned().map(Symbol::Export),
            MentionSite::Local(local) => Some(Symbol::Local(decl, local)),
            MentionSite::Expr(expr) => self.value(db, expr),
            MentionSite::Key { object, key, value } => {
                let inference = infer(db, decl);
                inference
                    .expected(object)
                    .and_then(|owner| self.property(db, owner))
                    .or_else(|| {
                        let origin = Some(Origin::Bicep(decl.at(key)));
                        let property = Property {
                            origin,
                            ..Property::new(self.name, inference.ty(value), Flags::REQUIRED)
                        };
                        Some(Symbol::Property {
                            owner: inference.ty(object),
                            property,
                        })
                    })
            }
            MentionSite::Argument(call) => self.property(db, argument_owner(db, decl, call)?),
            MentionSite::SymbolicName => {
                let resource = symbols(db, file)
                    .global(self.name)
                    .filter(|it| matches!(it.kind(db), DeclKind::Resource | DeclKind::Module));
                resource
                    .filter(|_| naming(db, file) == Naming::Symbolic)
                    .map(Symbol::Declaration)
            }
            MentionSite::Type(ty) => self.ty(db, ty),
            MentionSite::TypeMember(object, _) => {
                self.property(db, annotations(db, decl).ty(object))
            }
            MentionSite::Target => match decl.kind(db) {
                DeclKind::Resource => resource_of(db, decl).clone().ok().map(Symbol::ResourceType),
                DeclKind::Extension => extensions(db, file)
                    .iter()
                    .find(|it| it.decl == Some(decl))?
                    .namespace()
                    .map(Symbol::Namespace),
                _ => link(db, decl).file().map(Symbol::File),
            },
            MentionSite::LoadedPath => locate(db, file, self.name, Purpose::Load)
                .ok()
                .map(Symbol::File),
            MentionSite::ResourceType => resource_type_named(db, file, self.name)
                .ok()
                .map(Symbol::ResourceType),
        }
    }

    /// The part of its declaration that holds the name.
    pub fn place(&self, db: &'db dyn Db) -> Place<'db> {
        self.decl.at(match self.site {
            MentionSite::Name | MentionSite::ImportedName => Anchor::Name,
            MentionSite::Local(local) => self.decl.body(db)[local].name.span.into(),
            MentionSite::Expr(expr)
            | MentionSite::Key { key: expr, .. }
            | MentionSite::Argument(expr) => expr.into(),
            MentionSite::Type(ty) => ty.into(),
            MentionSite::TypeMember(_, span) => span.into(),
            MentionSite::Target
            | MentionSite::LoadedPath
            | MentionSite::ResourceType
            | MentionSite::SymbolicName => Anchor::Whole,
        })
    }

    /// The `import * as name` whose name stands before the dot.
    pub fn namespace(&self, db: &'db dyn Db) -> Option<Decl<'db>> {
        let (body, bindings) = (self.decl.body(db), bindings(db, self.decl));
        let base = match self.site {
            MentionSite::Expr(expr) if let Expr::Call(call) = &body[expr] => {
                bindings.value(call.receiver?)
            }
            MentionSite::Expr(expr) => bindings.value(body.access(expr)?.0),
            MentionSite::Type(ty) => bindings.ty(body[ty].accessed()?),
            _ => None,
        };
        base.filter(|base| base.kind(db) == DeclKind::ImportedAll)
    }

    /// Whether the name is looked up in the scopes around it, rather than in what stands before a dot.
    pub(crate) fn is_bare(&self, db: &'db dyn Db) -> bool {
        let body = self.decl.body(db);
        match self.site {
            MentionSite::Expr(expr) => {
                matches!(
                    body[expr],
                    Expr::Name(_) | Expr::Local(_) | Expr::Call(Call { receiver: None, .. })
                )
            }
            MentionSite::Type(ty) => matches!(body[ty], TypeExpr::Name(_)),
            _ => false,
        }
    }

    fn value(&self, db: &'db dyn Db, expr: ExprId) -> Option<Symbol<'db>> {
        let (decl, body, bindings) = (self.decl, self.decl.body(db), bindings(db, self.decl));
        if let Some(target) = bindings.value(expr) {
            return Some(Symbol::Declaration(target));
        }
        match body[expr] {
            Expr::Local(local)
            | Expr::Call(Call {
                hidden_by: Some(local),
                ..
            }) => Some(Symbol::Local(decl, local)),
            Expr::Name(_) => match infer(db, decl).ty(expr).kind(db) {
                Kind::Namespace(namespace) => Some(Symbol::Namespace(*namespace)),
                _ => self.implicit_namespace(db),
            },
            Expr::Member { base, .. } | Expr::Index { base, .. } => {
                self.property(db, infer(db, decl).ty(base))
            }
            Expr::Call(_) => infer(db, decl).callee(expr).cloned().map(Symbol::Function),
            _ => None,
        }
    }

    fn ty(&self, db: &'db dyn Db, ty: TypeId) -> Option<Symbol<'db>> {
        let (body, bindings) = (self.decl.body(db), bindings(db, self.decl));
        let built_in = || {
            BUILT_IN_TYPES
                .into_iter()
                .find(|name| *name == self.name)
                .map(Symbol::BuiltInType)
        };
        let Some(base) = body[ty].accessed() else {
            return bindings
                .ty(ty)
                .map(Symbol::Declaration)
                .or_else(built_in)
                .or_else(|| self.implicit_namespace(db));
        };
        let owner = annotations(db, self.decl).ty(base);
        match owner.kind(db) {
            Kind::Namespace(_) => built_in(),
            _ => self.property(db, owner),
        }
    }

    fn implicit_namespace(&self, db: &'db dyn Db) -> Option<Symbol<'db>> {
        let extension = extensions(db, self.decl.file(db))
            .iter()
            .find(|extension| extension.name == self.name)?;
        extension.namespace().map(Symbol::Namespace)
    }

    fn property(&self, db: &'db dyn Db, owner: Ty<'db>) -> Option<Symbol<'db>> {
        let owner = owner.hint_or_self(db).non_null(db);
        let property = match owner.kind(db) {
            Kind::Tagged(tagged) if tagged.tag == self.name => tagged.tag_property(db),
            _ => owner.property(db, self.name)?.clone(),
        };
        Some(Symbol::Property { owner, property })
    }
}

/// The argument of a call that names a property, a resource or a file.
fn naming_argument(id: ExprId, call: &Call) -> Option<(MentionSite, ExprId)> {
    match (call.name.text.as_str(), &*call.args) {
        ("contains", &[_, name]) | ("discriminator", &[name]) => {
            Some((MentionSite::Argument(id), name))
        }
        ("reference" | "references", &[name, ..]) => Some((MentionSite::SymbolicName, name)),
        (name, &[path, ..]) if loads_file(name) => Some((MentionSite::LoadedPath, path)),
        _ => None,
    }
}

/// The type whose property a call of `contains` or `@discriminator` names.
fn argument_owner<'db>(db: &'db dyn Db, decl: Decl<'db>, call: ExprId) -> Option<Ty<'db>> {
    let body: &Body = decl.body(db);
    if let Expr::Call(Call { args, .. }) = &body[call]
        && let [container, _] = **args
    {
        return Some(infer(db, decl).ty(container));
    }
    let member = body
        .type_members()
        .find(|member| member.decorators.contains(&call));
    Some(annotations(db, decl).ty(member.map(|member| member.ty).or(body.annotation)?))
}
