//! `@onlyIfNotExists(condition)` in standard Bicep: the twins of its template, written out.
//!
//! The resource keeps the plain decorator and takes the condition as its `if`. A copy of it, with
//! all that is nested in it, has the opposite condition. Reads pick the active one, and whatever
//! waits for the resource waits for the copy too.

use indexmap::IndexSet;
use rowan::{TextRange, TextSize};
use rustc_hash::FxHashSet;
use tricep_syntax::SyntaxNode;

use super::Rewrite;
use crate::db::Db;
use crate::deployment::{ONLY_IF_NOT_EXISTS, RuntimeCause, runtime_reads};
use crate::edit::{
    Fix, Names, TextEdit, append, camel_case, declare_with_its_kind, decorator_name,
    indentation_at, line_ending, past_comment, replace_decorator,
};
use crate::files::File;
use crate::finding::Place;
use crate::hir::{Body, Decl, DeclKind, Expr, ExprId, Name, SourceMap, declarations};
use crate::resolve::{Bindings, bindings};

/// `None` if the twins could both be inactive, which Resource Manager rejects, or if the resource is
/// used in a way that cannot pick between them.
pub(super) fn as_twins<'db>(
    db: &'db dyn Db,
    resource: Decl<'db>,
    decorator: ExprId,
    condition: ExprId,
) -> Option<Rewrite> {
    let (file, name): (File, &Name) = (resource.file(db), resource.name(db));
    let mut names: Names = Names::of(db, file);
    let twins: Twins<'db> = Twins {
        db,
        resource,
        copy: names.fresh(&[format!("{name}Forced")]),
        keeps: names.fresh(&[camel_case(&["keep", name])]),
    };
    let all = declarations(db, file).iter().copied();
    let (copied, others): (Vec<_>, Vec<_>) = all.partition(|&it| twins.is_copied(it));
    let mut related = copied.iter().copied().chain(resource.outwards(db));
    if related.any(|it| it.header(db).is_conditional) {
        return None;
    }

    let moved: Place<'db> = resource.at(condition);
    let variable: String = format!("var {} = {}", twins.keeps, moved.text(db));
    let standard: String = format!("@{}()", decorator_name(db, resource, ONLY_IF_NOT_EXISTS));
    let moved_range: Option<TextRange> = Some(moved.outer_range(db));
    let mut edits: Vec<TextEdit> = vec![
        declare_with_its_kind(db, resource, DeclKind::Var, &variable),
        replace_decorator(db, resource, decorator, moved_range, Some(standard))?,
        twins.guard("")?,
        twins.declare_copy(&copied, decorator)?,
    ];
    for user in others {
        let uses: Vec<Use<'db>> = twins.uses(user)?;
        edits.extend(uses.iter().filter_map(|it| twins.picking(user, it)));
        if matches!(user.kind(db), DeclKind::Resource | DeclKind::Module) {
            edits.extend(twins.waiting(user)?);
        }
    }
    let Twins { copy, keeps, .. } = twins;
    Some(Rewrite {
        fix: Fix::manual("Declare the resource once for each case", edits),
        difference: Some(format!(
            "`{name}` is declared twice: `{copy}` writes it while `{keeps}` is false. Make each later edit in both."
        )),
    })
}

struct Twins<'db> {
    db: &'db dyn Db,
    resource: Decl<'db>,
    /// The symbol of the copy.
    copy: String,
    /// The variable that holds the condition.
    keeps: String,
}

/// A chain of accesses that starts at the resource, such as `network::front.properties.prefix`.
struct Use<'db> {
    /// Where it names the resource.
    symbol: TextRange,
    whole: ExprId,
    /// The resource, or the one nested in it that is meant.
    target: Decl<'db>,
    /// The access or call that needs the deployed resource, if any.
    read: Option<ExprId>,
}

impl<'db> Twins<'db> {
    fn is_copied(&self, decl: Decl<'db>) -> bool {
        decl.outwards(self.db).any(|it| it == self.resource)
    }

