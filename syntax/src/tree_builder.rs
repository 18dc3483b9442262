//! Builds the green tree bottom-up. Rowan's own builder hashes every small node, which costs more than it saves.

use rowan::{GreenNode, GreenToken, NodeOrToken};

use crate::SyntaxKind;

const CACHE_BITS: u32 = 9;

pub(crate) type Green = NodeOrToken<GreenNode, GreenToken>;

pub(crate) struct TreeBuilder {
    /// What no node has wrapped yet.
    elements: Vec<Element>,
    /// Recent tokens by hash, which spares most of them an allocation.
    tokens: Vec<Option<GreenToken>>,
    /// Nested resources and imported names included.
    pub(crate) declarations: usize,
}

/// Where a node will start. It may be used again, to wrap that node in another.
#[derive(Clone, Copy)]
pub(crate) struct Marker(usize);

struct Element {
    green: Green,
    is_trivia: bool,
    /// How many expressions and types nest in it.
    height: u16,
}

impl TreeBuilder {
    pub(crate) fn new() -> TreeBuilder {
        TreeBuilder {
            elements: Vec::new(),
            tokens: vec![None; 1 << CACHE_BITS],
            declarations: 0,
        }
    }

    pub(crate) fn marker(&self) -> Marker {
        Marker(self.elements.len())
    }

    pub(crate) fn token(&mut self, kind: SyntaxKind, text: &str) {
        let bytes = text.as_bytes();
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else {
            return;
        };
        let key = u32::from_le_bytes([first, bytes[bytes.len() / 2], last, bytes.len() as u8]);
        let slot = (key.wrapping_mul(0x9E37_79B1) >> (32 - CACHE_BITS)) as usize;
        let token = match &mut self.tokens[slot] {
            Some(token) if token.kind() == kind.into() && token.text() == text => token.clone(),
            slot => slot.insert(GreenToken::new(kind.into(), text)).clone(),
        };
        self.elements.push(Element {
            green: token.into(),
            is_trivia: kind.is_trivia(),
            height: 0,
        });
    }

    /// Wraps what came after `marker`, leaving leading trivia outside. Does nothing if that is all there is.
    pub(crate) fn node(&mut self, marker: Marker, kind: SyntaxKind) {
        let Some(start) = (marker.0..self.elements.len()).find(|&it| !self.elements[it].is_trivia)
        else {
            return;
        };
        let inner = self.elements[start..].iter().map(|it| it.height).max();
        let node = self.wrap(start, kind);
        self.elements.push(Element {
            green: node.into(),
            is_trivia: false,
            height: inner.unwrap_or(0) + u16::from(kind.is_expression() || kind.is_type()),
        });
        self.declarations += usize::from(kind.is_declaration() || kind == SyntaxKind::ImportItem);
    }

    pub(crate) fn last_height(&self) -> usize {
        self.elements.last().map_or(0, |it| it.height.into())
    }

    pub(crate) fn finish(mut self) -> GreenNode {
        self.wrap(0, SyntaxKind::File)
    }

    fn wrap(&mut self, start: usize, kind: SyntaxKind) -> GreenNode {
        GreenNode::new(kind.into(), self.elements.drain(start..).map(|it| it.green))
    }
}
