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

use indexmap::{IndexMap, IndexSet};
use rowan::{TextRange, TextSize};
use tricep_syntax::{DirectiveKind, quote};

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::extraction::{involves_secrets, is_data, may_be_skipped};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{is_inlined, is_inside_nameof};
use tricep_analysis::edit::{
    Names, TextEdit, apply, camel_case, delete_item, indent_unit, line_ending, nested_name,
    outermost, past_comment, plain_type, secured, start_with_comments, starts_line,
};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId, declarations, parse};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::{ExprRef, TargetScope, bindings, cycle_error, target_scope};
use tricep_analysis::types::{Ty, resource_of};

/// All that crosses the new module's border.
struct Plan<'db> {
    db: &'db dyn Db,
    file: File,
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
    cx.offer_tried(Kind::Extract, "Extract into a module", || plan.edits(&path))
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
                .map(|(expr, target)| (decl.written(expr), target));
            let (waits, reads): (Vec<_>, Vec<_>) =
                crossing.partition(|(at, _)| dependency(db, *at).is_some());
            let waits: Vec<ExprRef<'db>> = waits
                .into_iter()
                .filter_map(|(at, _)| dependency(db, at))
                .collect();
            if is_moved(decl) {
                // Inside a module, `deployment()` is another one, and extensions would need their configuration.
                let is_foreign = decl.kind(db) == DeclKind::Resource
                    && !resource_of(db, decl).as_ref().ok()?.is_azure();
                if is_foreign
                    || body
                        .exprs
                        .iter()
                        .any(|(it, _)| infer(db, decl).builtin(it) == Some("deployment"))
                {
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
            self.inner_edits.extend(
                items
                    .iter()
                    .map(|it| delete_item(db, self.file, it.place().range(db))),
            );
        }
        Some(())
    }

    fn wait_for_module(&mut self, items: &[ExprRef<'db>]) {
        for (position, item) in items.iter().enumerate() {
            let range = item.place().range(self.db);
            self.outer_edits.push(
                match position > 0 && starts_line(self.db, self.file, range.start()) {
                    true => delete_item(self.db, self.file, range),
                    false => TextEdit::replace(self.file, range, &self.symbol),
                },
            );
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
            None => matches!(name.text.as_str(), "id" | "name"),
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
        let (ty, is_secret) = (
            infer(db, value.decl).ty(value.expr),
            involves_secrets(db, value),
        );
        if !is_data(db, ty) || (is_secret && !matches!(ty.base(db), Some(Ty::String | Ty::Object)))
        {
            return None;
        }
        let (all, declaration) = match is_output {
            true => (
                &mut self.outputs,
                format!("output {name} {} = {text}", plain_type(db, ty)),
            ),
            false => (
                &mut self.params,
                format!("param {name} {}", plain_type(db, ty)),
            ),
        };
        let declaration = secured(db, value.decl, is_secret, declaration);
        Some(
            all.entry(text.to_owned())
                .or_insert(Passed { name, declaration })
                .name
                .clone(),
        )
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

    fn edits(mut self, path: &str) -> Vec<TextEdit> {
        let (db, file, ending, indent) = (
            self.db,
            self.file,
            line_ending(self.db, self.file),
            indent_unit(self.db, self.file),
        );
        let rest = [
            TextRange::up_to(self.range.start()),
            TextRange::new(self.range.end(), TextSize::of(file.text(db))),
        ];
        self.inner_edits
            .extend(rest.map(|range| TextEdit::delete(file, range)));
        let scope = Some(target_scope(db, file)).filter(|it| *it != TargetScope::ResourceGroup);
        let declared = |all: &IndexMap<String, Passed>| {
            all.values()
                .map(|it| it.declaration.as_str())
                .collect::<Vec<_>>()
                .join(ending)
        };
        let outermost = self.existing.iter().filter(|it| it.parent(db).is_none());
        let existing: Vec<String> = outermost.map(|&it| self.existing_text(it)).collect();
        let mut sections = vec![
            scope
                .map(|it| format!("targetScope = {}", quote(it.name())))
                .unwrap_or_default(),
            Vec::from_iter(self.imports).join(ending),
            declared(&self.params),
        ];
        sections.extend(
            existing
                .into_iter()
                .chain([apply(db, file, &self.inner_edits), declared(&self.outputs)]),
        );
        sections.retain(|it| !it.is_empty());

        let block = |open: &str, items: Vec<String>, close: &str| match items.is_empty() {
            true => String::new(),
            false => {
                let line_break = [ending, indent, indent].concat();
                format!(
                    "{ending}{indent}{open}{line_break}{}{ending}{indent}{close}",
                    items.join(&line_break)
                )
            }
        };
        let fields = block(
            "params: {",
            self.params
                .iter()
                .map(|(value, it)| format!("{}: {value}", it.name))
                .collect(),
            "}",
        ) + &block(
            "dependsOn: [",
            self.depends_on.iter().map(|it| it.to_string()).collect(),
            "]",
        );
        let call = format!(
            "module {} {} = {{{fields}{}}}",
            self.symbol,
            quote(path),
            if fields.is_empty() { "" } else { ending }
        );
        let created = TextEdit::insert(
            File::at(db, &file.sibling(db, path)),
            TextSize::default(),
            sections.join(&ending.repeat(2)) + ending,
        );
        [created, TextEdit::replace(file, self.range, call)]
            .into_iter()
            .chain(self.outer_edits)
            .collect()
    }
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

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent, check_refused};

    const TITLE: &str = "Extract into a module";
    const VAULT: &str =
        "resource vault 'Microsoft.KeyVault/vaults@2023-07-01' existing = {\n  name: 'v'\n}\n";

    fn identity(symbol: &str, more: &str) -> String {
        let ty = "'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31'";
        format!("resource {symbol} {ty} = {{\n  name: '{symbol}'\n  location: 'x'\n{more}}}\n")
    }

    #[test]
    fn a_parent_is_declared_again_and_a_secret_stays_secure() {
        let secret = "resource key 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {\n  parent: vault\n  name: 'k'\n  \
                      properties: { value: text }\n}\n";
        let start =
            format!("@secure()\nparam password string\nvar text = 'p=${{password}}'\n{VAULT}");
        let call = "module keyModule 'key.bicep' = {\n  params: {\n    vaultName: vault.name\n    text: text\n  }\n}\n";
        let module = format!(
            "param vaultName string\n@secure()\nparam text string\n\n{}\n{secret}",
            VAULT.replace("'v'", "vaultName")
        );
        check(
            TITLE,
            &format!("{start}$0{secret}"),
            &format!("{start}{call}//- key.bicep\n{module}"),
        );
    }

    #[test]
    fn the_ancestors_of_a_parent_come_along() {
        let ancestors = |[account, service, share]: [&str; 3]| {
            format!(
                "resource account 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {{\n  name: {account}\n  \
                 resource files 'fileServices' existing = {{\n    name: {service}\n  }}\n}}\n\n\
                 resource share 'Microsoft.Storage/storageAccounts/fileServices/shares@2023-05-01' existing = {{\n  \
                 parent: account::files\n  name: {share}\n}}\n\n"
            )
        };
        let start = ancestors(["'logs'", "'default'", "'daily'"]);
        let lock = "resource lock 'Microsoft.Authorization/locks@2020-05-01' = {\n  scope: share\n  name: 'keep'\n  \
                    properties: { level: 'ReadOnly' }\n}\n";
        let call = "module lockModule 'lock.bicep' = {\n  params: {\n    accountName: account.name\n    \
                    filesName: account::files.name\n    shareName: share.name\n  }\n}\n";
        let params = "param accountName string\nparam filesName string\nparam shareName string\n\n";
        let module = [
            params,
            &ancestors(["accountName", "filesName", "shareName"]),
            lock,
        ]
        .concat();
        check(
            TITLE,
            &format!("{start}$0{lock}"),
            &format!("{start}{call}//- lock.bicep\n{module}"),
        );
    }

    #[test]
    fn the_order_of_deployment_is_kept() {
        let [first, second, third] = [
            identity("a", ""),
            identity("b", "  dependsOn: [a]\n"),
            identity("c", "  dependsOn: [b]\n"),
        ];
        let call = "module bModule 'b.bicep' = {\n  dependsOn: [\n    a\n  ]\n}\n";
        let after = format!(
            "{first}{call}{}//- b.bicep\n{}",
            third.replace("[b]", "[bModule]"),
            identity("b", "")
        );
        check(TITLE, &format!("{first}$0{second}$0{third}"), &after);
    }

    #[test]
    fn what_a_module_would_change_is_not_moved() {
        check_absent(
            TITLE,
            &format!("$0{}", identity("a", "  tags: { by: deployment().name }\n")),
        );
        check_absent(
            TITLE,
            &format!("$0{VAULT}$0output key object = vault.listKeys()"),
        );
        check_absent(TITLE, &format!("$0var v = 1\n{}$0", identity("a", "")));
        let (around, inside) = (
            identity("a", "") + &identity("c", "  dependsOn: [b]\n"),
            identity("b", "  dependsOn: [a]\n"),
        );
        check_refused(TITLE, &format!("$0{around}$0{inside}"));
    }

    #[test]
    fn a_read_keeps_its_guard_and_its_name() {
        let start = format!("param wanted bool\n$0{}", identity("a", ""));
        check_absent(
            TITLE,
            &format!("{start}output b string = wanted ? a.properties.clientId : ''"),
        );
        check_absent(
            TITLE,
            &format!("{start}output b string = nameof(a.location)"),
        );
        let reader = identity("a", "  tags: { uri: vault.?properties.vaultUri ?? '' }\n");
        check_absent(TITLE, &format!("@nullIfNotFound()\n{VAULT}$0{reader}"));
    }
}
