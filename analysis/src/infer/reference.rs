//! Which resource a call of `reference()` reads, and the shape of its result.
//!
//! The official compiler types the result as `object`, so the shape is only a hint.

use crate::catalog::{self, ResourceType};
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, Name};
use crate::resolve::{ExprRef, bindings, symbols};
use crate::template::DEPLOYMENT_TYPE;
use crate::types::{Flags, Object, Property, Rest, Ty, View, azure_resource};

/// What `'Full'` adds around the resource's own members.
pub(crate) const FULL_REFERENCE_PROPERTIES: [&str; 4] = [
    "apiVersion",
    "resourceId",
    "subscriptionId",
    "resourceGroupName",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReferenceCall<'db> {
    pub call: ExprRef<'db>,
    pub target: Option<ReferenceTarget<'db>>,
    /// The second argument, which makes the read a separate GET.
    pub version: Option<ExprRef<'db>>,
    /// `None` where the third argument is not a constant.
    pub is_full: Option<bool>,
}

/// The resource that the first argument of `reference()` or of a `list*()` function names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReferenceTarget<'db> {
    pub type_name: Name,
    /// Its resource or module in this file.
    pub declared: Option<Decl<'db>>,
    pub syntax: TargetSyntax<'db>,
}

/// How the argument names its resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetSyntax<'db> {
    /// `r.id` or `r.name`, with the `r`.
    Member(ExprRef<'db>),
    /// `'r'`.
    Symbol,
    /// A call of `resourceId` or its kin, with the position of the type among the arguments.
    Computed(ExprRef<'db>, usize),
}

impl<'db> ReferenceCall<'db> {
    pub fn at(db: &'db dyn Db, call: ExprRef<'db>) -> Option<ReferenceCall<'db>> {
        let args = &call
            .builtin_call(db)
            .filter(|it| it.name.text == "reference")?
            .args;
        let arg = |position: usize| args.get(position).map(|&arg| call.with_expr(arg));
        let is_full = arg(2).map_or(Some(false), |it| {
            Some(constant_text(db, it)?.eq_ignore_ascii_case("full"))
        });
        Some(ReferenceCall {
            call,
            target: ReferenceTarget::named_by(db, arg(0)?),
            version: arg(1),
            is_full,
        })
    }

    /// The API version that answers, if it is known while compiling.
    pub fn api_version(&self, db: &'db dyn Db) -> Option<&'db Name> {
        match self.version {
            Some(version) => constant_text(db, version),
            None => Some(&azure_resource(db, self.target.as_ref()?.declared?)?.version),
        }
    }

    /// The catalog's entry for exactly what is read.
    pub(crate) fn exact_type(&self, db: &'db dyn Db) -> Option<ResourceType> {
        catalog::azure(db).resource(&self.target.as_ref()?.type_name, self.api_version(db)?)
    }

    /// `exact_type`, or else the newest version, which is better than nothing for the editor.
    pub(crate) fn likely_type(&self, db: &'db dyn Db) -> Option<ResourceType> {
        self.exact_type(db)
            .or_else(|| catalog::azure(db).preferred_version(&self.target.as_ref()?.type_name))
    }

    /// An open object whose properties are hints.
    pub(super) fn shape(&self, db: &'db dyn Db) -> Option<Ty<'db>> {
        let body = Ty::Catalog(self.likely_type(db)?.body(), View::Resource);
        let members = |ty: Ty<'db>| {
            ty.objects(db)
                .into_iter()
                .flat_map(|object| object.properties())
        };
        let mut readable: Vec<Property<'db>> = if self.is_full? {
            let own = members(body)
                .filter(|it| !matches!(it.name.as_str(), "id" | "name" | "type"))
                .cloned();
            own.chain(
                FULL_REFERENCE_PROPERTIES
                    .map(|name| Property::new(name, Ty::String, Flags::empty())),
            )
            .collect()
        } else {
            members(body)
                .filter(|it| it.name == "properties")
                .flat_map(|it| members(it.ty))
                .cloned()
                .collect()
        };
        let mut seen = rustc_hash::FxHashSet::default();
        readable.retain(|it| !it.is_write_only() && seen.insert(it.name.clone()));
        let hints = readable.into_iter().map(|it| Property {
            ty: it.ty.as_hint(db),
            flags: Flags::HINT,
            ..it
        });
        Some(
            Object::new(hints.collect(), Rest::Typed(Ty::Any))
                .named("object")
                .intern(db),
        )
    }
}

impl<'db> ReferenceTarget<'db> {
    pub fn named_by(db: &'db dyn Db, argument: ExprRef<'db>) -> Option<ReferenceTarget<'db>> {
        let at = argument.resolve_value(db);
        let declared = |decl: Decl<'db>, syntax: TargetSyntax<'db>| {
            let is_module = decl.kind(db) == DeclKind::Module;
            let type_name = if is_module {
                DEPLOYMENT_TYPE.into()
            } else {
                azure_resource(db, decl)?.name.clone()
            };
            Some(ReferenceTarget {
                type_name,
                declared: Some(decl),
                syntax,
            })
        };
        if let Expr::Str(name) = at.node(db) {
            return declared(
                symbols(db, at.decl.file(db)).global(name)?,
                TargetSyntax::Symbol,
            );
        }
        if let Some((decl, symbol)) = ["id", "name"]
            .into_iter()
            .find_map(|name| member_of_symbol(db, at, name))
        {
            return declared(decl, TargetSyntax::Member(symbol));
        }
        let call = at
            .builtin_call(db)
            .filter(|it| it.name.text == "resourceId" || it.name.text.ends_with("ResourceId"))?;
        call.args.iter().enumerate().find_map(|(position, &arg)| {
            let text = constant_text(db, at.with_expr(arg))?.trim_end_matches('/');
            let is_type = text
                .split_once('/')
                .is_some_and(|(namespace, _)| namespace.contains('.'));
            is_type.then(|| ReferenceTarget {
                type_name: text.into(),
                declared: None,
                syntax: TargetSyntax::Computed(at, position),
            })
        })
    }

    pub fn is_deployment(&self) -> bool {
        self.type_name.eq_ignore_ascii_case(DEPLOYMENT_TYPE)
    }
}

/// The text of a string that is known from syntax alone. This runs during inference, so asking for
/// inferred types would make a query cycle.
fn constant_text<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<&'db Name> {
    let at = at.resolve_value(db);
    let of = |member: &str| azure_resource(db, member_of_symbol(db, at, member)?.0);
    at.decl
        .body(db)
        .string(at.expr)
        .or_else(|| Some(&of("apiVersion")?.version))
        .or_else(|| Some(&of("type")?.name))
}

/// Reads `at` as `symbol.member` or `symbol[index].member`.
fn member_of_symbol<'db>(
    db: &'db dyn Db,
    at: ExprRef<'db>,
    member: &str,
) -> Option<(Decl<'db>, ExprRef<'db>)> {
    let (base, _) = at
        .decl
        .body(db)
        .named_access(at.expr)
        .filter(|(_, name)| *name == member)?;
    let symbol = at.with_expr(base).resolve_value(db);
    Some((
        bindings(db, symbol.decl)
            .indexed(symbol.decl.body(db), symbol.expr)?
            .0,
        symbol,
    ))
}
