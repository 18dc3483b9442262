//! The start of a declaration, and the parts of `import` and `extension`.

use rustc_hash::FxHashSet;
use tricep_syntax::{SyntaxNode, is_identifier, quote};

use super::{Completer, Item, ItemKind, Rank, Snippet, Subject};
use crate::symbol::Symbol;
use tricep_analysis::config::config;
use tricep_analysis::files::FileKind;
use tricep_analysis::hir::{Name, declarations};
use tricep_analysis::resolve::{Purpose, exports, link};

/// The keyword, what it declares, and a whole declaration.
type Form = (&'static str, &'static str, &'static str);

const TEMPLATE: [Form; 9] = [
    (
        "param",
        "An input of the deployment.",
        "param «name» «string»",
    ),
    (
        "resource",
        "A resource to deploy, or an `existing` one to read.",
        "resource «name» '«»' = {\n\t«»\n}",
    ),
    (
        "module",
        "Another template to deploy.",
        "module «name» '«»' = {\n\tparams: {\n\t\t«»\n\t}\n}",
    ),
    (
        "output",
        "A result of the deployment.",
        "output «name» «string» = «''»",
    ),
    (
        "func",
        "A function of your own.",
        "func «name»(«value» «string») «string» => «=value»",
    ),
    (
        "metadata",
        "Data about this file, which Azure does not act on.",
        "metadata «description» = '«»'",
    ),
    (
        "targetScope",
        "The kind of scope that this file is deployed to.",
        "",
    ),
    ("test", "A template to check with given parameters.", ""),
    ("assert", "A condition that must hold.", ""),
];
const PARAMETERS: [Form; 4] = [
    (
        "using",
        "The template that these values are for.",
        "using '«»'",
    ),
    (
        "param",
        "The value of one of the template's parameters.",
        "",
    ),
    ("extends", "A parameter file to inherit values from.", ""),
    (
        "extensionConfig",
        "The configuration of one of the template's extensions.",
        "",
    ),
];
const SHARED: [Form; 4] = [
    ("var", "A name for a value.", "var «name» = «''»"),
    (
        "type",
        "A name for a type.",
        "type «name» = {\n\t«property»: «string»\n}",
    ),
    (
        "import",
        "Types, variables and functions that another file exports.",
        "import { «» } from '«»'",
    ),
    (
        "extension",
        "Resource types from outside Azure Resource Manager.",
        "",
    ),
];

impl<'db> Completer<'_, 'db> {
    pub(super) fn declarations(&mut self) {
        let is_parameters = self.file.kind(self.db) == FileKind::Parameters;
        let has_room = self.cursor.next().is_none();
        let own: &[Form] = if is_parameters {
            &PARAMETERS
        } else {
            &TEMPLATE
        };
        for &(keyword, note, template) in own.iter().chain(&SHARED) {
            let feature = match keyword {
                "test" => Some("testFramework"),
                "assert" => Some("assertions"),
                "extensionConfig" => Some("moduleExtensionConfigs"),
                _ => None,
            };
            if feature.is_none_or(|feature| config(self.db, self.file).feature(feature)) {
                self.add(
                    Item::new(keyword, ItemKind::Keyword)
                        .ranked(Rank::Fitting)
                        .about(Subject::Note(note)),
                );
            }
            if has_room && !template.is_empty() {
                self.add(Item::snippet(
                    format!("{keyword}-declaration"),
                    Snippet::of(template),
                ));
            }
        }
        match is_parameters {
            _ if !has_room => {}
            true => _ = self.required_parameters(),
            false => self.starting_points(),
        }
    }

    pub(super) fn import_forms(&mut self) {
        if self.cursor.next().is_none() {
            // The path comes first, so that the names can be completed from it.
            self.add(
                Item::snippet("{ } from", Snippet::around("{  } from '", "'"))
                    .detailed("chosen names"),
            );
            self.add(
                Item::snippet("* as", Snippet::of("* as «name» from '«»'"))
                    .detailed("all, in a namespace"),
            );
        }
    }

    pub(super) fn imported_names(&mut self, list: &SyntaxNode) -> Option<()> {
        let (db, statement) = (self.db, self.decl_of(list)?);
        let others = declarations(db, self.file).iter().filter(|it| {
            it.parent(db) == Some(statement)
                && it.source(db).original_name != Some(self.cursor.range)
        });
        let taken: FxHashSet<&Name> = others
            .filter_map(|it| it.header(db).target.as_ref())
            .collect();
        for export in exports(db, link(db, statement).file()?)
            .iter()
            .filter(|it| !taken.contains(&it.name))
        {
            let item = Item::new(export.name.clone(), ItemKind::of(export.kind))
                .naming(Symbol::Export(export.clone()));
            if is_identifier(&export.name) {
                self.add(item);
            } else {
                let mut snippet = Snippet::starting(&quote(&export.name));
                snippet.template(" as «name»");
                self.add_string(item.expanding(snippet), &quote(&export.name));
            }
        }
        Some(())
    }

    pub(super) fn extensions(&mut self) {
        if self.cursor.is_quoted() {
            return self.paths(Purpose::Extension);
        }
        for name in config(self.db, self.file)
            .extensions
            .keys()
            .filter(|name| is_identifier(name))
        {
            self.add(Item::new(name, ItemKind::Namespace));
        }
    }

    fn required_parameters(&mut self) -> Option<()> {
        let mut missing = self.unassigned()?;
        missing.retain(|parameter| parameter.is_required(self.db));
        let (mut snippet, mut skeleton) = (Snippet::default(), self.skeleton(None));
        for (position, parameter) in missing.iter().enumerate() {
            snippet
                .text(if position == 0 { "param " } else { "\nparam " })
                .text(&parameter.name)
                .text(" = ");
            skeleton.value(&mut snippet, parameter);
        }
        (!missing.is_empty())
            .then(|| self.add(Item::snippet("required-parameters", snippet).ranked(Rank::Asked)))
    }
}
