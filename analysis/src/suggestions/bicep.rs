//! Follows the places of one declaration that take a kind of value, back to where the value is written.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::enums::passed_on;
use super::{
    ParameterUse, Position, ValueKind, is_id_function, is_role_type, keeps_spelling, linkable,
    parameter_uses, precedes_role_guid, sites_of, split_at_holder,
};
use crate::db::Db;
use crate::files::FileKind;
use crate::hir::{Decl, DeclKind, Expr, ExprId, declarations_of};
use crate::interface::{linked_interface, using};
use crate::resolve::{ExprRef, Part, ValueSource, bindings, link};
use crate::types::azure_resource;

/// How many values are followed from one declaration.
const MAX_STEPS: usize = 8192;
/// Through how many modules' outputs the id of a private endpoint's target is followed.
const MAX_OUTPUT_DEPTH: u8 = 3;

#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub(super) struct Traced<'db> {
    /// They lie in the declaration itself, and in the variables and parameters that it uses.
    pub(super) found: Vec<Found<'db>>,
    pub(super) uses: Vec<ParameterUse>,
}

#[derive(Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(super) struct Found<'db> {
    pub(super) decl: Decl<'db>,
    pub(super) position: Position,
    pub(super) kind: ValueKind,
}

#[salsa::tracked]
pub(super) fn traced<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Traced<'db> {
    let mut tracer = Tracer {
        db,
        pending: Vec::new(),
        seen: FxHashSet::default(),
        found: IndexSet::new(),
        uses: IndexSet::new(),
    };
    tracer.start_at_declaration(decl);
    for (expr, _) in decl.body(db).exprs.iter() {
        tracer.start_at_role(decl.expr_ref(expr));
    }
    tracer.follow_all();
    tracer.start_at_enums(decl);
    tracer.follow_all();
    Traced {
        found: tracer.found.into_iter().collect(),
        uses: tracer.uses.into_iter().collect(),
    }
}

