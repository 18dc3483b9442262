//! What kind of thing belongs at the cursor. The token before it decides, so half-typed code is no special case.

use tricep_syntax::SyntaxKind::*;
use tricep_syntax::{SyntaxNode, SyntaxToken, ast};

use super::Cursor;
use tricep_analysis::resolve::Purpose;

pub(super) enum Context {
    Declaration,
    Keywords(&'static [&'static str]),
    Directive,
    Decorator {
        node: SyntaxNode,
        is_qualified: bool,
    },
    /// With the node that the value is a part of.
    Value(SyntaxNode),
    /// The object of a resource or module.
    Body {
        declaration: SyntaxNode,
        may_loop: bool,
        may_branch: bool,
    },
    /// A property's name in this object.
    Key(SyntaxNode),
    /// After this expression and `.`.
    Member(SyntaxNode),
    /// After this expression and `::`.
    Child(SyntaxNode),
    /// With the node that the type is a part of.
    Type(SyntaxNode),
    /// After this type and `.`.
    TypeMember(SyntaxNode),
    /// With the declaration or type that it is a part of.
    ResourceType(SyntaxNode),
    Path(Purpose),
    /// After `import`.
    ImportForm,
    ImportedName(SyntaxNode),
    /// After `param` in a parameter file.
    Parameter,
    Extension,
}

impl Context {
    pub(super) fn at(cursor: &Cursor<'_>) -> Option<Context> {
        if cursor.line_before().trim_start().starts_with('#') {
            return Some(Context::Directive);
        }
        let Some(previous) = &cursor.previous else {
            return Some(Context::Declaration);
        };
        let parent = previous.parent()?;
        let is_empty_arrow =
            || previous.kind() == Arrow && cursor.line_before().starts_with([' ', '\t']);
        if cursor.starts_line
            && !is_empty_arrow()
            && !matches!(previous.kind(), StringStart | StringMiddle | Less)
        {
            return match cursor.bracket() {
                Some(bracket) => item_of(bracket, previous),
                None => Some(Context::Declaration),
            };
        }
        match (previous.kind(), parent.kind()) {
            (_, Error) => None,
            (At, _) => Some(Context::Decorator {
                node: parent,
                is_qualified: false,
            }),
            (Dot | Question, MemberExpr | CallExpr) => member(&parent),
            (Dot, MemberType | GenericType) => parent.first_child().map(Context::TypeMember),
            (DoubleColon, _) => parent.first_child().map(Context::Child),
            (Keyword, _) => after_keyword(previous, parent),
            (Ident, _) => after_name(parent),
            (Assign, TypeDecl) | (Colon, TypeProperty) | (Pipe, _) => Some(Context::Type(parent)),
            (Assign, ResourceDecl | ModuleDecl) => body(&parent, true, true),
            (Assign, TestDecl) => body(&parent, false, false),
            (Colon, ForExpr) => {
                body(&parent.parent()?, false, true).or(Some(Context::Value(parent)))
            }
            (Less, TypeArgList) => Some(Context::ResourceType(parent)),
            (LeftBracket | Question | Caret, IndexExpr)
            | (Question | Colon, TernaryExpr)
            | (Colon, Property)
            | (_, BinaryExpr | UnaryExpr | Spread)
            | (Assign | Arrow | StringStart | StringMiddle, _) => Some(Context::Value(parent)),
            (LeftBrace | LeftBracket | LeftParen | Comma, _) => item_of(parent, previous),
            (RightParen, ParamList) => match parent.parent()?.kind() {
                FuncDecl => Some(Context::Type(parent)),
                kind => (kind == ForExpr).then_some(Context::Keywords(&["in"])),
            },
            (RightParen, ParenExpr) => {
                let condition = parent.parent().filter(|it| it.kind() == IfExpr)?;
                body(
                    &condition
                        .ancestors()
                        .find(|it| it.kind().is_declaration())?,
                    false,
                    false,
                )
            }
            (RightBrace, ImportList) => Some(Context::Keywords(&["from"])),
            (Star, ImportAll) => Some(Context::Keywords(&["as"])),
            (String, _) => match parent.parent()?.kind() {
                ResourceDecl => Some(Context::Keywords(&["existing"])),
                ExtensionDecl => Some(Context::Keywords(&["with", "as"])),
                kind => (kind == ImportItem).then_some(Context::Keywords(&["as"])),
            },
            _ => None,
        }
    }

