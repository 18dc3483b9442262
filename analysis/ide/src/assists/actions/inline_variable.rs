//! Replaces a variable with its value: at one use, or from its declaration at all of them.
//!
//! ```bicep
//! param count int
//! var $0spare = count + 1
//! output total int = spare * 2
//! output reserve int = spare
//! ```
//! Inline `spare` everywhere
//! ```bicep
//! param count int
//! output total int = (count + 1) * 2
//! output reserve int = count + 1
//! ```

use rowan::{TextRange, TextSize};
use tricep_syntax::{SyntaxKind, SyntaxNode};

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::extraction::may_be_skipped;
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{
    depends_on_language_version, is_inlined, is_inside_nameof, needs_symbols,
};
use tricep_analysis::edit::{
    TextEdit, delete_declaration, has_comments, indentation_at, reindented,
};
use tricep_analysis::hir::{Call, Decl, DeclKind, Expr, declarations, parse};
use tricep_analysis::infer::infer;
use tricep_analysis::resolve::{ExprRef, bindings, cycle_error, symbols};

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>) -> Option<()> {
    let (db, decl) = (cx.db, cx.decl?);
    let source = decl.source(db);
    let used_here = source
        .expr_at(cx.range.start())
        .filter(|&it| source.range(it).contains_range(cx.range));
    let variable = match used_here {
        Some(expr) => bindings(db, decl)
            .value(expr)
            .filter(|_| matches!(decl.body(db)[expr], Expr::Name(_)))?,
        None => source.name.contains_range(cx.range).then_some(decl)?,
    };
    let value = variable.expr_ref(
        variable
            .body(db)
            .value
            .filter(|_| variable.kind(db) == DeclKind::Var)?,
    );
    if cycle_error(db, variable).is_some() || !parse(db, cx.file).errors().is_empty() {
        return None;
    }
    let uses_in = |&user: &Decl<'db>| {
        bindings(db, user)
            .values()
            .filter(move |(_, it)| *it == variable)
            .map(move |(it, _)| user.expr_ref(it))
    };
    let all: Vec<ExprRef<'_>> = declarations(db, cx.file).iter().flat_map(uses_in).collect();
    let chosen = used_here.map_or_else(|| all.clone(), |expr| vec![decl.expr_ref(expr)]);
    let is_removed = chosen.len() == all.len() && is_removable(db, value);
    if chosen.is_empty()
        || (used_here.is_none() && !is_removed)
        || !chosen.iter().all(|&it| fits(db, value, it))
        || (is_removed && is_needed_as_declaration(db, value, &chosen))
    {
        return None;
    }
    let title = format!(
        "Inline `{}` {}",
        variable.name(db),
        if used_here.is_some() {
            "here"
        } else {
            "everywhere"
        }
    );
    cx.offer_tried(Kind::Inline, title, || {
        let replacements = chosen.iter().map(|&it| replacement(db, value, it));
        replacements
            .chain(is_removed.then(|| delete_declaration(db, variable)))
            .collect()
    })
}

/// Whether the variable does more than hold a value for its `uses`.
fn is_needed_as_declaration<'db>(
    db: &'db dyn Db,
    value: ExprRef<'db>,
    uses: &[ExprRef<'db>],
) -> bool {
    let (variable, file) = (value.decl, value.decl.file(db));
    let mut parts = variable.body(db).descendants(value.expr);
    // Azure evaluates every variable, so its check runs even where no use is reached.
    let loses_check = parts.any(|it| infer(db, variable).builtin(it) == Some("fail"))
        && !is_inlined(db, variable)
        && uses.iter().all(|&it| may_be_skipped(db, it));
    let mut others = declarations(db, file).iter().filter(|it| **it != variable);
    let changes_language_version = needs_symbols(db, variable)
        && !others.any(|&it| needs_symbols(db, it))
        && depends_on_language_version(db, file);
    loses_check || changes_language_version
}

/// Not if other files may use it, or if a description or a comment would go with it.
fn is_removable<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> bool {
    let node = value.place().node(db);
    let mut around = node
        .ancestors()
        .skip(1)
        .take_while(|it| it.kind() != SyntaxKind::File);
    value.decl.body(db).decorators.is_empty()
        && !around.any(|it| it.children_with_tokens().any(|it| it.kind().is_comment()))
}

/// Whether every name in `value` means the same at `place`, and the text can stand there.
fn fits<'db>(db: &'db dyn Db, value: ExprRef<'db>, place: ExprRef<'db>) -> bool {
    let (from, to, symbols) = (
        value.decl.body(db),
        place.decl.body(db),
        symbols(db, value.decl.file(db)),
    );
    let is_captured = |name: &str| {
        let mut namesakes = to.locals.values().filter(|local| local.name.text == name);
        namesakes.any(|local| {
            local
                .binder
                .is_none_or(|binder| to.ancestors(place.expr).any(|it| it == binder))
        }) || symbols.lookup(db, place.decl, name) != symbols.lookup(db, value.decl, name)
    };
    let captures = from.descendants(value.expr).any(|it| match &from[it] {
        Expr::Name(name) => is_captured(name),
        Expr::Call(Call {
            receiver: None,
            name,
            ..
        }) => is_captured(&name.text),
        _ => false,
    });
    let is_in_string = to
        .ancestors(place.expr)
        .any(|it| matches!(to[it], Expr::Interpolation { .. }));
    let is_loop = matches!(value.node(db), Expr::For { .. });
    let is_whole_value = to
        .parent(place.expr)
        .is_none_or(|it| matches!(to[it], Expr::Object(_)) && to.object().is_some());
    !(captures
        || matches!(place.node(db), Expr::Call(_))
        || (is_loop && !is_whole_value)
        || (is_in_string && value.text(db).contains(['\n', '\r']))
        || is_inside_nameof(to, infer(db, place.decl), place.expr))
}

