//! Finding one's way around a `Body`: parents, descendants, properties and decorators.

use super::{Body, Call, Entry, Expr, ExprId, Name, TypeExpr, TypeMember};

impl Body {
    pub fn parent(&self, expr: ExprId) -> Option<ExprId> {
        self.parents.get(expr).copied()
    }

    /// `expr`, then each expression around it.
    pub fn ancestors(&self, expr: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(Some(expr), |&inner| self.parent(inner))
    }

    /// Whether `expr` is `outer` or lies inside it.
    pub fn is_within(&self, expr: ExprId, outer: impl Into<Option<ExprId>>) -> bool {
        outer
            .into()
            .is_some_and(|outer| self.ancestors(expr).any(|it| it == outer))
    }

    /// Everything inside `expr`, innermost first, ending with `expr` itself.
    pub fn descendants(&self, expr: ExprId) -> impl DoubleEndedIterator<Item = ExprId> + use<> {
        let mut first = expr;
        loop {
            let outer = first;
            self[outer].for_each_child(|child| first = first.min(child));
            if first == outer {
                break;
            }
        }
        (first.into_raw().into_u32()..=expr.into_raw().into_u32())
            .map(|raw| ExprId::from_raw(raw.into()))
    }

    pub fn string(&self, expr: ExprId) -> Option<&Name> {
        match &self[expr] {
            Expr::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The name, key and value of each property of `object` whose name is a plain string.
    pub fn properties(&self, object: ExprId) -> impl Iterator<Item = (&Name, ExprId, ExprId)> {
        self.entries(object)
            .iter()
            .filter_map(|entry| match *entry {
                Entry::Property { key, value, .. } => Some((self.string(key)?, key, value)),
                Entry::Spread(_) => None,
            })
    }

    /// The value that the literal `object` gives to `name`.
    pub fn property(&self, object: ExprId, name: &str) -> Option<ExprId> {
        self.properties(object)
            .find(|(key, ..)| *key == name)
            .map(|(_, _, value)| value)
    }

    /// The key of the property that has this value.
    pub fn key_of(&self, value: ExprId) -> Option<ExprId> {
        self.entries(self.parent(value)?)
            .iter()
            .find_map(|entry| match *entry {
                Entry::Property {
                    key, value: found, ..
                } if found == value => Some(key),
                _ => None,
            })
    }

    /// Whether this is the key of a property.
    pub fn is_key(&self, expr: ExprId) -> bool {
        let entries = self.parent(expr).map_or(&[][..], |it| self.entries(it));
        entries
            .iter()
            .any(|entry| matches!(*entry, Entry::Property { key, .. } if key == expr))
    }

    /// The name of the property that has this value, if it is a plain string.
    pub fn name_of(&self, value: ExprId) -> Option<&Name> {
        self.string(self.key_of(value)?)
    }

    /// Empty unless `object` is an object literal.
    pub fn entries(&self, object: ExprId) -> &[Entry] {
        match &self[object] {
            Expr::Object(entries) => entries,
            _ => &[],
        }
    }

    /// The object of a resource or module, inside its loop and condition.
    pub fn object(&self) -> Option<ExprId> {
        self.layers()
            .find(|&expr| matches!(self[expr], Expr::Object(_)))
    }

    /// The value of a top-level property of a resource or module.
    pub fn field(&self, name: &str) -> Option<ExprId> {
        self.property(self.object()?, name)
    }

    /// The condition of a resource or module.
    pub fn condition(&self) -> Option<ExprId> {
        self.layers().find_map(|expr| match self[expr] {
            Expr::If { condition, .. } => Some(condition),
            _ => None,
        })
    }

    /// The last of `decorators` that is called `name`, with or without a namespace.
    pub fn find_decorator(&self, decorators: &[ExprId], name: &str) -> Option<(ExprId, &Call)> {
        decorators.iter().rev().find_map(|&expr| match &self[expr] {
            Expr::Call(call) if call.name.text == name => Some((expr, call)),
            _ => None,
        })
    }

    /// The declaration's own decorator called `name`.
    pub fn decorator(&self, name: &str) -> Option<(ExprId, &Call)> {
        self.find_decorator(&self.decorators, name)
    }

    /// `expr` without any `!` after it.
    pub fn unasserted(&self, mut expr: ExprId) -> ExprId {
        while let Expr::NonNull(operand) = self[expr] {
            expr = operand;
        }
        expr
    }

    /// The base of a `Member` or an `Index`, and whether the access is safe.
    pub fn access(&self, expr: ExprId) -> Option<(ExprId, bool)> {
        match self[expr] {
            Expr::Member { base, safe, .. } | Expr::Index { base, safe, .. } => Some((base, safe)),
            _ => None,
        }
    }

    /// The `Member` or `Index` that picks from `expr`, past any `!`.
    pub fn access_into(&self, expr: ExprId) -> Option<ExprId> {
        let outer = self
            .ancestors(expr)
            .skip(1)
            .find(|&outer| !matches!(self[outer], Expr::NonNull(_)))?;
        (self.unasserted(self.access(outer)?.0) == self.unasserted(expr)).then_some(outer)
    }

    pub fn is_grouped(&self, expr: ExprId) -> bool {
        self.grouped.binary_search(&expr).is_ok()
    }

    /// The members of all object and tuple types.
    pub fn type_members(&self) -> impl Iterator<Item = &TypeMember> {
        self.types.values().flat_map(|ty| match ty {
            TypeExpr::Object(members) | TypeExpr::Tuple(members) => &**members,
            _ => &[],
        })
    }

    /// The base and the name of `base.name` or `base['name']`, safe or not.
    pub fn named_access(&self, expr: ExprId) -> Option<(ExprId, &Name)> {
        match &self[expr] {
            Expr::Member { base, name, .. } => Some((*base, &name.text)),
            Expr::Index { base, index, .. } => Some((*base, self.string(*index)?)),
            _ => None,
        }
    }

    fn layers(&self) -> impl Iterator<Item = ExprId> {
        std::iter::successors(self.value, |&expr| match self[expr] {
            Expr::For { body, .. } | Expr::If { body, .. } => Some(body),
            _ => None,
        })
    }
}
