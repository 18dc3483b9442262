//! Rewriting an enum between the spellings of its suggestions.
//!
//! The dialect has `@recommended`, `@openEnum()` and `'a' | string`. The portable spelling is
//! `@metadata({ _bicep_autocomplete_suggestions: [...] })` on a plain type, which is what all of them
//! build to. An [`EnumSite`] is one type with its decorators, and is rewritten as a whole, since it
//! may combine several spellings. No rewrite drops a comment.

use rowan::TextRange;
use tricep_syntax::{SyntaxKind, SyntaxNode, SyntaxToken};

use super::{
    TextEdit, append, decorator_name, delete_item, has_comments, indent_unit, indentation_at,
    insert_decorator, line_ending, reindented, replace_decorator,
};
use crate::builtins::{Layout, bicep_text};
use crate::db::Db;
use crate::hir::{Body, Decl, DeclKind, Expr, ExprId, TypeExpr, TypeId, parse};
use crate::template::SUGGESTIONS_KEY;
use crate::types::{Ty, annotations};

/// The dialect's decorators that make an open enum.
pub const OPEN_ENUM_DECORATORS: [&str; 3] = ["recommended", "recommend", "openEnum"];
/// A longer list gets a line for each value.
const INLINE_LIST_WIDTH: usize = 60;

/// A type that lists values, with the decorators that stand on it.
#[derive(Clone, Copy)]
pub struct EnumSite<'db> {
    decl: Decl<'db>,
    /// The type without the `?` and `[]` around it.
    core: TypeId,
    /// `None` where no decorator can stand, as on a function's parameter.
    decorators: Option<&'db [ExprId]>,
}

impl<'db> EnumSite<'db> {
    pub const METADATA_KEY: &'static str = SUGGESTIONS_KEY;