    /// `None` if one takes the resource as a whole, or lies inside another.
    fn uses(&self, user: Decl<'db>) -> Option<Vec<Use<'db>>> {
        let db: &'db dyn Db = self.db;
        let (body, bindings, source): (&Body, &Bindings<'db>, &SourceMap) =
            (user.body(db), bindings(db, user), user.source(db));
        let mut found: Vec<Use<'db>> = Vec::new();
        for (start, _) in bindings.values().filter(|it| it.1 == self.resource) {
            let (mut whole, mut target, mut read): (ExprId, Decl<'db>, Option<ExprId>) =
                (start, self.resource, None);
            loop {
                let mut reads = runtime_reads(db, user).iter();
                match reads.find(|it| it.expr == whole).map(|it| it.cause) {
                    Some(RuntimeCause::Property(_) | RuntimeCause::Call) => {
                        read = read.or(Some(whole));
                    }
                    Some(_) if !body.is_within(whole, body.field("dependsOn")) => return None,
                    _ => {}
                }
                let outer: Option<ExprId> = body.parent(whole);
                let Some(outer) = outer.filter(|&it| base_of(&body[it]) == Some(whole)) else {
                    break;
                };
                if let Expr::Child { .. } = body[outer] {
                    target = bindings.value(outer)?;
                }
                whole = outer;
            }
            let symbol: TextRange = match &body[start] {
                Expr::Child { name, .. } => source.range(name.span),
                _ => source.range(start),
            };
            let is_nested =
                |it: &Use<'_>| body.is_within(whole, it.whole) || body.is_within(it.whole, whole);
            if found.iter().any(is_nested) {
                return None;
            }
            found.push(Use {
                symbol,
                whole,
                target,
                read,
            });
        }
        Some(found)
    }

    fn guard(&self, negation: &str) -> Option<TextEdit> {
        let (db, resource): (&'db dyn Db, Decl<'db>) = (self.db, self.resource);
        let start: TextRange = resource.source(db).range(resource.body(db).object()?);
        let text: String = format!("if ({negation}{}) ", self.keeps);
        Some(TextEdit::insert(resource.file(db), start.start(), text))
    }

    fn declare_copy(&self, copied: &[Decl<'db>], decorator: ExprId) -> Option<TextEdit> {
        let (db, resource): (&'db dyn Db, Decl<'db>) = (self.db, self.resource);
        let (file, source): (File, &SourceMap) = (resource.file(db), resource.source(db));
        let mut changes: Vec<TextEdit> = vec![self.guard("!")?, self.renaming(source.name)];
        for &inner in copied {
            changes.extend(self.uses(inner)?.iter().map(|it| self.renaming(it.symbol)));
        }
        let decorators = resource.body(db).decorators.iter();
        let decorators = decorators.filter(|&&it| it != decorator);
        let lines = decorators.map(|&it| format!("@{}", resource.at(it).text(db)));
        let lines: Vec<String> = Vec::from_iter(lines.chain([self.edited(source.whole, changes)]));
        let ending: &str = line_ending(db, file);
        let new_line: String = [ending, indentation_at(db, file, source.whole.start())].concat();
        let text: String = [ending, &new_line, &lines.join(&new_line)].concat();
        let end: TextSize = past_comment(db, file, source.full.end());
        Some(TextEdit::insert(file, end, text))
    }

    /// Makes a read go to the active twin.
    fn picking(&self, user: Decl<'db>, used: &Use<'db>) -> Option<TextEdit> {
        let (body, source): (&Body, &SourceMap) = (user.body(self.db), user.source(self.db));
        let (file, read): (File, ExprId) = (user.file(self.db), used.read?);
        let base: ExprId = base_of(&body[read])?;
        let is_checked: bool = matches!(body[base], Expr::NonNull(_))
            || body.access(read).is_some_and(|(_, is_safe)| is_safe);
        let assertion: TextEdit = TextEdit::insert(file, source.range(base).end(), "!");
        let kept: Vec<TextEdit> = Vec::from_iter((!is_checked).then_some(assertion));
        let forced: Vec<TextEdit> = [kept.clone(), vec![self.renaming(used.symbol)]].concat();
        let range: TextRange = source.range(used.whole);
        let [kept, forced]: [String; 2] = [kept, forced].map(|it| self.edited(range, it));
        let mut text: String = format!("{} ? {kept} : {forced}", self.keeps);
        if let Some(Expr::Unary { .. } | Expr::Binary { .. } | Expr::Ternary { .. }) =
            body.parent(used.whole).map(|it| &body[it])
        {
            text = format!("({text})");
        }
        Some(TextEdit::replace(file, range, text))
    }

    /// Adds to the `dependsOn` of `user` the copies of what it names without reading it. `None` if
    /// that is not a list.
    fn waiting(&self, user: Decl<'db>) -> Option<Option<TextEdit>> {
        let db: &'db dyn Db = self.db;
        let is_loop: bool = self.resource.header(db).is_loop;
        let (mut named, mut read): (IndexSet<Decl<'db>>, FxHashSet<Decl<'db>>) =
            (IndexSet::new(), FxHashSet::default());
        let (mut pending, mut seen): (Vec<Decl<'db>>, FxHashSet<Decl<'db>>) =
            (vec![user], FxHashSet::default());
        while let Some(decl) = pending.pop() {
            for used in self.uses(decl)? {
                named.insert(used.target);
                // The read of one item of a loop waits for no other.
                read.extend(used.read.filter(|_| !is_loop).map(|_| used.target));
            }
            let mentioned = bindings(db, decl).values().map(|it| it.1);
            pending.extend(mentioned.filter(|it| it.kind(db) == DeclKind::Var && seen.insert(*it)));
        }
        named.retain(|it| !read.contains(it));
        if named.is_empty() {
            return Some(None);
        }
        let mut entries: Vec<String> =
            Vec::from_iter(named.iter().map(|&it| self.symbol_of_copy(it)));
        let body: &Body = user.body(db);
        let list: ExprId = match body.field("dependsOn") {
            Some(list) => matches!(body[list], Expr::Array(_)).then_some(list)?,
            None => {
                entries = vec![format!("dependsOn: [{}]", entries.join(", "))];
                body.object()?
            }
        };
        let list: SyntaxNode = user.at(list).node(db);
        Some(Some(append(db, user.file(db), &list, |_| entries)))
    }

    fn symbol_of_copy(&self, original: Decl<'db>) -> String {
        let mut names: Vec<&str> = Vec::from_iter(original.outwards(self.db).map(|it| {
            if it == self.resource {
                self.copy.as_str()
            } else {
                it.name(self.db).as_str()
            }
        }));
        names.reverse();
        names.join("::")
    }

    fn renaming(&self, symbol: TextRange) -> TextEdit {
        TextEdit::replace(self.resource.file(self.db), symbol, &self.copy)
    }

    /// The text in `range`, after `edits`.
    fn edited(&self, range: TextRange, mut edits: Vec<TextEdit>) -> String {
        let mut text: String = self.resource.file(self.db).text(self.db)[range].to_owned();
        edits.retain(|it| range.contains_range(it.range));
        edits.sort_by_key(|it| (it.range.start(), it.range.end()));
        for edit in edits.iter().rev() {
            let place: std::ops::Range<usize> = (edit.range - range.start()).into();
            text.replace_range(place, &edit.text);
        }
        text
    }
}

/// What an access, a method call or a `!` is applied to.
fn base_of(expr: &Expr) -> Option<ExprId> {
    match *expr {
        Expr::Member { base, .. }
        | Expr::Index { base, .. }
        | Expr::Child { base, .. }
        | Expr::NonNull(base) => Some(base),
        Expr::Call(ref call) => call.receiver,
        _ => None,
    }
}
