//! Strings as text and holes, for comparing and rebuilding them.

use tricep_syntax::literals::escape;

use tricep_analysis::db::Db;
use tricep_analysis::hir::{Body, Decl, Expr, ExprId, Name};

/// There is one more segment than there are holes.
pub(in crate::lints) struct Pieces {
    pub segments: Vec<String>,
    pub holes: Vec<ExprId>,
}

impl Pieces {
    /// The values of `parts` joined. An expression that is not written as a string is one hole.
    pub(in crate::lints) fn of(body: &Body, parts: &[ExprId]) -> Pieces {
        let mut pieces = Pieces {
            segments: vec![String::new()],
            holes: Vec::new(),
        };
        for part in parts {
            match &body[*part] {
                Expr::Str(text) => pieces.append(std::slice::from_ref(text), &[]),
                Expr::Interpolation { segments, holes } => pieces.append(segments, holes),
                _ => pieces.append(&[Name::default(), Name::default()], &[*part]),
            }
        }
        pieces
    }

    pub(in crate::lints) fn only_hole(&self) -> Option<ExprId> {
        let [hole] = *self.holes else { return None };
        self.segments.iter().all(String::is_empty).then_some(hole)
    }

    /// As a string literal. `None` if a hole spans lines.
    pub(in crate::lints) fn source(&self, db: &dyn Db, decl: Decl<'_>) -> Option<String> {
        let mut source = format!("'{}", escape(&self.segments[0]));
        for (&hole, segment) in self.holes.iter().zip(&self.segments[1..]) {
            source += &format!("${{{}}}{}", decl.at(hole).text(db), escape(segment));
        }
        (!source.contains('\n')).then(|| source + "'")
    }

    fn append(&mut self, segments: &[Name], holes: &[ExprId]) {
        let last = self.segments.len() - 1;
        self.segments[last].push_str(&segments[0]);
        self.segments
            .extend(segments[1..].iter().map(Name::to_string));
        self.holes.extend(holes);
    }
}
