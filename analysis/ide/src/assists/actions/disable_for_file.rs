//! Silences a warning in the whole file.
//!
//! ```bicep
//! param settings { size: int }?
//! output size int = settings.$0size
//! ```
//! Disable `BCP318` for this file
//! ```bicep
//! #disable-diagnostics BCP318
//!
//! param settings { size: int }?
//! output size int = settings.size
//! ```

use rowan::TextSize;
use tricep_syntax::{Directive, DirectiveKind};

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use tricep_analysis::edit::{TextEdit, line_ending};
use tricep_analysis::hir::{declarations, parse};

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, file, code) = (cx.db, cx.file, problem.diagnostic.code);
    let directives = parse(db, file).directives();
    let restores = |it: &Directive| {
        it.kind == DirectiveKind::RestoreDiagnostics
            && it
                .codes
                .iter()
                .any(|it| it.text.eq_ignore_ascii_case(&code))
    };
    if !problem.is_suppressible() || directives.iter().any(restores) {
        return None;
    }
    cx.offer(Kind::Fix, format!("Disable `{code}` for this file"), || {
        let first = declarations(db, file)
            .first()
            .map(|decl| decl.source(db).full.start());
        let heads_file = |it: &&Directive| {
            it.kind == DirectiveKind::DisableDiagnostics && Some(it.range.end()) < first
        };
        vec![match directives.first().filter(heads_file) {
            Some(directive) => TextEdit::insert(file, directive.range.end(), format!(" {code}")),
            None => {
                let (name, gap) = (
                    DirectiveKind::DisableDiagnostics.text(),
                    line_ending(db, file).repeat(2),
                );
                TextEdit::insert(file, TextSize::default(), format!("{name} {code}{gap}"))
            }
        }]
    })
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn it_heeds_the_directives_that_are_there() {
        let (title, code) = (
            "Disable `BCP318` for this file",
            "param a { b: int }?\noutput c int = a.$0b",
        );
        let merged = format!(
            "// Header\n#disable-diagnostics BCP081 BCP318\n{}",
            code.replace("$0", "")
        );
        check(
            title,
            &format!("// Header\n#disable-diagnostics BCP081\n{code}"),
            &merged,
        );
        check_absent(title, &format!("#restore-diagnostics BCP318\n{code}"));
    }
}
