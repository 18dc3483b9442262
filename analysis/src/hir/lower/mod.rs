//! From a file's text to its declarations.

mod cache;
mod expressions;
#[cfg(test)]
mod tests;
mod types;

use std::sync::Arc;

use rowan::{TextRange, TextSize};
use tricep_syntax::ast::Element;
use tricep_syntax::{Directive, LineIndex, Parse, SyntaxError, SyntaxKind, literals};

pub use self::cache::BufferCaches;
use super::{Body, Decl, DeclKind, Expr, Header, Ident, LocalId, Name, SourceMap};
use crate::db::Db;
use crate::files::{File, FileKind};

#[salsa::tracked(no_eq)]
pub fn parse(db: &dyn Db, file: File) -> Parse {
    let (text, language) = (file.text(db), file.language(db));
    db.buffer_caches().lend(db, file, |cache| match cache {
        Some(cache) => cache.parser.parse(text, language),
        None => tricep_syntax::parse(text, language),
    })
}

#[salsa::tracked]
pub fn line_index(db: &dyn Db, file: File) -> LineIndex {
    LineIndex::new(file.text(db))
}

/// Every declaration in source order, so each nested resource and imported name comes after its parent.
#[salsa::tracked(returns(deref))]
pub fn declarations<'db>(db: &'db dyn Db, file: File) -> Vec<Decl<'db>> {
    lowered(db, file).declarations.clone()
}

/// Those of `declarations` that are of one kind.
pub fn declarations_of<'db>(
    db: &'db dyn Db,
    file: File,
    kind: DeclKind,
) -> impl Iterator<Item = Decl<'db>> + Clone {
    declarations(db, file)
        .iter()
        .copied()
        .filter(move |decl| decl.kind(db) == kind)
}

/// The same as those of `parse`, without keeping the tree.
pub fn syntax_errors(db: &dyn Db, file: File) -> &[SyntaxError] {
    &lowered(db, file).errors
}

/// The same as those of `parse`, without keeping the tree.
pub fn directives(db: &dyn Db, file: File) -> &[Directive] {
    &lowered(db, file).directives
}

/// The innermost declaration that holds or touches `offset`. An unfinished one reaches over the blanks after it.
pub fn decl_at(db: &dyn Db, file: File, offset: TextSize) -> Option<Decl<'_>> {
    let all = declarations(db, file);
    let started = all.partition_point(|decl| decl.source(db).full.start() <= offset);
    all[..started].last()?.outwards(db).find(|decl| {
        let end = decl.source(db).full.end();
        let gap = file.text(db).get(usize::from(end)..offset.into());
        offset <= end
            || decl.header(db).is_broken
                && gap.is_some_and(|gap| gap.trim_matches([' ', '\t']).is_empty())
    })
}

/// All that checking needs of a file's tree.
#[derive(salsa::SalsaValue)]
struct Lowered<'db> {
    declarations: Vec<Decl<'db>>,
    errors: Vec<SyntaxError>,
    directives: Vec<Directive>,
}

#[salsa::tracked(no_eq)]
fn lowered<'db>(db: &'db dyn Db, file: File) -> Lowered<'db> {
    let _span = tracing::debug_span!("parse", file = ?file.path(db)).entered();
    // Trees are a fifth of a large run's memory, and only an editor's buffer is likely to need its own again.
    let parse = match file.is_buffer(db) {
        // A template declares nothing, and can be megabytes.
        _ if file.kind(db) == FileKind::Json => &tricep_syntax::parse("", file.language(db)),
        true => parse(db, file),
        false => &tricep_syntax::parse(file.text(db), file.language(db)),
    };
    let mut declarations: Vec<Decl<'db>> = Vec::new();
    let mut declare = |statement: &mut dyn Iterator<Item = Draft>| {
        let first = declarations.len();
        for draft in statement {
            let Draft {
                kind,
                name,
                parent,
                mut header,
                body,
                source,
            } = draft;
            let parent = parent.map(|position| declarations[first + position]);
            header.is_broken = parse.has_error_in(source.full);
            declarations.push(Decl::new(
                db, file, kind, name, parent, header, body, source,
            ));
        }
    };
    let statements = Element::root(parse).children();
    db.buffer_caches().lend(db, file, |cache| match cache {
        Some(cache) => cache.lower(statements, |it| declare(&mut it.iter().cloned())),
        None => statements.for_each(|node| declare(&mut drafts(node).into_iter())),
    });
    Lowered {
        declarations,
        errors: parse.errors().to_vec(),
        directives: parse.directives().to_vec(),
    }
}

