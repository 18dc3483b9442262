//! How each kind of node is laid out.

use rowan::{TextRange, TextSize};

use super::comments::{Part, parts};
use super::document::{Document, Extent};
use crate::Parse;
use crate::SyntaxKind::*;
use crate::ast::Element;

pub(super) fn file<'a>(parse: &'a Parse, text: &'a str) -> Document<'a> {
    let mut layout = Layout {
        text,
        document: Document::default(),
        last_body: Extent::default(),
        suppressed_until: TextSize::default(),
    };
    let parts = parts(Element::root(parse));
    let mut is_first = true;
    for part in &parts {
        layout.lines_above(part, &mut is_first, |document| document.hard_line());
        let Some(node) = part.element else { break };
        // An unclosed comment after a declaration hides the declaration's own error.
        let end = part.trailing.last().unwrap_or(&node).range().end();
        if node.kind().is_declaration()
            && !parse.has_error_in(TextRange::new(node.range().start(), end))
        {
            layout.part(part);
        } else {
            layout.part_with(part, Layout::verbatim);
        }
    }
    layout.document
}

struct Layout<'a> {
    text: &'a str,
    document: Document<'a>,
    /// The first place to break in the object, array or lambda that ended last.
    last_body: Extent,
    /// The end of the last line below a `#disable-next-line`. A loop's head that starts there stays there.
    suppressed_until: TextSize,
}

impl<'a> Layout<'a> {
    fn node(&mut self, node: Element<'a>) {
        match node.kind() {
            _ if node.is_token() => self.document.text(node.text()),
            Literal | StringExpr | NameExpr | NameType | LiteralType | Error => self.verbatim(node),
            ObjectExpr | ObjectType | ImportList => self.collection(node, " "),
            ArrayExpr | TupleType => self.collection(node, ""),
            ArgList | TypeArgList => self.arguments(node),
            ParamList => self.parameters(node, true),
            ForExpr => self.for_loop(node),
            TernaryExpr => self.ternary(node),
            UnionType => self.union(node, None),
            ParenExpr | MemberExpr | IndexExpr | ChildExpr | CallExpr | NonNullExpr | UnaryExpr
            | MemberType | IndexType | ArrayType | GenericType | NullableType | NonNullType
            | UnaryType | ParenType | Decorator | Spread | ResourceType => self.glued(&parts(node)),
            _ => self.spaced(node, &parts(node)),
        }
    }

    fn verbatim(&mut self, node: Element<'a>) {
        self.document.text(&self.text[node.range()]);
    }

    fn glued(&mut self, parts: &[Part<'a>]) {
        for part in parts {
            self.inline_part(part);
        }
    }

    /// Parts with spaces between them, below any decorators.
    fn spaced(&mut self, node: Element<'a>, parts: &[Part<'a>]) {
        let mut previous = None;
        for part in parts {
            match (previous, part.kind()) {
                (Some(Arrow), _) => self.arrow_body(part),
                (Some(Decorator), _) => {
                    self.document.hard_line();
                    self.comments_above(part);
                    self.item(node, part);
                }
                (None, _) => self.item(node, part),
                (Some(Keyword), ParamList) if node.kind() == ForExpr => {
                    self.document.space();
                    self.part_with(part, |layout, variables| {
                        layout.parameters(variables, false)
                    });
                }
                (Some(Ident), UnionType) if node.kind() == VarDecl => {
                    self.document.space();
                    self.item(node, part);
                }
                (_, Colon) | (Some(Ident), ParamList) => self.inline_part(part),
                // The official formatter leaves a gap where the `with` clause would be.
                (Some(Ident | StringExpr), AsClause) if node.kind() == ExtensionDecl => {
                    self.document.text(" ");
                    self.document.space();
                    self.inline_part(part);
                }
                _ => {
                    self.document.space();
                    self.inline_part(part);
                }
            }
            previous = Some(part.kind());
        }
    }

    /// A line that starts with `|` would join a tuple's item to the one above, and cut a variable's type from its name.
    fn item(&mut self, parent: Element<'a>, part: &Part<'a>) {
        if matches!(parent.kind(), TupleItem | VarDecl) && part.kind() == UnionType {
            self.part_with(part, |layout, union| {
                layout.union_members(union, None, false)
            });
        } else {
            self.part(part);
        }
    }

    /// A part that goes on in the same line, unless comments stand above it.
    fn inline_part(&mut self, part: &Part<'a>) {
        if let Some(union) = part.element.filter(|node| node.kind() == UnionType) {
            self.union(union, Some(part));
            return self.trailing_comments(part);
        }
        if part.above.is_empty() {
            return self.part(part);
        }
        let group = self.document.group();
        self.document.indent();
        self.document.hard_line();
        self.comments_above(part);
        if matches!(part.kind(), RightParen | RightBracket | Greater) {
            self.document.end_indent();
            self.document.hard_line();
            self.part(part);
        } else {
            self.part(part);
            self.document.end_indent();
        }
        self.document.end_group(group);
    }

