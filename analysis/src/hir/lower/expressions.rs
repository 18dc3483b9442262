//! Lowers expressions, and resolves their local variables.

use rowan::{TextRange, TextSize};
use smallvec::SmallVec;
use tricep_syntax::SyntaxKind::{self, *};
use tricep_syntax::ast::Element;
use tricep_syntax::literals;

use super::{Lowering, Parts, key_text, parts};
use crate::hir::{BinaryOp, Call, Entry, Expr, ExprId, Local, LocalId, Name, UnaryOp};

impl<'a> Lowering<'a> {
    pub(super) fn expression(&mut self, node: Element<'a>) -> ExprId {
        let parts = &mut parts(node);
        let expr = match node.kind() {
            ParenExpr => {
                let inner = self.only_operand(node);
                if self.body.grouped.last() != Some(&inner) {
                    self.body.grouped.push(inner);
                }
                return inner;
            }
            LambdaExpr => return self.lambda(node),
            ForExpr => return self.for_loop(node),
            Literal => literal(node, false),
            StringExpr => key_text(node).map_or_else(|| self.interpolation(node), Expr::Str),
            NameExpr => {
                let name = parts.next.map_or("", Element::text);
                self.local(name)
                    .map_or_else(|| Expr::Name(name.into()), Expr::Local)
            }
            ArrayExpr => Expr::Array(self.items(node)),
            Spread => Expr::Spread(self.only_operand(node)),
            ObjectExpr => Expr::Object(
                node.children()
                    .filter_map(|entry| self.entry(entry))
                    .collect(),
            ),
            MemberExpr => {
                let base = self.operand(parts);
                parts.take(Dot);
                Expr::Member {
                    base,
                    safe: parts.take(Question).is_some(),
                    name: self.ident(parts),
                }
            }
            IndexExpr => {
                let base = self.operand(parts);
                parts.take(LeftBracket);
                let (safe, from_end) =
                    (parts.take(Question).is_some(), parts.take(Caret).is_some());
                Expr::Index {
                    base,
                    safe,
                    from_end,
                    index: self.operand(parts),
                }
            }
            ChildExpr => {
                let base = self.operand(parts);
                parts.take(DoubleColon);
                Expr::Child {
                    base,
                    name: self.ident(parts),
                }
            }
            CallExpr => Expr::Call(self.call(node)),
            NonNullExpr => Expr::NonNull(self.operand(parts)),
            UnaryExpr => match (unary_operator(parts), parts.next) {
                (UnaryOp::Minus, Some(operand)) if is_integer(operand) => literal(operand, true),
                (op, _) => Expr::Unary {
                    op,
                    operand: self.operand(parts),
                },
            },
            BinaryExpr => {
                let left = self.operand(parts);
                match parts
                    .take_if(|_| true)
                    .and_then(|operator| binary_operator(operator.kind()))
                {
                    Some(op) => Expr::Binary {
                        op,
                        left,
                        right: self.operand(parts),
                    },
                    None => return left,
                }
            }
            TernaryExpr => Expr::Ternary {
                condition: self.operand(parts),
                then: self.operand_after(Question, parts),
                otherwise: self.operand_after(Colon, parts),
            },
            IfExpr => {
                parts.take(Keyword);
                let condition = match parts.take(ParenExpr) {
                    Some(condition) => self.expression(condition),
                    None => self.missing(parts.end),
                };
                Expr::If {
                    condition,
                    body: self.operand(parts),
                }
            }
            _ => Expr::Missing,
        };
        self.add(expr, node.range())
    }

    /// The next part as an expression.
    pub(super) fn operand(
        &mut self,
        parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>,
    ) -> ExprId {
        match parts.take_if(SyntaxKind::is_expression) {
            Some(node) => self.expression(node),
            None => self.missing(parts.end),
        }
    }

    /// The expression after the first token of `node`.
    pub(super) fn only_operand(&mut self, node: Element<'a>) -> ExprId {
        let mut parts = parts(node);
        parts.take_if(|_| true);
        self.operand(&mut parts)
    }