/// The fields of a [`Decl`], which depend only on its statement's node and where that starts.
#[derive(Clone)]
struct Draft {
    kind: DeclKind,
    name: Name,
    /// A position among the statement's drafts.
    parent: Option<usize>,
    /// Without `is_broken`.
    header: Header,
    body: Arc<Body>,
    source: SourceMap,
}

/// The state of one declaration.
#[derive(Default)]
struct Lowering<'a> {
    name: Name,
    header: Header,
    body: Body,
    source: SourceMap,
    /// Innermost last.
    scope: Vec<LocalId>,
    /// Nested resources and imported names, to be lowered after this.
    children: Vec<Element<'a>>,
}

/// Takes a node's children in order, and knows where one that is missing should have stood.
struct Parts<'a, I> {
    next: Option<Element<'a>>,
    rest: I,
    /// Of the last child taken.
    end: TextSize,
}

/// A statement and the declarations inside it, in source order.
fn drafts(statement: Element<'_>) -> Vec<Draft> {
    let mut drafts = Vec::with_capacity(1);
    add_drafts(statement, None, &mut drafts);
    drafts
}

fn add_drafts(node: Element<'_>, parent: Option<usize>, drafts: &mut Vec<Draft>) {
    let Some(kind) = declaration_kind(node.kind()) else {
        return;
    };
    let mut lowering = Lowering::default();
    (lowering.source.full, lowering.source.whole) = (node.range(), node.range());
    match kind {
        DeclKind::ImportedName | DeclKind::ImportedAll => lowering.import_item(node),
        _ => lowering.statement(node, kind),
    }
    let position = drafts.len();
    drafts.push(Draft {
        kind,
        name: lowering.name,
        parent,
        header: lowering.header,
        body: Arc::new(lowering.body),
        source: lowering.source,
    });
    for child in lowering.children {
        add_drafts(child, Some(position), drafts);
    }
}

impl<'a> Lowering<'a> {
    fn statement(&mut self, node: Element<'a>, kind: DeclKind) {
        use DeclKind::*;
        let mut parts = parts(node);
        self.body.decorators = self.decorators(&mut parts);
        if let Some(keyword) = parts.take(SyntaxKind::Keyword) {
            self.source.whole = TextRange::new(keyword.range().start(), node.range().end());
            self.source.name = keyword.range();
        }
        let word = parts.take(SyntaxKind::Ident);
        if kind == Extension {
            self.header.target = word.map(|word| word.text().into());
            self.source.original_name = word.map(Element::range);
            self.declare(alias(node));
        } else {
            self.declare(word);
        }
        match kind {
            Import => {
                self.children.extend(
                    parts
                        .take(SyntaxKind::ImportList)
                        .into_iter()
                        .flat_map(Element::children),
                );
                self.children.extend(parts.take(SyntaxKind::ImportAll));
                parts.take(SyntaxKind::Keyword);
                self.target(&mut parts);
            }
            Using if parts.take(SyntaxKind::Keyword).is_some() => {}
            Extension if word.is_some() => {}
            Resource | Module | Test | Extension | Using | Extends => self.target(&mut parts),
            Param | Output | Type | Func => {
                if kind == Type {
                    parts.take(SyntaxKind::Assign);
                }
                self.body.params = self.bind(parts.take(SyntaxKind::ParamList));
                self.body.annotation = Some(self.type_operand(&mut parts));
            }
            Var => self.body.annotation = self.optional_type(&mut parts),
            _ => {}
        }
        self.header.is_existing = kind == Resource && parts.take(SyntaxKind::Keyword).is_some();
        self.value(&mut parts, kind);
        self.header.is_loop = matches!(kind, Resource | Module)
            && self
                .body
                .value
                .is_some_and(|value| matches!(self.body[value], Expr::For { .. }));
        self.header.is_conditional = self.body.condition().is_some();
        self.header.is_exported = self.body.decorator("export").is_some_and(|(_, call)| {
            call.receiver.is_none_or(
                |receiver| matches!(&self.body[receiver], Expr::Name(name) if name == "sys"),
            )
        });
    }

    fn target(&mut self, parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>) {
        let target = match parts.take(SyntaxKind::StringExpr) {
            Some(string) => self.expression(string),
            None => self.missing(parts.end),
        };
        self.header.target = self.body.string(target).cloned();
        self.body.target = Some(target);
    }

