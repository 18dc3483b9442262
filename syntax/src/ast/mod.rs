//! Typed views of the few nodes that editor features take apart. `SyntaxKind` documents the shape of all nodes.

mod element;

pub use self::element::Element;
use crate::SyntaxKind::{self, *};
use crate::{SyntaxNode, SyntaxToken, literals};

macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident: $accepts:expr,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name(SyntaxNode);

        impl $name {
            pub fn cast(node: SyntaxNode) -> Option<Self> {
                let accepts: fn(SyntaxKind) -> bool = $accepts;
                accepts(node.kind()).then_some(Self(node))
            }

            pub fn syntax(&self) -> &SyntaxNode {
                &self.0
            }
        }
    )*};
}

nodes! {
    /// A declaration of any kind, nested or not.
    Declaration: SyntaxKind::is_declaration,
    Decorator: |kind| kind == SyntaxKind::Decorator,
    Call: |kind| kind == CallExpr,
    /// Of an object or of an object type.
    Property: |kind| matches!(kind, SyntaxKind::Property | TypeProperty),
    StringLiteral: |kind| kind == StringExpr,
}

/// The first token of `kind` directly in `node`.
pub fn token(node: &SyntaxNode, kind: SyntaxKind) -> Option<SyntaxToken> {
    tokens(node).find(|token| token.kind() == kind)
}

/// The first node of `kind` directly in `node`.
pub fn child(node: &SyntaxNode, kind: SyntaxKind) -> Option<SyntaxNode> {
    node.children().find(|child| child.kind() == kind)
}

/// The first expression or type directly in `node` that follows a token of `kind`.
pub fn operand_after(node: &SyntaxNode, kind: SyntaxKind) -> Option<SyntaxNode> {
    let rest = node
        .children_with_tokens()
        .skip_while(|element| element.kind() != kind);
    rest.filter_map(|element| element.into_node())
        .find(|node| node.kind().is_expression() || node.kind().is_type())
}

fn tokens(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    node.children_with_tokens()
        .filter_map(|element| element.into_token())
}

impl Declaration {
    pub fn decorators(&self) -> impl Iterator<Item = Decorator> + use<> {
        self.0.children().filter_map(Decorator::cast)
    }

    pub fn keyword(&self) -> Option<SyntaxToken> {
        token(&self.0, Keyword)
    }

    pub fn name(&self) -> Option<SyntaxToken> {
        token(&self.0, Ident)
    }

    /// What follows `=` or `=>`.
    pub fn value(&self) -> Option<SyntaxNode> {
        operand_after(
            &self.0,
            if self.0.kind() == FuncDecl {
                Arrow
            } else {
                Assign
            },
        )
    }
}

impl Decorator {
    pub fn call(&self) -> Option<Call> {
        self.0.children().find_map(Call::cast)
    }
}

impl Call {
    pub fn name(&self) -> Option<SyntaxToken> {
        token(&self.0, Ident)
    }

    pub fn arguments(&self) -> impl Iterator<Item = SyntaxNode> + use<> {
        let children = child(&self.0, ArgList)
            .into_iter()
            .flat_map(|list| list.children());
        children.filter(|child| child.kind().is_expression())
    }
}

impl Property {
    /// `None` if the key has holes, or is `*`.
    pub fn name(&self) -> Option<std::string::String> {
        let mut key = self
            .0
            .children_with_tokens()
            .take_while(|element| element.kind() != Colon);
        key.find_map(|element| match element {
            rowan::NodeOrToken::Token(token) => {
                (token.kind() == Ident).then(|| token.text().to_owned())
            }
            rowan::NodeOrToken::Node(node) => StringLiteral::cast(node)?.value(),
        })
    }

    pub fn value(&self) -> Option<SyntaxNode> {
        operand_after(&self.0, Colon)
    }
}

impl StringLiteral {
    /// `None` if the string has holes.
    pub fn value(&self) -> Option<std::string::String> {
        Some(literals::string(token(&self.0, String)?.text()).into_owned())
    }
}