    pub(super) fn missing(&mut self, offset: TextSize) -> ExprId {
        self.add(Expr::Missing, TextRange::empty(offset))
    }

    pub(super) fn decorators(
        &mut self,
        parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>,
    ) -> Box<[ExprId]> {
        std::iter::from_fn(|| parts.take(Decorator))
            .map(|decorator| self.only_operand(decorator))
            .collect()
    }

    /// Declares the variables of a `Param` or a `ParamList`, and brings them into scope.
    pub(super) fn bind(&mut self, variables: Option<Element<'a>>) -> Box<[LocalId]> {
        let nodes = variables
            .into_iter()
            .flat_map(|node| std::iter::once(node).chain(node.children()));
        let locals: Box<[LocalId]> = nodes
            .filter(|node| node.kind() == Param)
            .map(|node| self.variable(node))
            .collect();
        self.scope.extend(&locals);
        locals
    }

    fn variable(&mut self, node: Element<'a>) -> LocalId {
        let mut parts = parts(node);
        let name = self.ident(&mut parts);
        let annotation = self.optional_type(&mut parts);
        self.body.locals.alloc(Local {
            name,
            binder: None,
            annotation,
        })
    }

    fn local(&self, name: &str) -> Option<LocalId> {
        self.scope
            .iter()
            .rev()
            .copied()
            .find(|&local| self.body[local].name.text == name)
    }

    fn lambda(&mut self, node: Element<'a>) -> ExprId {
        let (parts, outer) = (&mut parts(node), self.scope.len());
        let params = self.bind(parts.take_if(|kind| matches!(kind, Param | ParamList)));
        let body = self.operand_after(Arrow, parts);
        self.add_binder(Expr::Lambda { params, body }, node.range(), outer)
    }

    fn for_loop(&mut self, node: Element<'a>) -> ExprId {
        let (parts, outer) = (&mut parts(node), self.scope.len());
        parts.take(LeftBracket);
        parts.take(Keyword);
        let unnamed = TextRange::empty(parts.end);
        let variables = parts.take_if(|kind| matches!(kind, Param | ParamList));
        let iterable = self.operand_after(Keyword, parts);
        let locals = self.bind(variables);
        let item = locals.first().copied().unwrap_or_else(|| {
            let name = crate::hir::Ident {
                text: Name::default(),
                span: self.source.spans.alloc(unnamed),
            };
            let local = self.body.locals.alloc(Local {
                name,
                binder: None,
                annotation: None,
            });
            self.scope.push(local);
            local
        });
        let body = self.operand_after(Colon, parts);
        self.add_binder(
            Expr::For {
                item,
                index: locals.get(1).copied(),
                iterable,
                body,
            },
            node.range(),
            outer,
        )
    }

    fn call(&mut self, node: Element<'a>) -> Call {
        let mut parts = parts(node);
        let receiver = parts
            .take_if(SyntaxKind::is_expression)
            .map(|receiver| self.expression(receiver));
        parts.take(Dot);
        parts.take(Question);
        let name = self.ident(&mut parts);
        let hidden_by = if receiver.is_none() {
            self.local(&name.text)
        } else {
            None
        };
        let args = parts
            .take(ArgList)
            .map(|list| self.arguments(list))
            .unwrap_or_default();
        Call {
            receiver,
            name,
            args,
            hidden_by,
        }
    }

    /// An argument that is left out beside a comma is `Missing`, so that the others keep their positions.
    fn arguments(&mut self, list: Element<'a>) -> Box<[ExprId]> {
        let mut parts = parts(list);
        parts.take(LeftParen);
        let mut args = SmallVec::<[ExprId; 4]>::new();
        let mut is_due = false;
        while is_due
            || parts
                .next
                .is_some_and(|part| part.kind() == Comma || part.kind().is_expression())
        {
            args.push(self.operand(&mut parts));
            is_due = parts.take(Comma).is_some();
        }
        args.as_slice().into()
    }

