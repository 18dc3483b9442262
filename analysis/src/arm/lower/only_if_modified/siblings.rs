//! Makes one module wait for another that deploys the same decorated resource.

use rustc_hash::FxHashMap;

use super::collisions::{Path, collisions};
use super::finished::{linked_file, may_hold_probes};
use super::order::Order;
use super::{DeclContext, Lowering, Prepared};
use crate::arm::{Expression, Resource, Template, read_template};
use crate::db::Db;
use crate::deployment::modified_options;
use crate::hir::{Decl, DeclKind, Name, declarations};

impl<'db> Lowering<'db> {
    /// `requests` are for the template's own resources, which a module may deploy too.
    pub(super) fn order_siblings(&mut self, template: &mut Template, requests: &[Prepared]) {
        let db: &'db dyn Db = self.db;
        let all = declarations(db, self.file).iter().copied();
        let calls = all.filter(|it| it.kind(db) == DeclKind::Module);
        let calls: FxHashMap<&Name, Decl<'db>> = calls.map(|it| (it.name(db), it)).collect();
        if calls.is_empty() || calls.len() + requests.len() < 2 || !may_hold_probes(db, self.file) {
            return;
        }
        let modules: Vec<Option<Template>> =
            Vec::from_iter(template.resources.iter().map(|resource| {
                let call: Decl<'db> = *calls.get(&resource.symbol)?;
                let is_decorated: bool = modified_options(db, call).is_some();
                let is_concerned: bool =
                    is_decorated || may_hold_probes(db, linked_file(db, call)?);
                is_concerned.then(|| embedded_template(resource))?
            }));
        let position_of = |symbol: &Name| {
            let mut resources = template.resources.iter();
            resources.position(|it| it.symbol == *symbol)
        };
        let planned = requests.iter().map(|it| &it.request);
        let planned =
            planned.filter_map(|it| Some((vec![position_of(&it.symbol)?], it.id.clone())));
        let modules: Vec<Option<&Template>> = Vec::from_iter(modules.iter().map(Option::as_ref));
        let found: Vec<[Path; 2]> = collisions(db, template, &modules, &planned.collect());

        let mut order: Order<'_> = Order::of(template);
        let mut added: Vec<(usize, usize)> = Vec::new();
        let mut pairs: Vec<[usize; 2]> =
            Vec::from_iter(found.iter().map(|it| [it[0][0], it[1][0]]));
        // Neighbours first, so that several modules form one chain.
        pairs.sort_by_key(|[one, other]| one.abs_diff(*other));
        for [one, other] in pairs {
            if order.separates(one, other) {
                continue;
            }
            added.extend(
                [(other, one), (one, other)]
                    .into_iter()
                    .find(|&(later, earlier)| {
                        self.can_be_awaited(template, earlier) && order.try_add(later, earlier)
                    }),
            );
        }
        for (later, earlier) in added {
            let awaited: &Resource = &template.resources[earlier];
            let entry: Expression = match calls.get(&awaited.symbol) {
                Some(&call) if awaited.copy_loop.is_none() => {
                    self.address(&DeclContext::of(db, call))
                }
                _ => (&awaited.symbol).into(),
            };
            template.resources[later].depends_on.push(entry);
        }
    }

    /// Resource Manager rejects a dependency on one of two deployments with one id. In a classic
    /// template it also computes the id of one whose condition is false, which may fail.
    fn can_be_awaited(&self, template: &Template, position: usize) -> bool {
        let resource: &Resource = &template.resources[position];
        let resources = template.resources.iter();
        let namesakes = resources.filter(|it| it.identity == resource.identity);
        let may_fail = |part: &Expression| match part {
            Expression::Access(parts) => {
                !matches!(&parts.0, Expression::Call(_, args) if args.is_empty())
            }
            _ => false,
        };
        let is_computed: bool = !self.is_symbolic() && resource.copy_loop.is_none();
        let mut placement = resource.identity.0.iter();
        namesakes.count() == 1
            && !(is_computed
                && resource.condition.is_some()
                && placement.any(|(_, value)| value.any(&may_fail)))
    }
}

/// It is the call's own copy, with any decorator carried out.
fn embedded_template(module: &Resource) -> Option<Template> {
    match module
        .body
        .get("properties")?
        .as_object()?
        .get("template")?
    {
        Expression::Json(text) => read_template(&text.compact()).ok(),
        _ => None,
    }
}
