//! Lowers type expressions.

use rowan::TextRange;
use tricep_syntax::SyntaxKind::{self, *};
use tricep_syntax::ast::Element;

use super::expressions::{is_integer, literal, unary_operator};
use super::{Lowering, Parts, key_text, parts};
use crate::hir::{self, Expr, TypeExpr, TypeId, TypeMember, UnaryOp};

impl<'a> Lowering<'a> {
    pub(super) fn type_expression(&mut self, node: Element<'a>) -> TypeId {
        let parts = &mut parts(node);
        let ty = match node.kind() {
            ParenType => {
                parts.take(LeftParen);
                return self.type_operand(parts);
            }
            LiteralType => parts
                .next
                .map_or(TypeExpr::Missing, |value| literal_type(value, false)),
            NameType => TypeExpr::Name(parts.next.map_or("", Element::text).into()),
            MemberType => {
                let base = self.type_operand(parts);
                parts.take(Dot);
                match parts.take(Star) {
                    Some(_) => TypeExpr::Rest(base),
                    None => TypeExpr::Member {
                        base,
                        name: self.ident(parts),
                    },
                }
            }
            IndexType => {
                let base = self.type_operand(parts);
                parts.take(LeftBracket);
                match parts.take(Star) {
                    Some(_) => TypeExpr::Items(base),
                    None => TypeExpr::Index {
                        base,
                        index: self.type_operand(parts),
                    },
                }
            }
            GenericType => {
                let receiver = self.optional_type(parts);
                parts.take(Dot);
                let name = self.ident(parts);
                let list = parts
                    .take(TypeArgList)
                    .into_iter()
                    .flat_map(Element::children);
                let args = list
                    .filter(|arg| arg.kind().is_type())
                    .map(|arg| self.type_expression(arg))
                    .collect();
                TypeExpr::Generic {
                    receiver,
                    name,
                    args,
                }
            }
            ResourceType => {
                parts.take(Keyword);
                TypeExpr::Resource(self.optional_type(parts))
            }
            ObjectType => TypeExpr::Object(self.members(node)),
            TupleType => TypeExpr::Tuple(self.members(node)),
            ArrayType => TypeExpr::Array(self.type_operand(parts)),
            NullableType => TypeExpr::Nullable(self.type_operand(parts)),
            NonNullType => TypeExpr::NonNull(self.type_operand(parts)),
            UnaryType => match (
                unary_operator(parts),
                parts.next.and_then(|operand| operand.child(Literal)),
            ) {
                (UnaryOp::Minus, Some(value)) if is_integer(value) => literal_type(value, true),
                (op, _) => TypeExpr::Unary {
                    op,
                    operand: self.type_operand(parts),
                },
            },
            UnionType => {
                let mut members = Vec::from_iter(self.optional_type(parts));
                while parts.take(Pipe).is_some() {
                    members.push(self.type_operand(parts));
                }
                TypeExpr::Union(members.into())
            }
            _ => TypeExpr::Missing,
        };
        self.add_type(ty, node.range())
    }

    /// The next part as a type.
    pub(super) fn type_operand(
        &mut self,
        parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>,
    ) -> TypeId {
        self.optional_type(parts)
            .unwrap_or_else(|| self.add_type(TypeExpr::Missing, TextRange::empty(parts.end)))
    }

    pub(super) fn optional_type(
        &mut self,
        parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>,
    ) -> Option<TypeId> {
        parts
            .take_if(SyntaxKind::is_type)
            .map(|ty| self.type_expression(ty))
    }

    fn members(&mut self, node: Element<'a>) -> Box<[TypeMember]> {
        let members = node
            .children()
            .filter(|member| matches!(member.kind(), TypeProperty | TupleItem));
        members.map(|member| self.member(member)).collect()
    }

    fn member(&mut self, node: Element<'a>) -> TypeMember {
        let parts = &mut parts(node);
        let decorators = self.decorators(parts);
        let quoted = parts.take(StringExpr);
        let has_computed_name = quoted.is_some_and(|key| key_text(key).is_none());
        let name = match quoted {
            Some(key) => Some(hir::Ident {
                text: key_text(key).unwrap_or_default(),
                span: self.source.spans.alloc(key.range()),
            }),
            None if node.kind() == TupleItem || parts.take(Star).is_some() => None,
            None => Some(self.ident(parts)),
        };
        parts.take(Colon);
        TypeMember {
            decorators,
            name,
            has_computed_name,
            ty: self.type_operand(parts),
        }
    }

    fn add_type(&mut self, ty: TypeExpr, range: TextRange) -> TypeId {
        let id = self.body.types.alloc(ty);
        self.source.types.insert(id, range);
        id
    }
}

fn literal_type(value: Element<'_>, is_negated: bool) -> TypeExpr {
    if value.kind() == StringExpr {
        return key_text(value).map_or(TypeExpr::Interpolation, TypeExpr::Str);
    }
    match literal(value, is_negated) {
        Expr::Null => TypeExpr::Null,
        Expr::Bool(value) => TypeExpr::Bool(value),
        Expr::Int(value) => TypeExpr::Int(value),
        _ => TypeExpr::Missing,
    }
}
