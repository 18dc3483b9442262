//! Moves the selected resources and modules into a new file. What they read becomes its parameters, and what is read
//! from them its outputs.
//!
//! ```bicep
//! param location string
//!
//! $0// Runs the jobs.
//! resource worker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
//!   name: 'worker'
//!   location: location
//! }$0
//!
//! output principal string = worker.properties.principalId
//! ```
//! Extract into a module
//! ```bicep
//! param location string
//!
//! module workerModule 'worker.bicep' = {
//!   params: {
//!     location: location
//!   }
//! }
//!
//! output principal string = workerModule.outputs.workerPrincipalId
//! //- worker.bicep
//! param location string
//!
//! // Runs the jobs.
//! resource worker 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
//!   name: 'worker'
//!   location: location
//! }
//!
//! output workerPrincipalId string = worker.properties.principalId
//! ```

mod obstacles;
#[cfg(test)]
mod tests;
mod writing;

use indexmap::{IndexMap, IndexSet};
use rowan::TextRange;
use tricep_syntax::{DirectiveKind, quote};

use self::obstacles::obstacle;
use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::extraction::{cannot_fail, is_data, may_be_skipped};
use crate::assists::trial::without_new_errors;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{is_inlined, is_inside_nameof};
use tricep_analysis::edit::{
    Names, TextEdit, camel_case, delete_item, indent_unit, line_ending, nested_name, outermost,
    past_comment, plain_type, start_with_comments,
};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId, declarations, parse};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::{ExprRef, bindings, cycle_error};
use tricep_analysis::secrets::{goes_to_secure_place, is_computed_from_secret};
use tricep_analysis::types::{Ty, resource_of};

/// All that crosses the new module's border.
struct Plan<'db> {
    db: &'db dyn Db,
    file: File,
    /// The first declaration that moves.
    first: Decl<'db>,
    /// The text that moves.
    range: TextRange,
    names: Names,
    symbol: String,
    imports: IndexSet<String>,
    /// By the text of their value.
    params: IndexMap<String, Passed>,
    outputs: IndexMap<String, Passed>,
    /// The resources that stay behind and are declared again as `existing`.
    existing: IndexSet<Decl<'db>>,
    depends_on: IndexSet<&'db str>,
    inner_edits: Vec<TextEdit>,
    outer_edits: Vec<TextEdit>,
}

struct Passed {
    name: String,
    declaration: String,
    is_secure: bool,
}

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, file) = (cx.db, cx.file);
    let moved = selected(cx)?;
    let (first, last) = (*moved.first()?, *moved.last()?);
    let range = TextRange::new(
        start_with_comments(db, file, first.source(db).full.start()),
        past_comment(db, file, last.source(db).full.end()),
    );
    let mut directives = parse(db, file)
        .directives()
        .iter()
        .filter(|it| it.kind != DirectiveKind::DisableNextLine);
    if !parse(db, file).errors().is_empty() || directives.any(|it| range.contains_range(it.range)) {
        return None;
    }
    let plan = Plan::new(db, first, range)?;
    let numbers = std::iter::once(String::new()).chain((2..100).map(|it| it.to_string()));
    let mut paths = numbers.map(|number| format!("{}{number}.bicep", first.name(db)));
    let path = paths.find(|it| !File::at(db, &file.sibling(db, it)).exists(db))?;
    cx.offer_costly(Kind::Extract, "Extract into a module", || {
        if let Some(reason) = obstacle(db, file, range) {
            return Err(format!("Nothing was changed. {reason}"));
        }
        without_new_errors(db, &[file], plan.edits(&path))
    })
}

/// Takes `items` out of their list. Neighbours on one line go in one edit, since they share a comma.
fn deletions<'db>(db: &'db dyn Db, items: &[ExprRef<'db>]) -> Vec<TextEdit> {
    let range = |item: &ExprRef<'db>| item.place().range(db);
    let are_neighbours = |a: &ExprRef<'db>, b: &ExprRef<'db>| {
        let gap = a
            .decl
            .file(db)
            .text(db)
            .get(range(a).end().into()..range(b).start().into());
        gap.is_some_and(|it: &str| it.trim_matches([' ', '\t']) == ",")
    };
    let delete = |run: &[ExprRef<'db>]| {
        let whole = range(&run[0]).cover(range(&run[run.len() - 1]));
        delete_item(db, run[0].decl.file(db), whole)
    };
    items.chunk_by(are_neighbours).map(delete).collect()
}