    fn items(&mut self, array: Element<'a>) -> Box<[ExprId]> {
        let items = array
            .children()
            .filter(|item| item.kind().is_expression() || item.kind() == Spread);
        items.map(|item| self.expression(item)).collect()
    }

    fn entry(&mut self, node: Element<'a>) -> Option<Entry> {
        match node.kind() {
            Property => {
                let mut parts = parts(node);
                let word = parts.take(Ident);
                let key = match word {
                    Some(word) => self.add(Expr::Str(word.text().into()), word.range()),
                    None => self.operand(&mut parts),
                };
                Some(Entry::Property {
                    key,
                    value: self.operand_after(Colon, &mut parts),
                    quoted: word.is_none(),
                })
            }
            Spread => Some(Entry::Spread(self.only_operand(node))),
            ResourceDecl => {
                self.children.push(node);
                None
            }
            _ => None,
        }
    }

    fn interpolation(&mut self, node: Element<'a>) -> Expr {
        let mut parts = parts(node);
        let mut pieces = SmallVec::<[&str; 8]>::new();
        let mut holes = Vec::new();
        while let Some(piece) = parts.take_if(|kind| matches!(kind, StringStart | StringMiddle)) {
            pieces.push(piece.text());
            holes.push(self.operand(&mut parts));
        }
        pieces.push(parts.take(StringEnd).map_or("", Element::text));
        let segments = literals::segments(&pieces)
            .into_iter()
            .map(Name::from)
            .collect();
        Expr::Interpolation {
            segments,
            holes: holes.into(),
        }
    }

    fn operand_after(
        &mut self,
        token: SyntaxKind,
        parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>,
    ) -> ExprId {
        parts.take(token);
        self.operand(parts)
    }

    /// Adds a loop or lambda, and ends the scope of its variables, which are those from `outer` on.
    fn add_binder(&mut self, expr: Expr, range: TextRange, outer: usize) -> ExprId {
        let binder = self.add(expr, range);
        for local in self.scope.drain(outer..) {
            self.body.locals[local].binder = Some(binder);
        }
        binder
    }

    fn add(&mut self, expr: Expr, range: TextRange) -> ExprId {
        let id = self.body.exprs.alloc(expr);
        self.body.exprs[id].for_each_child(|child| _ = self.body.parents.insert(child, id));
        self.source.exprs.insert(id, range);
        id
    }
}

pub(super) fn literal(node: Element<'_>, is_negated: bool) -> Expr {
    let Some(token) = node.children().next() else {
        return Expr::Missing;
    };
    match token.kind() {
        Int => literals::integer(token.text(), is_negated).map_or(Expr::Missing, Expr::Int),
        Null => Expr::Null,
        kind => Expr::Bool(kind == True),
    }
}

pub(super) fn is_integer(node: Element<'_>) -> bool {
    node.kind() == Literal && node.child(Int).is_some()
}

pub(super) fn unary_operator<'a>(
    parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>,
) -> UnaryOp {
    match parts.take_if(|_| true).map(Element::kind) {
        Some(Minus) => UnaryOp::Minus,
        _ => UnaryOp::Not,
    }
}

fn binary_operator(kind: SyntaxKind) -> Option<BinaryOp> {
    Some(match kind {
        DoubleQuestion => BinaryOp::Coalesce,
        Or => BinaryOp::Or,
        And => BinaryOp::And,
        Equal => BinaryOp::Equal,
        NotEqual => BinaryOp::NotEqual,
        EqualIgnoringCase => BinaryOp::EqualIgnoringCase,
        NotEqualIgnoringCase => BinaryOp::NotEqualIgnoringCase,
        Less => BinaryOp::Less,
        LessOrEqual => BinaryOp::LessOrEqual,
        Greater => BinaryOp::Greater,
        GreaterOrEqual => BinaryOp::GreaterOrEqual,
        Plus => BinaryOp::Add,
        Minus => BinaryOp::Subtract,
        Star => BinaryOp::Multiply,
        Slash => BinaryOp::Divide,
        Percent => BinaryOp::Remainder,
        _ => return None,
    })
}