    fn arrow_body(&mut self, body: &Part<'a>) {
        if matches!(body.kind(), ObjectExpr | ArrayExpr) && body.above.is_empty() {
            self.document.space();
            return self.part(body);
        }
        let group = self.document.group();
        self.document.indent();
        self.document.line(" ");
        self.comments_above(body);
        self.part(body);
        self.document.end_indent();
        self.last_body = group.start;
        self.document.end_group(group);
    }

    /// An object, array, tuple or import list. A line break after its opening bracket keeps it broken,
    /// except for a tuple and for one that holds only spreads.
    fn collection(&mut self, node: Element<'a>, padding: &'static str) {
        let parts = parts(node);
        let [opening, items @ .., closing] = &parts[..] else {
            return self.verbatim(node);
        };
        if items.is_empty() && closing.above.is_empty() {
            self.last_body = self.document.extent();
            return self.glued(&parts);
        }
        let group = self.document.group();
        self.part(opening);
        let body = self.document.extent();
        if parts[1].starts_line
            && items
                .iter()
                .any(|item| !matches!(item.kind(), Spread | TupleItem))
        {
            self.document.force_break();
        }
        self.list(items, closing, padding, "", ", ");
        self.document.end_group(group);
        self.last_body = body;
    }

    fn arguments(&mut self, node: Element<'a>) {
        let parts = parts(node);
        let [opening, items @ .., closing] = &parts[..] else {
            return self.verbatim(node);
        };
        let has_comments = has_comment_lines(&parts);
        let stays_broken = node.kind() == TypeArgList
            && items
                .first()
                .is_some_and(|first| first.starts_line && first.kind() != UnionType);
        if items.len() <= 1 && !has_comments && !stays_broken {
            return self.glued(&parts);
        }
        let group = self.document.group();
        self.part(opening);
        if stays_broken {
            self.document.force_break();
        }
        self.list(items, closing, "", ",", " ");
        // A broken object or array at the end stays beside the other arguments, if they fit up to its bracket.
        let is_hugged = !has_comments
            && items
                .last()
                .and_then(|last| last.element)
                .is_some_and(ends_with_collection)
            && self.last_body.forced_breaks < self.document.extent().forced_breaks;
        if is_hugged {
            self.document.end_group_measured_to(group, self.last_body);
        } else {
            self.document.end_group(group);
        }
    }

    fn parameters(&mut self, node: Element<'a>, may_break: bool) {
        let parts = parts(node);
        let [opening, items @ .., closing] = &parts[..] else {
            return self.verbatim(node);
        };
        if (items.is_empty() || !may_break) && !has_comment_lines(&parts) {
            self.part(opening);
            for (index, item) in items.iter().enumerate() {
                self.document.text(if index == 0 { "" } else { ", " });
                self.part(item);
            }
            return self.part(closing);
        }
        let group = self.document.group();
        self.part(opening);
        self.list(items, closing, "", ",", " ");
        self.document.end_group(group);
    }

