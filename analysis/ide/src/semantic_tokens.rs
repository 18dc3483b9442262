//! Colours by meaning. Names are resolved but nothing is inferred, so they keep up with typing.

use rowan::{TextRange, TextSize};
use tricep_syntax::SyntaxKind;
use tricep_syntax::ast::Element;

use super::symbol::{Mention, MentionSite, mentions};
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{Body, Decl, DeclKind, Expr, ExprId, LocalId, declarations, parse};
use tricep_analysis::resolve::{BUILT_IN_TYPES, Bindings, bindings, exported_through, imported};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// May span lines.
    pub range: TextRange,
    pub class: Class,
    pub is_declaration: bool,
    pub is_built_in: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Namespace,
    Type,
    Parameter,
    Variable,
    Property,
    Function,
    Decorator,
    /// Also a module.
    Resource,
    Keyword,
    Comment,
    Directive,
    String,
    Number,
}

/// The tokens that touch `within`, in order. `with_literals` adds the comments, strings and numbers that an editor
/// with a grammar colours better by itself.
pub fn semantic_tokens(
    db: &dyn Db,
    file: File,
    within: TextRange,
    with_literals: bool,
) -> Vec<Token> {
    let is_wanted = |range: TextRange| range.intersect(within).is_some();
    let (mut tokens, text) = (Vec::new(), file.text(db).as_bytes());
    for &decl in declarations(db, file)
        .iter()
        .filter(|decl| is_wanted(decl.source(db).full))
    {
        let names = Names {
            db,
            body: decl.body(db),
            bindings: bindings(db, decl),
        };
        let is_word =
            |it: &Mention<'_>| is_wanted(it.range) && text[usize::from(it.range.start())] != b'\'';
        tokens.extend(
            mentions(db, decl)
                .into_iter()
                .filter(is_word)
                .filter_map(|mention| names.token(mention)),
        );
    }
    lexical(
        Element::root(parse(db, file)),
        within,
        with_literals,
        &mut tokens,
    );
    tokens.sort_by_key(|token| token.range.start());
    tokens
}

struct Names<'db> {
    db: &'db dyn Db,
    body: &'db Body,
    bindings: &'db Bindings<'db>,
}

impl<'db> Names<'db> {
    fn token(&self, mention: Mention<'db>) -> Option<Token> {
        let db = self.db;
        let exported = || {
            Some(class_of(
                exported_through(db, mention.namespace(db)?, mention.name)?.kind,
            ))
        };
        let (class, is_built_in) = match mention.site {
            MentionSite::Name | MentionSite::ImportedName => (self.declared(mention.decl), false),
            MentionSite::Local(local) => (self.local(local), false),
            MentionSite::Key { .. } | MentionSite::TypeMember(..) => (Class::Property, false),
            MentionSite::Target => (Class::Namespace, false),
            MentionSite::Expr(expr) if let Some(target) = self.bindings.value(expr) => {
                (self.declared(target), false)
            }
            MentionSite::Expr(expr) => match &self.body[expr] {
                Expr::Local(local) => (self.local(*local), false),
                Expr::Name(name) => {
                    matches!(&**name, "sys" | "az" | "this").then_some((Class::Namespace, true))?
                }
                Expr::Call(_) if self.is_decorator(expr) => (Class::Decorator, true),
                Expr::Call(_) => (Class::Function, mention.namespace(db).is_none()),
                Expr::Child { .. } => (Class::Resource, false),
                _ => (exported().unwrap_or(Class::Property), false),
            },
            MentionSite::Type(ty) if let Some(target) = self.bindings.ty(ty) => {
                (self.declared(target), false)
            }
            MentionSite::Type(ty) if self.body[ty].accessed().is_some() => {
                (exported().unwrap_or(Class::Property), false)
            }
            MentionSite::Type(_) if mention.name == "sys" => (Class::Namespace, true),
            MentionSite::Type(_) => (Class::Type, BUILT_IN_TYPES.contains(&mention.name)),
            MentionSite::Argument(_)
            | MentionSite::SymbolicName
            | MentionSite::LoadedPath
            | MentionSite::ResourceType => {
                return None;
            }
        };
        let is_declaration = matches!(
            mention.site,
            MentionSite::Name | MentionSite::Local(_) | MentionSite::TypeMember(..)
        );
        Some(Token {
            range: mention.range,
            class,
            is_declaration,
            is_built_in,
        })
    }

    fn declared(&self, decl: Decl<'db>) -> Class {
        match decl.kind(self.db) {
            DeclKind::ImportedName => {
                imported(self.db, decl).map_or(Class::Variable, |export| class_of(export.kind))
            }
            kind => class_of(kind),
        }
    }