    pub fn of_type(db: &'db dyn Db, decl: Decl<'db>, core: TypeId) -> EnumSite<'db> {
        let undecorated = EnumSite {
            decl,
            core,
            decorators: None,
        };
        decorated_sites(db, decl)
            .find(|site| site.core == core)
            .unwrap_or(undecorated)
    }

    pub fn of_decorator(db: &'db dyn Db, decl: Decl<'db>, decorator: ExprId) -> Option<Self> {
        decorated_sites(db, decl).find(|site| site.decorators().contains(&decorator))
    }

    /// Whether the portable spelling can keep its suggestions as more than a comment.
    pub fn takes_decorators(self) -> bool {
        self.decorators.is_some()
    }

    /// Turns the values into suggestions in `@metadata`, whether the enum is open or closed now.
    pub fn to_metadata(self, db: &'db dyn Db) -> Option<Vec<TextEdit>> {
        let (decl, file, body) = (self.decl, self.decl.file(db), self.decl.body(db));
        let plain = self.plain_type(db);
        if !self.takes_decorators() {
            let listed = decl.at(self.core).text(db).replace("*/", "* /");
            let mut edit = plain?;
            edit.text += &format!(" /* {listed} */");
            return Some(vec![edit]);
        }

        let named = |name: &str| body.find_decorator(self.decorators(), name);
        let listing = ["recommended", "recommend", "allowed"]
            .into_iter()
            .find_map(named);
        let written = listing.and_then(|(_, call)| Some(decl.at(*call.args.first()?).node(db)));
        let type_tokens = plain
            .as_ref()
            .map_or_else(Vec::new, |it| tokens(db, decl, it.range));
        let list = |margin: &str| match &written {
            Some(node) => reindented(db, file, node, margin),
            None => self.list_from_type(db, &type_tokens, margin),
        };

        let mut edits = Vec::new();
        // What goes on lines of its own, below the other decorators.
        let mut added = self.limits_of_alias(db, plain.is_some());
        if written.is_some() {
            let comments = type_tokens.iter().filter(|it| it.kind().is_comment());
            added.extend(comments.map(|it| it.text().to_owned()));
        }
        let start = self.subject_start(db)?;
        let margin = indentation_at(db, file, start);
        let mut replacement = None;
        if let Some((_, call)) = named("metadata") {
            edits.push(self.add_to_metadata(db, *call.args.first()?, list)?);
        } else {
            replacement = Some(self.metadata_decorator(db, margin, list));
        }
        for &decorator in self.decorators() {
            let Expr::Call(call) = &body[decorator] else {
                continue;
            };
            if call.name.text != "allowed" && !OPEN_ENUM_DECORATORS.contains(&&*call.name.text) {
                continue;
            }
            let moved = written.as_ref().map(SyntaxNode::text_range);
            edits.push(replace_decorator(
                db,
                decl,
                decorator,
                moved,
                replacement.take(),
            )?);
        }
        added.extend(replacement);
        if !added.is_empty() {
            let separator = [line_ending(db, file), margin].concat();
            edits.push(insert_decorator(db, file, start, &added.join(&separator)));
        }
        edits.extend(plain);
        Some(edits)
    }

    /// The list of suggestions in its `@metadata`.
    pub fn list_in_metadata(self, db: &'db dyn Db) -> Option<ExprId> {
        let body = self.decl.body(db);
        let (_, call) = body.find_decorator(self.decorators(), "metadata")?;
        body.property(*call.args.first()?, SUGGESTIONS_KEY)
    }

    /// Takes the list out of `@metadata`, and gives it to the decorator `name` if there is one.
    pub fn move_out_of_metadata(
        self,
        db: &'db dyn Db,
        name: Option<&str>,
    ) -> Option<Vec<TextEdit>> {
        let (decl, file, body) = (self.decl, self.decl.file(db), self.decl.body(db));
        let (decorator, call) = body.find_decorator(self.decorators(), "metadata")?;
        let list = decl.at(self.list_in_metadata(db)?);
        let (node, start) = (list.node(db), self.subject_start(db)?);
        if name.is_none() && has_comments(&node) {
            return None;
        }
        let written = name.map(|name| {
            let list = reindented(db, file, &node, indentation_at(db, file, start));
            format!("@{}({list})", decorator_name(db, decl, name))
        });
        if body.entries(*call.args.first()?).len() == 1 {
            let moved = Some(node.text_range());
            return Some(vec![replace_decorator(
                db, decl, decorator, moved, written,
            )?]);
        }
        let mut edits = vec![delete_item(db, file, list.property_range(db)?)];
        edits.extend(written.map(|text| insert_decorator(db, file, start, &text)));
        Some(edits)
    }

    fn decorators(self) -> &'db [ExprId] {
        self.decorators.unwrap_or_default()
    }

    /// Replaces a union, or the name of a closed enum, with a type that takes any value.
    fn plain_type(self, db: &'db dyn Db) -> Option<TextEdit> {
        let (decl, body) = (self.decl, self.decl.body(db));
        let types = annotations(db, decl);
        let whole = types.ty(self.core);
        let item = whole.non_null(db).item(db);
        let choices = item.unwrap_or(whole).choices(db)?;
        let members: &[TypeId] = match &body[self.core] {
            TypeExpr::Union(members) => members,
            _ if choices.is_open => return None,
            _ => &[],
        };
        // The member that opens a union is kept as written, since an alias may have limits.
        let is_open = |ty: Ty<'db>| ty != Ty::Null && ty.choices(db).is_none_or(|it| it.is_open);
        let (mut text, is_nullable) = match members.iter().find(|&&it| is_open(types.ty(it))) {
            Some(&open) if !matches!(body[open], TypeExpr::Union(_)) => (
                decl.at(open).text(db).to_owned(),
                types.ty(open).is_nullable(db),
            ),
            _ => (choices.values[0].base(db)?.display(db), false),
        };
        if let Some(item) = item {
            text = if item.is_nullable(db) {
                format!("({text}?)[]")
            } else {
                text + "[]"
            };
        }
        let is_inside = |outer: TypeExpr| body.types.values().any(|it| *it == outer);
        if whole.is_nullable(db) && !is_nullable && !is_inside(TypeExpr::Nullable(self.core)) {
            text += "?";
        }
        if text.ends_with('?') && is_inside(TypeExpr::Array(self.core)) {
            text = format!("({text})");
        }

        let (file, mut range) = (decl.file(db), decl.at(self.core).outer_range(db));
        // Only a leading `|` lets a type start on a new line.
        let first = tokens(db, decl, range).into_iter().next()?;
        let is_tuple_item = first.parent_ancestors().nth(1)?.kind() == SyntaxKind::TupleItem;
        if first.kind() == SyntaxKind::Pipe && !is_tuple_item {
            let mut earlier = std::iter::successors(first.prev_token(), SyntaxToken::prev_token);
            let before = earlier.find(|it| !is_layout(it))?;
            range = TextRange::new(before.text_range().end(), range.end());
            text.insert(0, ' ');
        }
        Some(TextEdit::replace(file, range, text))
    }

    /// The decorators that keep the length of an array whose alias `is_replaced`.
    fn limits_of_alias(self, db: &'db dyn Db, is_replaced: bool) -> Vec<String> {
        let ty = annotations(db, self.decl).ty(self.core).non_null(db);
        if !is_replaced || ty.item(db).is_none() {
            return Vec::new();
        }
        let length = ty.length(db);
        let decorator = |(name, limit): (&str, Option<i64>)| {
            Some(format!(
                "@{}({})",
                decorator_name(db, self.decl, name),
                limit?
            ))
        };
        [("minLength", length.min), ("maxLength", length.max)]
            .into_iter()
            .filter_map(decorator)
            .collect()
    }

    /// The values of the type as an array. Each comment among `tokens` stays beside its value.
    fn list_from_type(self, db: &'db dyn Db, tokens: &[SyntaxToken], margin: &str) -> String {
        let (decl, file) = (self.decl, self.decl.file(db));
        let values_of = |id: TypeId| {
            let ty = annotations(db, decl).ty(id).non_null(db);
            let choices = ty.item(db).unwrap_or(ty).choices(db);
            let values = choices.into_iter().flat_map(|it| it.values);
            values.filter_map(|it| Some(bicep_text(&it.constant(db)?, Layout::OneLine)))
        };
        let mut lines: Vec<String> = values_of(self.core).collect();
        let inline = format!("[{}]", lines.join(", "));
        let is_plain =
            |it: &SyntaxToken| it.kind() != SyntaxKind::Newline && !it.kind().is_comment();
        if tokens.iter().all(is_plain) && inline.len() <= INLINE_LIST_WIDTH {
            return inline;
        }
        if let TypeExpr::Union(members) = &decl.body(db)[self.core] {
            lines.clear();
            let mut members = members.iter().peekable();
            let mut follows_value = false;
            for token in tokens {
                let starts_here =
                    |it: &&TypeId| decl.at(**it).range(db).start() <= token.text_range().start();
                if let Some(&member) = members.next_if(starts_here) {
                    let count = lines.len();
                    lines.extend(values_of(member));
                    follows_value = lines.len() > count;
                } else if token.kind() == SyntaxKind::Newline {
                    follows_value = false;
                } else if token.kind().is_comment() {
                    match lines.last_mut().filter(|_| follows_value) {
                        Some(line) => *line += &format!(" {}", token.text()),
                        None => lines.push(token.text().to_owned()),
                    }
                }
            }
        }
        let (ending, unit) = (line_ending(db, file), indent_unit(db, file));
        let lines: String = lines
            .iter()
            .map(|line| [margin, unit, line, ending].concat())
            .collect();
        format!("[{ending}{lines}{margin}]")
    }

    /// `list` is given the indentation of the line on which it starts.
    fn metadata_decorator(
        self,
        db: &'db dyn Db,
        margin: &str,
        list: impl Fn(&str) -> String,
    ) -> String {
        let file = self.decl.file(db);
        let name = decorator_name(db, self.decl, "metadata");
        let (ending, inner) = (
            line_ending(db, file),
            [margin, indent_unit(db, file)].concat(),
        );
        let list = list(&inner);
        if list.contains(['\n', '\r']) {
            format!("@{name}({{{ending}{inner}{SUGGESTIONS_KEY}: {list}{ending}{margin}}})")
        } else {
            format!("@{name}({{ {SUGGESTIONS_KEY}: {list} }})")
        }
    }

    /// `None` unless `object` is written out, and has no suggestions yet.
    fn add_to_metadata(
        self,
        db: &'db dyn Db,
        object: ExprId,
        list: impl Fn(&str) -> String,
    ) -> Option<TextEdit> {
        let is_literal = matches!(self.decl.body(db)[object], Expr::Object(_));
        if !is_literal || self.list_in_metadata(db).is_some() {
            return None;
        }
        let property = |margin: &str| vec![format!("{SUGGESTIONS_KEY}: {}", list(margin))];
        Some(append(
            db,
            self.decl.file(db),
            &self.decl.at(object).node(db),
            property,
        ))
    }

    /// Where the declaration or member starts, past its decorators.
    fn subject_start(self, db: &'db dyn Db) -> Option<rowan::TextSize> {
        let is_subject = |node: &SyntaxNode| {
            node.kind().is_declaration()
                || matches!(
                    node.kind(),
                    SyntaxKind::TypeProperty | SyntaxKind::TupleItem
                )
        };
        let subject = self
            .decl
            .at(self.core)
            .node(db)
            .ancestors()
            .find(is_subject)?;
        let first = subject.children_with_tokens().find(|it| {
            it.kind() != SyntaxKind::Decorator && !it.as_token().is_some_and(is_layout)
        })?;
        Some(first.text_range().start())
    }
}

