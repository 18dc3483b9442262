//! The lines that can be folded: brackets, long strings, comments, runs of imports, and `// #region` markers.

use tricep_syntax::ast::Element;
use tricep_syntax::{LineIndex, TextRange};

use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{line_index, parse};

/// The lines after `first`, up to and including `last`, are hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub first: u32,
    pub last: u32,
    pub kind: FoldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comment,
    Imports,
    Region,
}

/// Sorted, and at most one for each first line.
pub fn folds(db: &dyn Db, file: File) -> Vec<Fold> {
    let (text, lines) = (file.text(db), line_index(db, file));
    let mut folding = Folding {
        text,
        lines,
        folds: Vec::new(),
        regions: Vec::new(),
    };
    folding.node(Element::root(parse(db, file)));
    let mut folds = folding.folds;
    folds.retain(|fold| fold.first < fold.last);
    folds.sort_by_key(|fold| (fold.first, std::cmp::Reverse(fold.last)));
    folds.dedup_by_key(|fold| fold.first);
    folds
}

struct Folding<'a> {
    text: &'a str,
    lines: &'a LineIndex,
    folds: Vec<Fold>,
    /// The first lines of those still open.
    regions: Vec<u32>,
}

impl Folding<'_> {
    fn node(&mut self, node: Element<'_>) {
        use tricep_syntax::SyntaxKind::*;
        // The position in `folds` of the run of comments or imports that the next one may continue.
        let mut run: Option<usize> = None;
        for child in node
            .children_with_trivia()
            .filter(|child| !matches!(child.kind(), Whitespace | Newline))
        {
            let previous = run.take();
            let fold = |kind: FoldKind| Fold {
                first: self.lines.line(child.range().start()),
                last: self.lines.line(child.range().end()),
                kind,
            };
            match child.kind() {
                LineComment if self.starts_line(child.range()) => {
                    let fold = fold(FoldKind::Comment);
                    match child
                        .text()
                        .trim_start_matches(['/', ' ', '\t'])
                        .split_whitespace()
                        .next()
                    {
                        Some("#region") => self.regions.push(fold.first),
                        Some("#endregion") => {
                            let first = self.regions.pop();
                            self.folds.extend(first.map(|first| Fold {
                                first,
                                kind: FoldKind::Region,
                                ..fold
                            }));
                        }
                        _ => run = Some(self.continue_run(previous, fold, 1)),
                    }
                }
                ImportDecl => run = Some(self.continue_run(previous, fold(FoldKind::Imports), 2)),
                BlockComment => self.folds.push(fold(FoldKind::Comment)),
                StringExpr | UnionType => self.folds.push(fold(FoldKind::Code)),
                ObjectExpr | ArrayExpr | ForExpr | ParenExpr | ArgList | ParamList | ObjectType
                | TupleType | ParenType | ImportList => {
                    // The line of the closing bracket stays visible, since more may follow on it.
                    let fold = fold(FoldKind::Code);
                    let is_closed = self.text[child.range()].ends_with(['}', ']', ')']);
                    self.folds.push(Fold {
                        last: fold.last.saturating_sub(is_closed.into()),
                        ..fold
                    });
                }
                _ => {}
            }
            if !child.is_token() {
                self.node(child);
            }
        }
    }

    fn continue_run(&mut self, run: Option<usize>, next: Fold, widest_step: u32) -> usize {
        match run.filter(|&run| {
            self.folds[run].kind == next.kind && next.first <= self.folds[run].last + widest_step
        }) {
            Some(run) => {
                self.folds[run].last = next.last;
                run
            }
            None => {
                self.folds.push(next);
                self.folds.len() - 1
            }
        }
    }

    fn starts_line(&self, range: TextRange) -> bool {
        let before = self.text[..range.start().into()].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;
    use tricep_analysis::testing::Fixture;

    #[test]
    fn every_kind_of_fold() {
        let fixture = Fixture::new(
            "import { a } from 'a.bicep'
import { b } from 'b.bicep'
// #region Names
// One
// Two
var text = '''
a
''' // not part of a run
// #endregion
var list = concat([
  1
], [
  { a: 1 }
])
//#endregion
/*
*/
var open = {
  a: 1",
        );
        let folds = folds(&fixture.db, fixture.file);
        let shown: String = folds
            .iter()
            .map(|it| format!("{}-{} {:?}\n", it.first, it.last, it.kind))
            .collect();
        expect![[r#"
            0-1 Imports
            2-8 Region
            3-4 Comment
            5-7 Code
            9-12 Code
            11-12 Code
            15-16 Comment
            17-18 Code
        "#]]
        .assert_eq(&shown);
    }
}