/// The whole declarations that the selection covers, or the resource whose keyword the cursor is on.
fn selected<'db>(cx: &Context<'_, 'db>) -> Option<Vec<Decl<'db>>> {
    let db = cx.db;
    if !cx.request.can_create_files || cx.file.kind(db) != FileKind::Bicep {
        return None;
    }
    if cx.range.is_empty() {
        let decl = cx.decl.filter(|it| {
            it.kind(db) == DeclKind::Resource
                && it.parent(db).is_none()
                && !it.header(db).is_existing
        })?;
        return (decl.source(db).whole.start()..decl.source(db).name.start())
            .contains(&cx.range.start())
            .then(|| vec![decl]);
    }
    let overlaps = |it: &Decl<'db>| {
        it.parent(db).is_none()
            && it
                .source(db)
                .full
                .intersect(cx.range)
                .is_some_and(|it| !it.is_empty())
    };
    let all: Vec<Decl<'db>> = declarations(db, cx.file)
        .iter()
        .copied()
        .filter(overlaps)
        .collect();
    let is_movable = |it: &Decl<'db>| {
        matches!(it.kind(db), DeclKind::Resource | DeclKind::Module)
            && cx.range.contains_range(it.source(db).whole)
    };
    all.iter().all(is_movable).then_some(all)
}