    fn local(&self, local: LocalId) -> Class {
        let is_loop = self.body[local]
            .binder
            .is_some_and(|binder| matches!(self.body[binder], Expr::For { .. }));
        if is_loop {
            Class::Variable
        } else {
            Class::Parameter
        }
    }

    fn is_decorator(&self, call: ExprId) -> bool {
        self.body.parent(call).is_none() && self.body.value != Some(call)
    }
}

fn class_of(kind: DeclKind) -> Class {
    match kind {
        DeclKind::Param | DeclKind::ParamValue => Class::Parameter,
        DeclKind::Type => Class::Type,
        DeclKind::Func => Class::Function,
        DeclKind::Resource | DeclKind::Module | DeclKind::Test => Class::Resource,
        DeclKind::ImportedAll | DeclKind::Extension | DeclKind::ExtensionConfig => Class::Namespace,
        _ => Class::Variable,
    }
}

fn lexical(node: Element<'_>, within: TextRange, with_literals: bool, tokens: &mut Vec<Token>) {
    for child in node
        .children_with_trivia()
        .filter(|child| child.range().intersect(within).is_some())
    {
        let mut range = child.range();
        let class = match child.kind() {
            _ if !child.is_token() => {
                lexical(child, within, with_literals, tokens);
                continue;
            }
            SyntaxKind::Keyword => Class::Keyword,
            _ if !with_literals => continue,
            SyntaxKind::True | SyntaxKind::False | SyntaxKind::Null => Class::Keyword,
            SyntaxKind::Int => Class::Number,
            SyntaxKind::Directive => Class::Directive,
            kind if kind.is_comment() => Class::Comment,
            kind if kind.is_string_piece() => {
                // The braces of a hole are not text.
                let start = u32::from(child.text().starts_with('}'));
                let end = if matches!(kind, SyntaxKind::StringStart | SyntaxKind::StringMiddle) {
                    2
                } else {
                    0
                };
                let start = range.start() + TextSize::new(start);
                range = TextRange::new(start, (range.end() - TextSize::new(end)).max(start));
                Class::String
            }
            _ => continue,
        };
        tokens.extend((!range.is_empty()).then_some(Token {
            range,
            class,
            is_declaration: false,
            is_built_in: false,
        }));
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use tricep_analysis::testing::Fixture;

    fn check(text: &str, with_literals: bool, expected: Expect) {
        let fixture = Fixture::new(text);
        let text = fixture.file.text(&fixture.db);
        let mut shown = text.to_owned();
        let all = semantic_tokens(
            &fixture.db,
            fixture.file,
            TextRange::up_to(TextSize::of(text)),
            with_literals,
        );
        for token in all.iter().rev() {
            let marks = [(token.is_declaration, "+"), (token.is_built_in, "*")]
                .map(|(is, mark)| if is { mark } else { "" });
            shown.insert_str(
                token.range.end().into(),
                &format!("<{:?}{}>", token.class, marks.concat()),
            );
        }
        expected.assert_eq(&shown);
    }

    #[test]
    fn names_take_the_class_of_their_declarations() {
        let text = "import * as lib from 'lib.bicep'
import { twice } from 'lib.bicep'
@sys.minLength(1)
param param lib.size[]
module web 'lib.bicep' = { name: string(twice(lib.one)) }
output all array = [for it in param: map([web.name], n => it)]
//- lib.bicep
@export()
type size = int
@export()
var one = 1
@export()
func twice(n int) int => 2 * n
";
        check(
            text,
            false,
            expect![[r#"
            import<Keyword> * as<Keyword> lib<Namespace+> from<Keyword> 'lib.bicep'
            import<Keyword> { twice<Function+> } from<Keyword> 'lib.bicep'
            @sys<Namespace*>.minLength<Decorator*>(1)
            param<Keyword> param<Parameter+> lib<Namespace>.size<Type>[]
            module<Keyword> web<Resource+> 'lib.bicep' = { name<Property>: string<Function*>(twice<Function>(lib<Namespace>.one<Variable>)) }
            output<Keyword> all<Variable+> array<Type*> = [for<Keyword> it<Variable+> in<Keyword> param<Parameter>: map<Function*>([web<Resource>.name<Property>], n<Parameter+> => it<Variable>)]
        "#]],
        );
    }

    #[test]
    fn literals_are_for_editors_without_a_grammar() {
        check(
            "var a = { 'b c': 'x${1}${null}y' } // note\n",
            true,
            expect![[r#"
            var<Keyword> a<Variable+> = { 'b c'<String>: 'x<String>${1<Number>}${null<Keyword>}y'<String> } // note<Comment>
        "#]],
        );
    }
}
