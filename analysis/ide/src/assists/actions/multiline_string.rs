//! Writes a string that has escapes as a multi-line string with the same value.
//!
//! ```bicep
//! param user string
//! var script = $0'echo \'${user}\'\necho \${HOME}'
//! ```
//! Convert to a multi-line string
//! ```bicep
//! param user string
//! var script = $$'''
//! echo '$${user}'
//! echo ${HOME}'''
//! ```

use crate::assists::Kind;
use crate::assists::context::Context;
use tricep_analysis::edit::line_ending;
use tricep_analysis::hir::{Entry, Expr};

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, decl, ending) = (cx.db, cx.decl?, line_ending(cx.db, cx.file));
    let body = decl.body(db);
    let expr = decl
        .source(db)
        .expr_at(cx.range.start())
        .filter(|&it| Some(it) != body.target)?;
    let (segments, holes) = match &body[expr] {
        Expr::Str(text) => (std::slice::from_ref(text), &[][..]),
        Expr::Interpolation { segments, holes } => (&**segments, &**holes),
        _ => return None,
    };
    let written = decl.at(expr).text(db);
    let is_key = |outer| {
        body.entries(outer)
            .iter()
            .any(|it| matches!(*it, Entry::Property { key, .. } if key == expr))
    };
    // Line breaks are kept as the file has them, so the value must have the same ones.
    let is_writable = |text: &str| {
        !text.contains("'''")
            && !text
                .replace(ending, "")
                .contains(|it: char| it.is_control() && it != '\t')
    };
    let is_possible = written.contains('\\')
        && written.starts_with('\'')
        && !written.starts_with("'''")
        && !body.parent(expr).is_some_and(is_key)
        && !body
            .ancestors(expr)
            .skip(1)
            .any(|it| matches!(body[it], Expr::Interpolation { .. }))
        && segments
            .iter()
            .all(|it| is_writable(it) && !it.contains(char::REPLACEMENT_CHARACTER))
        && !segments.last()?.ends_with('\'')
        && !decl.at(expr).has_comment(db);
    let edits = is_possible.then_some(|| {
        let before_braces = segments
            .iter()
            .flat_map(|text| text.match_indices('{').map(|(at, _)| &text[..at]));
        let longest = before_braces
            .map(|it| it.len() - it.trim_end_matches('$').len())
            .max()
            .unwrap_or(0);
        let dollars = "$".repeat(if holes.is_empty() { 0 } else { longest + 1 });
        let mut text = format!("{dollars}'''{ending}{}", segments[0]);
        for (&hole, segment) in holes.iter().zip(&segments[1..]) {
            text += &format!("{dollars}{{{}}}{segment}", decl.at(hole).text(db));
        }
        vec![decl.at(expr).replace(db, text + "'''")]
    })?;
    cx.offer(Kind::Rewrite, "Convert to a multi-line string", edits)
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn the_value_stays_the_same() {
        check(
            "Convert",
            "var a = $0'\\nC:\\\\${1}$${2}'",
            "var a = $'''\n\nC:\\${1}$${2}'''",
        );
        check(
            "Convert",
            "var a = $0'x\\r\\ny'\r\n",
            "var a = '''\r\nx\r\ny'''\r\n",
        );
        check_absent("Convert", "var a = $0'x\\ny'\r\n");
        check_absent("Convert", "var a = $0'x\\'\\'\\'y'");
        check_absent("Convert", "var a = { $0'x\\ny': 1 }");
    }
}