fn replacement<'db>(db: &'db dyn Db, value: ExprRef<'db>, place: ExprRef<'db>) -> TextEdit {
    let (file, node, name) = (
        value.decl.file(db),
        value.place().node(db),
        place.place().node(db),
    );
    if let Some((hole, text)) = spliced(&node, &name).zip(
        value
            .text(db)
            .strip_prefix('\'')
            .and_then(|it| it.strip_suffix('\'')),
    ) {
        // A dollar sign and a brace that meet would open a hole.
        if !text.is_empty() && !text.starts_with(['{', '\'']) && !text.ends_with('$') {
            return TextEdit::replace(file, hole, text);
        }
    }
    let text = reindented(
        db,
        file,
        &node,
        indentation_at(db, file, name.text_range().start()),
    );
    place.place().replace(
        db,
        if needs_parentheses(&node, &name) {
            format!("({text})")
        } else {
            text
        },
    )
}

/// The range of `${name}`, if it lies in a single-line string and `value` is a string too.
fn spliced(value: &SyntaxNode, name: &SyntaxNode) -> Option<TextRange> {
    let string = name.parent().filter(|it| {
        it.kind() == SyntaxKind::StringExpr && value.kind() == SyntaxKind::StringExpr
    })?;
    let is_tight = name.prev_sibling_or_token()?.kind().is_string_piece()
        && name.next_sibling_or_token()?.kind().is_string_piece();
    let range = name.text_range();
    (is_tight && string.first_token()?.text().starts_with('\'') && !has_comments(value)).then(
        || {
            TextRange::new(
                range.start() - TextSize::new(2),
                range.end() + TextSize::new(1),
            )
        },
    )
}

fn needs_parentheses(value: &SyntaxNode, name: &SyntaxNode) -> bool {
    use SyntaxKind::*;
    let Some(outer) = name.parent() else {
        return false;
    };
    let is_first = outer.text_range().start() == name.text_range().start();
    let precedence = |node: &SyntaxNode| {
        node.children_with_tokens()
            .find_map(|it| it.kind().precedence())
    };
    match (value.kind(), outer.kind()) {
        (BinaryExpr, BinaryExpr) => {
            precedence(value) < precedence(&outer)
                || (precedence(value) == precedence(&outer) && !is_first)
        }
        (TernaryExpr, BinaryExpr) | (TernaryExpr | BinaryExpr | UnaryExpr, UnaryExpr) => true,
        (TernaryExpr, TernaryExpr) => is_first,
        (kind, MemberExpr | IndexExpr | ChildExpr | CallExpr | NonNullExpr) if is_first => {
            // After a `.?` that gives null, the rest of its chain is skipped.
            let mut chain = std::iter::successors(Some(value.clone()), SyntaxNode::first_child)
                .take_while(|it| matches!(it.kind(), MemberExpr | IndexExpr | NonNullExpr));
            matches!(kind, TernaryExpr | BinaryExpr | UnaryExpr)
                || chain.any(|it| it.children_with_tokens().any(|it| it.kind() == Question))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn parentheses_keep_the_meaning() {
        for (value, user, inlined) in [
            ("3 - 2", "5 - a", "5 - (3 - 2)"),
            ("3 - 2", "a - 5", "3 - 2 - 5"),
            ("3 * 2", "-a", "-(3 * 2)"),
            (
                "true ? false : true",
                "a ? 1 : 2",
                "(true ? false : true) ? 1 : 2",
            ),
            ("any(1).?x", "a.y", "(any(1).?x).y"),
            ("any(1).x", "a.y", "any(1).x.y"),
            ("'it\\'s'", "'<${a}>'", "'<it\\'s>'"),
            ("'{x}'", "'$${a}'", "'$${'{x}'}'"),
        ] {
            check(
                "Inline",
                &format!("var $0a = {value}\nvar b = {user}"),
                &format!("var b = {inlined}"),
            );
        }
    }

    #[test]
    fn one_use_leaves_the_others_and_is_indented() {
        let variable = "var a = {\n  b: 1\n}\nvar c = a\n";
        check(
            "Inline `a` here",
            &format!("{variable}var d = [\n  $0a\n]"),
            &format!("{variable}var d = [\n  {{\n    b: 1\n  }}\n]"),
        );
    }

    #[test]
    fn nothing_is_captured_or_lost() {
        check_absent(
            "Inline",
            "param i int\nvar $0a = i\nvar b = [for i in [1]: a]",
        );
        check_absent("Inline", "var $0a = 1\nvar b = nameof(a)");
        check_absent(
            "Inline",
            "param p bool\nvar $0a = p ? 1 : fail('no')\nvar b = p ? a : 0",
        );
        check_absent("Inline", "var $0a string = 'r'\nvar b = reference(a)");
        check_absent("Inline", "var $0a = /* why */ 1\nvar b = a");
        check_absent("Inline", "@export()\nvar $0a = 1\nvar b = a");
        check_absent("Inline", "var $0a = [for i in [1]: i]\nvar b = length(a)");
    }
}