struct Tracer<'db> {
    db: &'db dyn Db,
    pending: Vec<(ValueSource<'db>, ValueKind)>,
    seen: FxHashSet<(ValueSource<'db>, ValueKind)>,
    found: IndexSet<Found<'db>>,
    uses: IndexSet<ParameterUse>,
}

impl<'db> Tracer<'db> {
    fn visit(&mut self, value: ExprRef<'db>, path: &[Part], kind: ValueKind) {
        let path = path.to_vec();
        let step = (ValueSource { value, path }, kind);
        if self.seen.len() < MAX_STEPS && self.seen.insert(step.clone()) {
            self.pending.push(step);
        }
    }

    /// The properties of a resource, and what a module or a parameter file passes to a template.
    fn start_at_declaration(&mut self, decl: Decl<'db>) -> Option<()> {
        let (db, body) = (self.db, decl.body(self.db));
        match decl.kind(db) {
            DeclKind::Resource => {
                let object = decl.expr_ref(body.object()?);
                let type_name = &azure_resource(db, decl)?.name;
                for site in sites_of(type_name, decl.header(db).is_existing) {
                    self.visit(object, &site.path, ValueKind::of_site(site));
                }
            }
            DeclKind::Module => {
                let region = ValueKind::Listed(crate::azure::REGION);
                let location = [Part::Property("location".into())];
                self.visit(decl.expr_ref(body.object()?), &location, region);
                let params = decl.expr_ref(body.field("params")?);
                for used in parameter_uses(db, link(db, decl).file()?) {
                    self.visit(params, &used.path, used.kind.clone());
                }
            }
            DeclKind::ParamValue => {
                let template = link(db, using(db, decl.file(db))?).file()?;
                let value = decl.expr_ref(body.value?);
                for used in parameter_uses(db, template) {
                    if let [Part::Property(name), inside @ ..] = &used.path[..]
                        && name.eq_ignore_ascii_case(decl.name(db))
                    {
                        self.visit(value, inside, used.kind.clone());
                    }
                }
            }
            _ => {}
        }
        Some(())
    }

    fn start_at_enums(&mut self, decl: Decl<'db>) -> Option<()> {
        let (db, body) = (self.db, decl.body(self.db));
        let (value, ty) = match decl.kind(db) {
            DeclKind::Resource => (body.object()?, azure_resource(db, decl)?.body),
            DeclKind::Module => (body.field("params")?, linked_interface(db, decl)?.params),
            _ => return None,
        };
        for passed in passed_on(db, decl.expr_ref(value), ty) {
            self.visit(passed.value, &passed.path, ValueKind::Enum(passed.values));
        }
        Some(())
    }

    /// The expressions that make a role's id from its GUID or its name, wherever they stand.
    fn start_at_role(&mut self, at: ExprRef<'db>) -> Option<()> {
        let (db, body) = (self.db, at.decl.body(self.db));
        let (value, kind) = match at.node(db) {
            Expr::Call(call) if call.name.text == "roleDefinitions" => {
                let name = *at.builtin_call(db)?.args.first()?;
                (name, ValueKind::RoleName(None))
            }
            Expr::Call(call) if is_id_function(&call.name.text) => {
                let [.., type_name, guid] = call.args[..] else {
                    return None;
                };
                body.string(type_name).filter(|it| is_role_type(it))?;
                (guid, ValueKind::RoleGuid)
            }
            Expr::Interpolation { segments, holes } => {
                let mut parts = segments.iter().zip(holes);
                let (_, guid) = parts.find(|(before, _)| precedes_role_guid(before))?;
                (*guid, ValueKind::RoleGuid)
            }
            Expr::Index { base, index, .. } if body.string(*index).is_none() => {
                let table = at.with_expr(*base).resolve_value(db);
                let keys = table.decl.body(db).properties(table.expr);
                let keys = keys.map(|(name, ..)| name.as_str());
                (*index, ValueKind::of_role_table(keys)?)
            }
            _ => return None,
        };
        self.visit(at.with_expr(value), &[], kind);
        Some(())
    }

    fn follow_all(&mut self) {
        while let Some((part, kind)) = self.pending.pop() {
            self.follow(&part, &kind);
        }
    }

    fn follow(&mut self, part: &ValueSource<'db>, kind: &ValueKind) {
        let db = self.db;
        if *kind == ValueKind::Group(None) && self.follow_with_target(part) {
            return;
        }
        if let [array @ .., Part::Any] = &part.path[..] {
            for ValueSource { value, path } in part.value.sources_of_part(db, array) {
                if path.is_empty() && matches!(value.node(db), Expr::Array(_)) {
                    self.add(value.decl, Position::Items(value.expr), kind);
                }
            }
        }
        for ValueSource { value, path } in part.value.sources_of_part(db, &part.path) {
            if path.is_empty() {
                self.add(value.decl, Position::Value(value.expr), kind);
            }
            if let Some(parameter) = named(db, value, DeclKind::Param) {
                self.follow_parameter(parameter, &path, kind);
            } else if let Some(call) = value.builtin_call(db)
                && let [argument] = call.args[..]
                && keeps_spelling(&call.name.text)
            {
                self.visit(value.with_expr(argument), &path, kind.clone());
            }
        }
    }

    /// Goes on with the type of the target, if the id of that stands beside the group.
    fn follow_with_target(&mut self, part: &ValueSource<'db>) -> bool {
        let db = self.db;
        let Some((to_holder, inside)) = split_at_holder(&part.path) else {
            return false;
        };
        let mut holders = Vec::new();
        for holder in part.value.sources_of_part(db, to_holder) {
            let mut values = holder.value.decl.body(db).properties(holder.value.expr);
            let target = values.find_map(|(.., value)| {
                linkable_type_of_id(db, holder.value.with_expr(value), MAX_OUTPUT_DEPTH)
            });
            holders.push((holder, target));
        }
        if holders.iter().all(|(_, target)| target.is_none()) {
            return false;
        }
        for (holder, target) in holders {
            let path = [&holder.path[..], inside].concat();
            self.visit(holder.value, &path, ValueKind::Group(target));
        }
        true
    }

    fn follow_parameter(&mut self, parameter: Decl<'db>, path: &[Part], kind: &ValueKind) {
        let name = Part::Property(parameter.name(self.db).clone());
        self.uses.insert(ParameterUse {
            path: [&[name], path].concat(),
            kind: kind.clone(),
        });
        let body = parameter.body(self.db);
        if let Some(default) = body.value {
            self.visit(parameter.expr_ref(default), path, kind.clone());
        }
        // On an array, the decorators describe the items.
        if matches!(path, [] | [Part::Any]) {
            self.add(parameter, Position::Parameter, kind);
            for decorator in ["allowed", "recommended"] {
                let call = body.decorator(decorator);
                if let Some(&list) = call.and_then(|(_, call)| call.args.first()) {
                    self.visit(parameter.expr_ref(list), &[Part::Any], kind.clone());
                }
            }
        }
    }

    fn add(&mut self, decl: Decl<'db>, position: Position, kind: &ValueKind) {
        self.found.insert(Found {
            decl,
            position,
            kind: kind.clone(),
        });
    }
}

/// The declaration of this kind that the expression names.
fn named<'db>(db: &'db dyn Db, at: ExprRef<'db>, kind: DeclKind) -> Option<Decl<'db>> {
    let target = bindings(db, at.decl).value(at.expr)?;
    (target.kind(db) == kind).then_some(target)
}

/// The type of the resource whose id this is, if private endpoints can connect to it.
fn linkable_type_of_id<'db>(db: &'db dyn Db, id: ExprRef<'db>, depth: u8) -> Option<&'static str> {
    id.sources(db).iter().find_map(|source| {
        let (value, body) = (source.value, source.value.decl.body(db));
        match (value.node(db), &source.path[..]) {
            (Expr::Call(call), []) if is_id_function(&call.name.text) => {
                let is_type = |&argument: &ExprId| linkable(body.string(argument)?);
                call.args.iter().find_map(is_type)
            }
            (_, [.., Part::Property(outputs), Part::Property(name)]) if outputs == "outputs" => {
                let module = link(db, named(db, value, DeclKind::Module)?).file()?;
                if module.kind(db) == FileKind::Json {
                    return super::json::linkable_type_of_output(db, module, name);
                }
                let mut outputs = declarations_of(db, module, DeclKind::Output);
                let output = outputs.find(|output| output.name(db) == name)?;
                let id = output.expr_ref(output.body(db).value?);
                linkable_type_of_id(db, id, depth.checked_sub(1)?)
            }
            (_, [.., Part::Property(name)]) if name == "id" => {
                linkable(&azure_resource(db, named(db, value, DeclKind::Resource)?)?.name)
            }
            _ => None,
        }
    })
}