    /// Whether the list should open by itself, now that `key` was typed.
    pub(super) fn opens_on(&self, key: char, cursor: &Cursor<'_>) -> bool {
        let is_address = matches!(
            self,
            Context::ResourceType(_) | Context::Path(_) | Context::Value(_)
        );
        match key {
            '\'' => !cursor.is_after_string(),
            ' ' if cursor.is_quoted() => false,
            ' ' => match self {
                Context::Type(holder) => holder.kind() != VarDecl,
                Context::Value(_) => !cursor.starts_line,
                Context::Body { .. } => cursor.has_room(),
                Context::Directive | Context::Parameter | Context::ImportForm => true,
                _ => is_address,
            },
            _ if cursor.is_quoted() => is_address,
            _ => matches!(
                self,
                Context::Member(_)
                    | Context::TypeMember(_)
                    | Context::Child(_)
                    | Context::Decorator { .. }
                    | Context::Directive
            ),
        }
    }
}

/// At the start of an item inside `bracket`.
fn item_of(bracket: SyntaxNode, previous: &SyntaxToken) -> Option<Context> {
    let is_due = matches!(previous.kind(), LeftParen | Comma);
    match bracket.kind() {
        ObjectExpr => Some(Context::Key(bracket)),
        ArrayExpr => Some(Context::Value(bracket)),
        ArgList | ParenExpr if is_due => Some(Context::Value(bracket)),
        TupleType => Some(Context::Type(bracket)),
        ParenType if is_due => Some(Context::Type(bracket)),
        ImportList => Some(Context::ImportedName(bracket)),
        ForExpr if previous.kind() == LeftBracket => match ast::token(&bracket, Keyword) {
            Some(_) => Some(Context::Keywords(&["for"])),
            None => body(&bracket.parent()?, false, false).map(|_| Context::Keywords(&["for"])),
        },
        _ => None,
    }
}

fn member(access: &SyntaxNode) -> Option<Context> {
    let base = access.first_child()?;
    match access.parent().filter(|outer| outer.kind() == Decorator) {
        Some(node) => (base.text() == "sys").then_some(Context::Decorator {
            node,
            is_qualified: true,
        }),
        None => Some(Context::Member(base)),
    }
}

fn after_keyword(keyword: &SyntaxToken, parent: SyntaxNode) -> Option<Context> {
    match (keyword.text(), parent.kind()) {
        ("in" | "with", _) => Some(Context::Value(parent)),
        ("import", _) => Some(Context::ImportForm),
        ("from", _) => Some(Context::Path(Purpose::Import)),
        ("using", _) => Some(Context::Path(Purpose::Using)),
        ("extends", _) => Some(Context::Path(Purpose::Extends)),
        ("extension", _) => Some(Context::Extension),
        (_, ParamValueDecl) => Some(Context::Parameter),
        (_, ResourceType) => Some(Context::ResourceType(parent)),
        _ => None,
    }
}

fn after_name(parent: SyntaxNode) -> Option<Context> {
    match (
        parent.kind(),
        parent
            .ancestors()
            .skip(1)
            .find(|it| it.kind() != ParamList)?
            .kind(),
    ) {
        (ParamDecl | OutputDecl | VarDecl, _) | (Param, FuncDecl) => Some(Context::Type(parent)),
        (Param, ForExpr) if parent.parent()?.kind() == ForExpr => Some(Context::Keywords(&["in"])),
        (ResourceDecl, _) => Some(Context::ResourceType(parent)),
        (ModuleDecl, _) => Some(Context::Path(Purpose::Module)),
        (TestDecl, _) => Some(Context::Path(Purpose::Test)),
        (ExtensionDecl, _) => Some(Context::Keywords(&["with", "as"])),
        (ExtensionConfigDecl, _) => Some(Context::Keywords(&["with"])),
        (ImportItem, _) => Some(Context::Keywords(&["as"])),
        (AsClause, ImportAll) => Some(Context::Keywords(&["from"])),
        _ => None,
    }
}

fn body(declaration: &SyntaxNode, may_loop: bool, may_branch: bool) -> Option<Context> {
    matches!(declaration.kind(), ResourceDecl | ModuleDecl | TestDecl).then(|| Context::Body {
        declaration: declaration.clone(),
        may_loop,
        may_branch,
    })
}