/// The declaration's own type, if it can have suggestions, and those of its members.
fn decorated_sites<'db>(db: &'db dyn Db, decl: Decl<'db>) -> impl Iterator<Item = EnumSite<'db>> {
    let body = decl.body(db);
    let is_typed = matches!(
        decl.kind(db),
        DeclKind::Param | DeclKind::Output | DeclKind::Type
    );
    let own = body
        .annotation
        .filter(|_| is_typed)
        .map(|ty| (ty, &*body.decorators));
    let members = body.type_members().map(|it| (it.ty, &*it.decorators));
    own.into_iter()
        .chain(members)
        .map(move |(ty, decorators)| EnumSite {
            decl,
            core: core(body, ty),
            decorators: Some(decorators),
        })
}

/// Suggestions describe a value or the items of an array, but nothing deeper.
fn core(body: &Body, mut ty: TypeId) -> TypeId {
    let mut is_item = false;
    loop {
        match body[ty] {
            TypeExpr::Nullable(inner) | TypeExpr::NonNull(inner) => ty = inner,
            TypeExpr::Array(inner) if !is_item => (ty, is_item) = (inner, true),
            _ => return ty,
        }
    }
}

fn tokens<'db>(db: &'db dyn Db, decl: Decl<'db>, range: TextRange) -> Vec<SyntaxToken> {
    let root = parse(db, decl.file(db)).syntax();
    let first = root.token_at_offset(range.start()).right_biased();
    std::iter::successors(first, SyntaxToken::next_token)
        .take_while(|it| it.text_range().end() <= range.end())
        .collect()
}

fn is_layout(token: &SyntaxToken) -> bool {
    token.kind().is_comment()
        || matches!(
            token.kind(),
            SyntaxKind::Whitespace | SyntaxKind::Newline | SyntaxKind::Directive
        )
}
