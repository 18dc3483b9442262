//! Builds the green tree bottom-up, in two stages: the grammar's steps are recorded, and then replayed.
//!
//! Allocating and freeing nodes is most of the cost of parsing, so a declaration with the same text and the same steps
//! as last time keeps its old node. The grammar always runs, so the tree never depends on what came before.

use rowan::{GreenNode, GreenToken, NodeOrToken};

use crate::SyntaxKind;

const CACHE_BITS: u32 = 10;

type Green = NodeOrToken<GreenNode, GreenToken>;

#[derive(Default)]
pub(crate) struct TreeBuilder {
    steps: Vec<Step>,
    /// What no node has wrapped yet.
    elements: Vec<Element>,
    /// Nested resources and imported names included.
    pub(crate) declarations: usize,
}

/// What one parse of a file leaves for the next.
#[derive(Default)]
pub struct ParseCache {
    text: String,
    builder: TreeBuilder,
    root: Option<GreenNode>,
}

/// Where a node will start. It may be used again, to wrap that node in another.
#[derive(Clone, Copy)]
pub(crate) struct Marker(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Token { kind: SyntaxKind, bytes: u32 },
    Node { kind: SyntaxKind, children: u32 },
}

#[derive(Clone, Copy, Default)]
struct Element {
    is_trivia: bool,
    /// How many expressions and types nest in it.
    height: u16,
    end_step: u32,
    end_offset: u32,
}

impl TreeBuilder {
    pub(crate) fn marker(&self) -> Marker {
        Marker(self.elements.len())
    }

    pub(crate) fn token(&mut self, kind: SyntaxKind, bytes: u32) {
        if bytes > 0 {
            self.steps.push(Step::Token { kind, bytes });
            let (end_step, end_offset) = (self.steps.len() as u32, self.last().end_offset + bytes);
            self.elements.push(Element {
                is_trivia: kind.is_trivia(),
                height: 0,
                end_step,
                end_offset,
            });
        }
    }

    /// Wraps what came after `marker`, leaving leading trivia outside. Does nothing if that is all there is.
    pub(crate) fn node(&mut self, marker: Marker, kind: SyntaxKind) {
        let Some(start) = (marker.0..self.elements.len()).find(|&it| !self.elements[it].is_trivia)
        else {
            return;
        };
        self.steps.push(Step::Node {
            kind,
            children: (self.elements.len() - start) as u32,
        });
        let (end_step, end_offset) = (self.steps.len() as u32, self.last().end_offset);
        let inner = self
            .elements
            .drain(start..)
            .map(|it| it.height)
            .max()
            .unwrap_or(0);
        let height = inner + u16::from(kind.is_expression() || kind.is_type());
        self.elements.push(Element {
            is_trivia: false,
            height,
            end_step,
            end_offset,
        });
        self.declarations += usize::from(kind.is_declaration() || kind == SyntaxKind::ImportItem);
    }

    pub(crate) fn last_height(&self) -> usize {
        self.last().height.into()
    }

    /// `text` is that of all the tokens.
    pub(crate) fn finish(self, text: &str, memory: Option<&mut ParseCache>) -> GreenNode {
        let mut replay = Replay {
            stack: Vec::new(),
            cache: vec![None; 1 << CACHE_BITS],
        };
        for index in 0..self.elements.len() {
            let piece = self.piece(index, text);
            match memory
                .as_ref()
                .and_then(|memory| memory.recall(piece, index, self.elements.len()))
            {
                Some(green) => replay.stack.push(green),
                None => replay.run(piece),
            }
        }
        let root = GreenNode::new(SyntaxKind::File.into(), replay.stack);
        if let Some(memory) = memory {
            *memory = ParseCache {
                text: text.to_owned(),
                builder: self,
                root: Some(root.clone()),
            };
        }
        root
    }

    fn last(&self) -> Element {
        self.elements.last().copied().unwrap_or_default()
    }

    /// The steps and the text of one of `elements`.
    fn piece<'a>(&'a self, index: usize, text: &'a str) -> (&'a [Step], &'a str) {
        let (before, own) = (
            index
                .checked_sub(1)
                .map_or_else(Element::default, |it| self.elements[it]),
            self.elements[index],
        );
        (
            &self.steps[before.end_step as usize..own.end_step as usize],
            &text[before.end_offset as usize..own.end_offset as usize],
        )
    }
}

impl ParseCache {
    /// An edit leaves each other child of the root at its old distance from either the start or the end.
    fn recall(&self, piece: (&[Step], &str), index: usize, count: usize) -> Option<Green> {
        let old_count = self.builder.elements.len();
        let mut places = [Some(index), (index + old_count).checked_sub(count)]
            .into_iter()
            .flatten();
        let place = places
            .find(|&place| place < old_count && self.builder.piece(place, &self.text) == piece)?;
        Some(self.root.as_ref()?.children().nth(place)?.to_owned())
    }
}

/// Rowan's own builder hashes every small node, which costs more than it saves.
struct Replay {
    stack: Vec<Green>,
    /// Recent tokens by hash, which spares most of them an allocation.
    cache: Vec<Option<GreenToken>>,
}

impl Replay {
    fn run(&mut self, (steps, mut text): (&[Step], &str)) {
        for &step in steps {
            let green = match step {
                Step::Token { kind, bytes } => {
                    let (own, rest) = text.split_at(bytes as usize);
                    text = rest;
                    NodeOrToken::Token(self.token(kind, own))
                }
                Step::Node { kind, children } => {
                    let start = self.stack.len() - children as usize;
                    NodeOrToken::Node(GreenNode::new(kind.into(), self.stack.drain(start..)))
                }
            };
            self.stack.push(green);
        }
    }

    fn token(&mut self, kind: SyntaxKind, text: &str) -> GreenToken {
        let bytes = text.as_bytes();
        let key = u32::from_le_bytes([
            bytes[0],
            bytes[bytes.len() / 2],
            bytes[bytes.len() - 1],
            bytes.len() as u8,
        ]);
        match &mut self.cache[(key.wrapping_mul(0x9E37_79B1) >> (32 - CACHE_BITS)) as usize] {
            Some(token) if token.kind() == kind.into() && token.text() == text => token.clone(),
            slot => slot.insert(GreenToken::new(kind.into(), text)).clone(),
        }
    }
}