    fn value(&mut self, parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>, kind: DeclKind) {
        if let Some(clause) = parts.take(SyntaxKind::WithClause) {
            self.body.value = Some(self.only_operand(clause));
            return;
        }
        let has_sign = parts
            .take_if(|kind| matches!(kind, SyntaxKind::Assign | SyntaxKind::Arrow))
            .is_some();
        let has_value = match kind {
            DeclKind::Param => has_sign,
            DeclKind::Type
            | DeclKind::Import
            | DeclKind::Extension
            | DeclKind::Using
            | DeclKind::Extends => false,
            _ => true,
        };
        self.body.value = has_value.then(|| self.operand(parts));
    }

    fn import_item(&mut self, node: Element<'a>) {
        self.source.name = node.range();
        let word = node.child(SyntaxKind::Ident);
        if let Some(original) = word.or_else(|| node.child(SyntaxKind::StringExpr)) {
            self.header.target = key_text(original);
            self.source.original_name = Some(original.range());
        }
        self.declare(alias(node).or(word));
    }

    fn declare(&mut self, name: Option<Element<'a>>) {
        if let Some(name) = name {
            self.name = name.text().into();
            self.source.name = name.range();
        }
    }

    /// The next part as a name, which is empty if it is missing.
    fn ident(&mut self, parts: &mut Parts<'a, impl Iterator<Item = Element<'a>>>) -> Ident {
        let token = parts.take(SyntaxKind::Ident);
        let range = token.map_or(TextRange::empty(parts.end), Element::range);
        Ident {
            text: token.map_or("", Element::text).into(),
            span: self.source.spans.alloc(range),
        }
    }
}

impl<'a, I: Iterator<Item = Element<'a>>> Parts<'a, I> {
    fn take(&mut self, kind: SyntaxKind) -> Option<Element<'a>> {
        self.take_if(|found| found == kind)
    }

    fn take_if(&mut self, accept: impl Fn(SyntaxKind) -> bool) -> Option<Element<'a>> {
        let part = self.next.filter(|part| accept(part.kind()))?;
        self.next = self.rest.next();
        self.end = part.range().end();
        Some(part)
    }
}

fn parts<'a>(node: Element<'a>) -> Parts<'a, impl Iterator<Item = Element<'a>>> {
    let mut rest = node
        .children_with_trivia()
        .filter(|it| !it.kind().is_trivia() && it.kind() != SyntaxKind::Error);
    Parts {
        next: rest.next(),
        rest,
        end: node.range().start(),
    }
}

fn alias(node: Element<'_>) -> Option<Element<'_>> {
    node.child(SyntaxKind::AsClause)?.child(SyntaxKind::Ident)
}

/// The text of a name or of a string without holes.
fn key_text(key: Element<'_>) -> Option<Name> {
    match key.kind() {
        SyntaxKind::Ident => Some(key.text().into()),
        _ => key
            .child(SyntaxKind::String)
            .map(|token| literals::string(token.text()).into()),
    }
}

pub fn declaration_kind(kind: SyntaxKind) -> Option<DeclKind> {
    Some(match kind {
        SyntaxKind::TargetScopeDecl => DeclKind::TargetScope,
        SyntaxKind::MetadataDecl => DeclKind::Metadata,
        SyntaxKind::ParamDecl => DeclKind::Param,
        SyntaxKind::ParamValueDecl => DeclKind::ParamValue,
        SyntaxKind::VarDecl => DeclKind::Var,
        SyntaxKind::TypeDecl => DeclKind::Type,
        SyntaxKind::FuncDecl => DeclKind::Func,
        SyntaxKind::ResourceDecl => DeclKind::Resource,
        SyntaxKind::ModuleDecl => DeclKind::Module,
        SyntaxKind::TestDecl => DeclKind::Test,
        SyntaxKind::OutputDecl => DeclKind::Output,
        SyntaxKind::AssertDecl => DeclKind::Assert,
        SyntaxKind::ImportDecl => DeclKind::Import,
        SyntaxKind::ImportItem => DeclKind::ImportedName,
        SyntaxKind::ImportAll => DeclKind::ImportedAll,
        SyntaxKind::ExtensionDecl => DeclKind::Extension,
        SyntaxKind::ExtensionConfigDecl => DeclKind::ExtensionConfig,
        SyntaxKind::UsingDecl => DeclKind::Using,
        SyntaxKind::ExtendsDecl => DeclKind::Extends,
        _ => return None,
    })
}
