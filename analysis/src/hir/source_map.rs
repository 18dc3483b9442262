//! Where the parts of a declaration stand in its file.

use la_arena::{Arena, ArenaMap, Idx};
use rowan::{TextRange, TextSize};

use super::{ExprId, TypeId};

pub type SpanId = Idx<TextRange>;

/// A part of a declaration, without an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// From the keyword to the end, without the decorators.
    Whole,
    /// The declared name, or the keyword where there is none.
    Name,
    Expr(ExprId),
    Type(TypeId),
    Span(SpanId),
    /// A part of a string, counted from the start of that expression.
    Within(ExprId, TextRange),
}

/// No range includes the white space or comments around it. A missing part has an empty range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    /// With the decorators.
    pub full: TextRange,
    pub whole: TextRange,
    pub name: TextRange,
    /// For an `ImportedName`, the exported name, which is `name` too unless there is an alias.
    /// For an extension, its bare name.
    pub original_name: Option<TextRange>,
    pub exprs: ArenaMap<ExprId, TextRange>,
    pub types: ArenaMap<TypeId, TextRange>,
    pub spans: Arena<TextRange>,
}

impl SourceMap {
    pub fn range(&self, anchor: impl Into<Anchor>) -> TextRange {
        match anchor.into() {
            Anchor::Whole => self.whole,
            Anchor::Name => self.name,
            Anchor::Expr(expr) => self.exprs[expr],
            Anchor::Type(ty) => self.types[ty],
            Anchor::Span(span) => self.spans[span],
            Anchor::Within(expr, part) => part + self.exprs[expr].start(),
        }
    }

    /// Follows the text at `from` to `to`.
    pub(super) fn move_text(&mut self, from: TextSize, to: TextSize) {
        let move_range = |range: &mut TextRange| *range = *range - from + to;
        [&mut self.full, &mut self.whole, &mut self.name]
            .into_iter()
            .chain(&mut self.original_name)
            .for_each(move_range);
        self.exprs.values_mut().for_each(move_range);
        self.types.values_mut().for_each(move_range);
        self.spans.values_mut().for_each(move_range);
    }

    /// The innermost expression that is written exactly there.
    pub fn expr_spanning(&self, range: TextRange) -> Option<ExprId> {
        self.exprs
            .iter()
            .find(|(_, it)| **it == range)
            .map(|(expr, _)| expr)
    }

    /// The innermost expression that holds or touches `offset`.
    pub fn expr_at(&self, offset: TextSize) -> Option<ExprId> {
        self.exprs
            .iter()
            .find(|(_, range)| range.contains_inclusive(offset))
            .map(|(expr, _)| expr)
    }
}

impl From<ExprId> for Anchor {
    fn from(expr: ExprId) -> Anchor {
        Anchor::Expr(expr)
    }
}

impl From<TypeId> for Anchor {
    fn from(ty: TypeId) -> Anchor {
        Anchor::Type(ty)
    }
}

impl From<SpanId> for Anchor {
    fn from(span: SpanId) -> Anchor {
        Anchor::Span(span)
    }
}
