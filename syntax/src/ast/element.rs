//! A cursor over the green tree, for passes over a whole file. Unlike `SyntaxNode`, it allocates nothing.

use rowan::{GreenNodeData, GreenTokenData, NodeOrToken, TextRange, TextSize};

use crate::{Parse, SyntaxKind};

/// A node or a token, with its place in the file.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    green: NodeOrToken<&'a GreenNodeData, &'a GreenTokenData>,
    kind: SyntaxKind,
    range: TextRange,
}

impl<'a> Element<'a> {
    pub fn root(parse: &'a Parse) -> Element<'a> {
        Element::new(NodeOrToken::Node(parse.green()), 0.into())
    }

    #[inline]
    pub fn kind(self) -> SyntaxKind {
        self.kind
    }

    #[inline]
    pub fn range(self) -> TextRange {
        self.range
    }

    /// A token's text; empty for a node.
    #[inline]
    pub fn text(self) -> &'a str {
        self.green.into_token().map_or("", GreenTokenData::text)
    }

    /// `None` for a token.
    pub fn green(self) -> Option<&'a GreenNodeData> {
        self.green.into_node()
    }

    pub fn is_token(self) -> bool {
        self.green.as_token().is_some()
    }

    #[inline]
    pub fn children_with_trivia(self) -> impl Iterator<Item = Element<'a>> + Clone + use<'a> {
        let mut children = self.green.into_node().map(GreenNodeData::children);
        let mut start = self.range.start();
        std::iter::from_fn(move || {
            let child = Element::new(children.as_mut()?.next()?, start);
            start = child.range.end();
            Some(child)
        })
    }

    #[inline]
    pub fn children(self) -> impl Iterator<Item = Element<'a>> + Clone + use<'a> {
        self.children_with_trivia()
            .filter(|child| !child.kind.is_trivia())
    }

    /// The first child of `kind`.
    pub fn child(self, kind: SyntaxKind) -> Option<Element<'a>> {
        self.children_with_trivia().find(|child| child.kind == kind)
    }

    #[inline]
    fn new(
        green: NodeOrToken<&'a GreenNodeData, &'a GreenTokenData>,
        start: TextSize,
    ) -> Element<'a> {
        let (kind, length) = match green {
            NodeOrToken::Node(node) => (node.kind(), node.text_len()),
            NodeOrToken::Token(token) => (token.kind(), token.text_len()),
        };
        Element {
            green,
            kind: kind.into(),
            range: TextRange::at(start, length),
        }
    }
}