    /// Items up to the closing bracket. `suffix` ends each but the last, and `separator` stands for a line break.
    fn list(
        &mut self,
        items: &[Part<'a>],
        closing: &Part<'a>,
        padding: &'static str,
        suffix: &'static str,
        separator: &'static str,
    ) {
        let mut is_first = true;
        self.document.indent();
        self.document.line(padding);
        for (index, item) in items.iter().enumerate() {
            self.lines_above(item, &mut is_first, |document| document.line(separator));
            self.part(item);
            if index + 1 < items.len() {
                self.document.text(suffix);
            }
        }
        self.lines_above(closing, &mut is_first, |document| document.hard_line());
        self.document.end_indent();
        self.document.line(padding);
        self.part(closing);
    }

    fn for_loop(&mut self, node: Element<'a>) {
        let parts = parts(node);
        let [opening, inner @ .., closing] = &parts[..] else {
            return self.verbatim(node);
        };
        let head = parts[1].element.map(|it| it.range().start());
        if head.is_some_and(|it| it < self.suppressed_until) && closing.above.is_empty() {
            self.part(opening);
            self.spaced(node, inner);
            return self.part(closing);
        }
        let group = self.document.group();
        self.part(opening);
        self.document.indent();
        self.document.line("");
        self.comments_above(&parts[1]);
        self.spaced(node, inner);
        self.document.line("");
        self.comments_above(closing);
        self.document.end_indent();
        self.document.line("");
        self.part(closing);
        self.document.end_group(group);
    }

    fn ternary(&mut self, node: Element<'a>) {
        let parts = parts(node);
        let [condition, branches @ ..] = &parts[..] else {
            return;
        };
        let group = self.document.group();
        self.document.indent();
        self.part(condition);
        for [operator, value] in branches.as_chunks().0 {
            self.document.line(" ");
            self.comments_above(operator);
            self.part(operator);
            self.document.space();
            self.document.indent();
            self.part(value);
            self.document.end_indent();
        }
        self.document.end_indent();
        self.document.end_group(group);
    }

    /// `place` has the comments before the union, which go inside it, before the first `|`.
    fn union(&mut self, node: Element<'a>, place: Option<&Part<'a>>) {
        self.union_members(node, place, true);
    }

    fn union_members(
        &mut self,
        node: Element<'a>,
        place: Option<&Part<'a>>,
        breaks_before_first: bool,
    ) {
        let group = self.document.group();
        self.document.indent();
        if breaks_before_first {
            // They stay on the line of what comes before, since a line of comment would end the union.
            for line in place.iter().flat_map(|place| &place.above) {
                self.document.space();
                self.comment_line(&line.comments);
            }
            self.document.line("");
            self.document.text_if_broken("| ");
        }
        place.inspect(|place| self.leading_comments(place));
        for (index, part) in parts(node).iter().enumerate() {
            match part.kind() {
                Pipe if index == 0 => part
                    .trailing
                    .iter()
                    .for_each(|&comment| self.comment_then_space(comment)),
                Pipe => {
                    self.document.line(" ");
                    self.comments_above(part);
                    self.part(part);
                    self.document.space();
                }
                _ => self.part(part),
            }
        }
        self.document.end_indent();
        self.document.end_group(group);
    }

    fn part(&mut self, part: &Part<'a>) {
        self.part_with(part, Layout::node);
    }

    fn part_with(&mut self, part: &Part<'a>, lay_out: impl FnOnce(&mut Self, Element<'a>)) {
        self.leading_comments(part);
        if let Some(element) = part.element {
            // Broken, the line would take its value out of the directive's reach, and the file might no longer build.
            let line_length = part
                .is_suppressed()
                .then(|| self.text[element.range()].find(['\r', '\n']));
            let stays_whole = line_length == Some(None);
            if let Some(Some(length)) = line_length {
                self.suppressed_until = element.range().start() + TextSize::new(length as u32);
            }
            let outer = self.document.ignores_width;
            self.document.ignores_width |= stays_whole;
            lay_out(self, element);
            self.document.ignores_width = outer;
        }
        self.trailing_comments(part);
    }

    fn leading_comments(&mut self, part: &Part<'a>) {
        part.leading
            .iter()
            .for_each(|&comment| self.comment_then_space(comment));
    }

    fn trailing_comments(&mut self, part: &Part<'a>) {
        for &comment in &part.trailing {
            self.document.space();
            match comment.kind() {
                BlockComment => self.document.attached_text(comment.text()),
                _ => self.document.text(comment.text()),
            }
        }
        if part.ends_with_line_comment() {
            self.document.hard_line();
        }
    }

    /// The comments above `part`, without blank lines.
    fn comments_above(&mut self, part: &Part<'a>) {
        part.above
            .iter()
            .for_each(|line| self.comment_line(&line.comments));
    }

    /// What separates an item of a list from the one before: comments, and at most one blank line at a time.
    fn lines_above(
        &mut self,
        part: &Part<'a>,
        is_first: &mut bool,
        separate: impl Fn(&mut Document<'a>),
    ) {
        let mut start_line =
            |document: &mut Document<'a>, follows_blank_line| match std::mem::take(is_first) {
                true => {}
                false if follows_blank_line => document.blank_line(),
                false => separate(document),
            };
        for line in &part.above {
            start_line(&mut self.document, line.follows_blank_line);
            self.comment_line(&line.comments);
        }
        if part.element.is_some_and(|item| !item.is_token()) {
            start_line(&mut self.document, part.follows_blank_line);
        }
    }

    fn comment_line(&mut self, comments: &[Element<'a>]) {
        comments
            .iter()
            .for_each(|&comment| self.comment_then_space(comment));
        self.document.hard_line();
    }

    fn comment_then_space(&mut self, comment: Element<'a>) {
        self.comment(comment);
        self.document.space();
    }

    fn comment(&mut self, comment: Element<'a>) {
        if comment.kind() != Directive {
            return self.document.text(comment.text());
        }
        for word in comment.text().split_ascii_whitespace() {
            self.document.text(word);
            self.document.space();
        }
    }
}

fn has_comment_lines(parts: &[Part<'_>]) -> bool {
    parts
        .iter()
        .any(|part| !part.above.is_empty() || part.ends_with_line_comment())
}

fn ends_with_collection(argument: Element<'_>) -> bool {
    let last = if argument.kind() == LambdaExpr {
        argument.children().last()
    } else {
        Some(argument)
    };
    last.is_some_and(|last| matches!(last.kind(), ObjectExpr | ArrayExpr))
}
