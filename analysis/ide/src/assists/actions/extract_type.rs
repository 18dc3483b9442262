//! Gives a name to an object type, a tuple or a union. The decorators that constrain it go along.
//!
//! ```bicep
//! @description('The data disk.')
//! @sealed()
//! param disk $0{
//!   size: int
//! }?
//! ```
//! Extract a type
//! ```bicep
//! @sealed()
//! type diskType = {
//!   size: int
//! }
//!
//! @description('The data disk.')
//! param disk diskType?
//! ```

use tricep_syntax::{SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize};

use crate::assists::Kind;
use crate::assists::context::Context;
use tricep_analysis::edit::{
    Names, TextEdit, camel_case, declare_above, delete_item, has_comments, indent_unit,
    line_ending, reindented,
};
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::{DeclKind, TypeExpr, TypeId};
use tricep_analysis::types::{Ty, annotations};

/// These cannot stand on the name of a type.
const CONSTRAINTS: [&str; 7] = [
    "discriminator",
    "secure",
    "sealed",
    "minLength",
    "maxLength",
    "minValue",
    "maxValue",
];

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, file, decl) = (
        cx.db,
        cx.file,
        cx.decl.filter(|_| cx.file.kind(cx.db) == FileKind::Bicep)?,
    );
    let (body, source) = (decl.body(db), decl.source(db));
    let (ty, written) = body.types.iter().find(|(id, it)| {
        matches!(
            it,
            TypeExpr::Object(_) | TypeExpr::Tuple(_) | TypeExpr::Union(_)
        ) && source.range(*id).contains_range(cx.range)
    })?;
    let is_all_of = |outer: TypeId| {
        let inside = |&it: &TypeId| {
            if let TypeExpr::Nullable(it) | TypeExpr::NonNull(it) = body[it] {
                Some(it)
            } else {
                None
            }
        };
        std::iter::successors(Some(outer), inside).any(|it| it == ty)
    };
    let own = body
        .annotation
        .filter(|&it| is_all_of(it))
        .map(|_| &*body.decorators);
    let decorators = own
        .or_else(|| Some(&*body.type_members().find(|it| is_all_of(it.ty))?.decorators))
        .unwrap_or_default();
    let is_sound = match (written, annotations(db, decl).ty(ty).base(db)) {
        (_, None) => false,
        (TypeExpr::Union(_), Some(Ty::Object)) => {
            body.find_decorator(decorators, "discriminator").is_some()
        }
        _ => body.find_decorator(decorators, "allowed").is_none(),
    };
    if !is_sound || (decl.kind(db) == DeclKind::Type && own.is_some()) {
        return None;
    }
    cx.offer(Kind::Extract, "Extract a type", || {
        let around = body
            .type_members()
            .filter(|it| source.range(it.ty).contains_range(source.range(ty)));
        let subject = around
            .filter_map(|it| it.name.as_ref())
            .next()
            .map_or(decl.name(db), |it| &it.text);
        let name =
            Names::of(db, file).fresh(&[camel_case(&[subject.trim_end_matches("Type"), "type"])]);
        let mut constraints: Vec<_> = CONSTRAINTS
            .iter()
            .filter_map(|it| Some(body.find_decorator(decorators, it)?.0))
            .collect();
        constraints.sort();
        let (mut edits, mut declaration) = (Vec::new(), String::new());
        for decorator in constraints
            .into_iter()
            .filter_map(|it| decl.at(it).node(db).parent())
        {
            declaration.extend([&reindented(db, file, &decorator, ""), line_ending(db, file)]);
            edits.push(delete_item(db, file, decorator.text_range()));
        }
        let node = decl.at(ty).node(db);
        let group = node
            .parent()
            .filter(|it| it.kind() == SyntaxKind::ParenType && !has_comments(it));
        if group.is_none()
            && let Some((opening, rest)) = start_on_line_above(&node)
        {
            let (ending, unit) = (line_ending(db, file), indent_unit(db, file));
            let members = reindented(db, file, &node, unit);
            declaration += &format!("type {name} ={ending}{unit}{}", members.trim_start());
            edits.push(TextEdit::insert(file, opening, format!(" {name}")));
            edits.push(TextEdit::delete(
                file,
                TextRange::new(rest, node.text_range().end()),
            ));
        } else {
            declaration += &format!("type {name} = {}", reindented(db, file, &node, ""));
            edits.push(TextEdit::replace(
                file,
                group.unwrap_or(node).text_range(),
                name,
            ));
        }
        edits.insert(0, declare_above(db, decl, &declaration));
        edits
    })
}

/// A union may start with a `|` on a line of its own, where a name cannot stand. Gives the end of the code before such a
/// union, and the end of the comments after that code.
fn start_on_line_above(union: &SyntaxNode) -> Option<(TextSize, TextSize)> {
    let is_blank =
        |it: &SyntaxToken| matches!(it.kind(), SyntaxKind::Whitespace | SyntaxKind::Newline);
    let is_code = |it: &SyntaxToken| !is_blank(it) && !it.kind().is_trivia();
    let first =
        std::iter::successors(union.first_token(), SyntaxToken::next_token).find(is_code)?;
    let before = || std::iter::successors(first.prev_token(), SyntaxToken::prev_token);
    let mut between = before().take_while(|it| !is_code(it));
    if first.kind() != SyntaxKind::Pipe || !between.any(|it| it.kind() == SyntaxKind::Newline) {
        return None;
    }
    let (code, last) = (before().find(is_code)?, before().find(|it| !is_blank(it))?);
    Some((code.text_range().end(), last.text_range().end()))
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn a_part_of_a_type_is_named_after_its_property() {
        check(
            "Extract a type",
            "type a = { os: ($0'x' | 'y')[] }",
            "type osType = 'x' | 'y'\n\ntype a = { os: osType[] }",
        );
        check_absent("Extract a type", "type a = $0{ b: int }");
        check_absent("Extract a type", "param a ($0'x' | 1)[]");
    }

    #[test]
    fn a_tagged_union_takes_its_tag_along() {
        let union = "{ k: 'a' } | { k: 'b' }";
        check(
            "Extract a type",
            &format!("@discriminator('k')\nparam p {}", union.replace('|', "$0|")),
            &format!("@discriminator('k')\ntype pType = {union}\n\nparam p pType"),
        );
    }
}