impl<'db> Plan<'db> {
    /// `None` if something cannot cross the border.
    fn new(db: &'db dyn Db, first: Decl<'db>, range: TextRange) -> Option<Plan<'db>> {
        let (file, mut names) = (first.file(db), Names::of(db, first.file(db)));
        let mut plan = Plan {
            db,
            file,
            first,
            range,
            symbol: names.fresh(&[camel_case(&[first.name(db), "module"])]),
            names,
            imports: IndexSet::new(),
            params: IndexMap::new(),
            outputs: IndexMap::new(),
            existing: IndexSet::new(),
            depends_on: IndexSet::new(),
            inner_edits: Vec::new(),
            outer_edits: Vec::new(),
        };
        let is_moved = |decl: Decl<'db>| range.contains_range(decl.source(db).whole);
        for &decl in declarations(db, file) {
            let body = decl.body(db);
            let crosses = |&(expr, target): &(ExprId, Decl<'db>)| {
                is_moved(decl) != is_moved(target) && !matches!(body[expr], Expr::Child { .. })
            };
            let crossing = bindings(db, decl)
                .values()
                .filter(crosses)
                .map(|(expr, target)| (decl.expr_ref(expr), target));
            let (waits, reads): (Vec<_>, Vec<_>) =
                crossing.partition(|(at, _)| dependency(db, *at).is_some());
            let waits: Vec<ExprRef<'db>> = waits
                .into_iter()
                .filter_map(|(at, _)| dependency(db, at))
                .collect();
            if is_moved(decl) {
                // An extension would need its configuration.
                let is_foreign = decl.kind(db) == DeclKind::Resource
                    && !resource_of(db, decl).as_ref().ok()?.is_azure();
                if is_foreign {
                    return None;
                }
                plan.wait_outside(&waits)?;
                reads
                    .into_iter()
                    .try_for_each(|(at, target)| plan.read_outside(at, target))?;
            } else {
                plan.wait_for_module(&waits);
                reads
                    .into_iter()
                    .try_for_each(|(at, target)| plan.read_inside(at, target))?;
            }
        }
        Some(plan)
    }

    /// The module waits in place of a moved resource, whose `dependsOn` has these `items`.
    fn wait_outside(&mut self, items: &[ExprRef<'db>]) -> Option<()> {
        let db = self.db;
        let Some(first) = items.first() else {
            return Some(());
        };
        let body = first.decl.body(db);
        if items.iter().any(|it| {
            body.descendants(it.expr)
                .any(|it| matches!(body[it], Expr::Local(_)))
        }) {
            return None;
        }
        self.depends_on.extend(items.iter().map(|it| it.text(db)));
        let list = first.with_expr(body.parent(first.expr)?);
        if matches!(list.node(db), Expr::Array(all) if all.len() == items.len())
            && !list.text(db).contains(['/', '#'])
        {
            self.inner_edits
                .push(delete_item(db, self.file, list.place().property_range(db)?));
        } else {
            self.inner_edits.extend(deletions(db, items));
        }
        Some(())
    }

    fn wait_for_module(&mut self, items: &[ExprRef<'db>]) {
        if let [first, others @ ..] = items {
            self.outer_edits
                .push(first.place().replace(self.db, &self.symbol));
            self.outer_edits.extend(deletions(self.db, others));
        }
    }

    /// Moved code names `target`, which stays.
    fn read_outside(&mut self, at: ExprRef<'db>, target: Decl<'db>) -> Option<()> {
        let (db, name) = (self.db, target.name(self.db).as_str());
        match target.kind(db) {
            DeclKind::Var if is_inlined(db, target) && may_be_skipped(db, at) => None,
            DeclKind::Param | DeclKind::Var => self.pass(at, name.to_owned(), false).map(|_| ()),
            DeclKind::ImportedName | DeclKind::ImportedAll => {
                let (text, path) = (
                    &self.file.text(db)[target.source(db).full],
                    target.parent(db)?.header(db).target.as_ref()?,
                );
                let list = if target.kind(db) == DeclKind::ImportedAll {
                    text.to_owned()
                } else {
                    format!("{{ {text} }}")
                };
                self.imports
                    .insert(format!("import {list} from {}", quote(path)));
                Some(())
            }
            DeclKind::Resource | DeclKind::Module => match self.access(at, target) {
                Some((access, name)) => {
                    let name = self.pass(access, name, false)?;
                    self.inner_edits.push(access.place().replace(db, name));
                    Some(())
                }
                None => {
                    if may_be_skipped(db, at) && !has_certain_id(db, target) {
                        return None;
                    }
                    let (body, bindings) = (at.decl.body(db), bindings(db, at.decl));
                    let children = body
                        .ancestors(at.expr)
                        .skip(1)
                        .take_while(|&it| matches!(body[it], Expr::Child { .. }));
                    self.declare_existing(
                        children
                            .last()
                            .map_or(Some(target), |it| bindings.value(it))?,
                    )
                }
            },
            _ => None,
        }
    }

    /// Code that stays names `target`, which moves.
    fn read_inside(&mut self, at: ExprRef<'db>, target: Decl<'db>) -> Option<()> {
        let (access, name) = self.access(at, target)?;
        let name = self.pass(access, name, true)?;
        self.outer_edits.push(
            access
                .place()
                .replace(self.db, format!("{}.outputs.{name}", self.symbol)),
        );
        Some(())
    }

    /// The whole of `symbol.a.b` with a name for it, if it can be read whatever conditions hold.
    fn access(&mut self, at: ExprRef<'db>, target: Decl<'db>) -> Option<(ExprRef<'db>, String)> {
        let (db, body) = (self.db, at.decl.body(self.db));
        let chain = body
            .ancestors(at.expr)
            .skip(1)
            .take_while(|&it| matches!(body[it], Expr::Member { .. } | Expr::Child { .. }));
        let access = at.with_expr(chain.last()?);
        let (Expr::Member { name, .. }, ty) = (access.node(db), infer(db, at.decl).ty(access.expr))
        else {
            return None;
        };
        // Parameters and outputs are always evaluated, so a read under a guard must be one that cannot fail.
        let (owner, _) = body.access(access.expr)?;
        let is_always_there = match body.named_access(owner) {
            Some((base, section)) => {
                base == at.expr && target.kind(db) == DeclKind::Module && section == "outputs"
            }
            None => matches!(name.text.as_str(), "id" | "name") && has_certain_id(db, target),
        };
        let is_certain = !outermost(db, target).header(db).is_conditional
            && !access.text(db).contains(['?', '/'])
            && is_data(db, ty)
            && !is_inside_nameof(body, infer(db, at.decl), access.expr)
            && (is_always_there || !may_be_skipped(db, access));
        let known = self
            .params
            .get(access.text(db))
            .or_else(|| self.outputs.get(access.text(db)))
            .map(|it| it.name.clone());
        is_certain.then(|| {
            (
                access,
                known.unwrap_or_else(|| {
                    self.names
                        .fresh(&[camel_case(&[target.name(db), &name.text])])
                }),
            )
        })
    }

    /// Declares a parameter or an output that carries `value`, and returns its name.
    fn pass(&mut self, value: ExprRef<'db>, name: String, is_output: bool) -> Option<String> {
        let (db, text) = (self.db, value.text(self.db));
        let ty = infer(db, value.decl).ty(value.expr);
        if !is_data(db, ty) {
            return None;
        }
        let can_be_secure = matches!(ty.base(db), Some(Ty::String | Ty::Object));
        // In `login.user` all of `login` is passed, under a plain type that no longer marks its secure properties.
        let is_secure = if is_computed_from_secret(db, value) || ty.contains_secrets(db) {
            true
        } else if goes_to_secure_place(db, value) {
            can_be_secure || !is_public(db, value)
        } else {
            false
        };
        if is_secure && !can_be_secure {
            return None;
        }
        let (all, declaration) = if is_output {
            let declaration = format!("output {name} {} = {text}", plain_type(db, ty));
            (&mut self.outputs, declaration)
        } else {
            let declaration = format!("param {name} {}", plain_type(db, ty));
            (&mut self.params, declaration)
        };
        let passed = all.entry(text.to_owned()).or_insert(Passed {
            name,
            declaration,
            is_secure,
        });
        // One secure use is enough, wherever it comes among the others.
        passed.is_secure |= is_secure;
        Some(passed.name.clone())
    }

    /// For a `parent`, a `scope` or a function call, with its ancestors. Passing its name makes the module wait for it.
    fn declare_existing(&mut self, resource: Decl<'db>) -> Option<()> {
        let (db, header) = (self.db, resource.header(self.db));
        let is_plain = resource.kind(db) == DeclKind::Resource
            && !header.is_loop
            && !header.is_conditional
            && resource.body(db).field("scope").is_none()
            && resource.body(db).decorator("nullIfNotFound").is_none()
            && !self.range.contains_range(resource.source(db).whole)
            && cycle_error(db, resource).is_none();
        is_plain.then_some(())?;
        if resource.parent(db).is_some() || resource.body(db).field("parent").is_some() {
            self.declare_existing(resource.parent(db).or_else(|| named_parent(db, resource))?)?;
        }
        self.params
            .entry(format!("{}.name", nested_name(db, resource)))
            .or_insert_with(|| {
                let name = self
                    .names
                    .fresh(&[camel_case(&[resource.name(db), "name"])]);
                Passed {
                    declaration: format!("param {name} string"),
                    name,
                    is_secure: false,
                }
            });
        self.existing.insert(resource);
        Some(())
    }

    /// One of `existing`, with those that are nested in it.
    fn existing_text(&self, resource: Decl<'db>) -> String {
        let (db, ending) = (self.db, line_ending(self.db, self.file));
        let parent =
            named_parent(db, resource).map(|it| format!("parent: {}", nested_name(db, it)));
        let name = format!(
            "name: {}",
            self.params[&format!("{}.name", nested_name(db, resource))].name
        );
        let nested = self
            .existing
            .iter()
            .filter(|it| it.parent(db) == Some(resource));
        let lines = parent
            .into_iter()
            .chain([name])
            .chain(nested.map(|&it| self.existing_text(it)));
        let content: String = lines.map(|line| format!("{ending}{line}")).collect();
        format!(
            "resource {} {} existing = {{{}{ending}}}",
            resource.name(db),
            quote(resource.header(db).target.as_deref().unwrap_or_default()),
            content.replace(ending, &[ending, indent_unit(db, self.file)].concat())
        )
    }
}

/// Whether the history would learn nothing from the value: it shows a plain parameter already, and a switch or a count
/// is no secret.
fn is_public<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> bool {
    let base = infer(db, value.decl).ty(value.expr).base(db);
    let named = bindings(db, value.decl).value(value.expr);
    matches!(base, Some(Ty::Bool | Ty::Int))
        || named.is_some_and(|it| it.kind(db) == DeclKind::Param)
}

/// False if computing the id may fail. The name of an `existing` resource is computed only where it is used.
fn has_certain_id<'db>(db: &'db dyn Db, resource: Decl<'db>) -> bool {
    let body = resource.body(db);
    let mut fields = ["name", "scope"]
        .into_iter()
        .filter_map(|it| body.field(it));
    !resource.header(db).is_existing || fields.all(|it| cannot_fail(db, resource.expr_ref(it)))
}

/// The resource that the `parent` property names.
fn named_parent<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Option<Decl<'db>> {
    bindings(db, resource).value(resource.body(db).field("parent")?)
}

/// The item of `dependsOn` that starts with the symbol `at`.
fn dependency<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<ExprRef<'db>> {
    let body = at.decl.body(db);
    let list = body
        .field("dependsOn")
        .filter(|&it| matches!(body[it], Expr::Array(_)))?;
    let item = at.with_expr(
        body.ancestors(at.expr)
            .find(|&it| body.parent(it) == Some(list))?,
    );
    let is_symbol = matches!(
        item.node(db),
        Expr::Name(_) | Expr::Child { .. } | Expr::Index { .. }
    );
    (is_symbol && item.place().range(db).start() == at.place().range(db).start()).then_some(item)
}
