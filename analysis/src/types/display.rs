//! Printing types, in Bicep's own syntax where it has one.
//!
//! The text is always of bounded length, since a type may be huge or contain itself.

use std::fmt::{Display, Write};

use tricep_syntax::{property_key, quote};

use super::{Handle, Kind, Namespace, Object, Rest, Ty};
use crate::db::Db;

/// How much of a type to spell out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detail {
    /// Levels of objects and tuples.
    pub depth: usize,
    /// Members of each union, object or tuple.
    pub width: usize,
    pub hides_values: bool,
}

impl Detail {
    /// For messages and hints.
    pub(crate) const BRIEF: Detail = Detail {
        depth: 1,
        width: 6,
        hides_values: false,
    };
    /// For a message about what may be a secret.
    pub const SECRET: Detail = Detail {
        hides_values: true,
        ..Detail::BRIEF
    };
    /// For hovers.
    pub const FULL: Detail = Detail {
        depth: 2,
        width: 16,
        hides_values: false,
    };
}

impl<'db> Ty<'db> {
    pub fn display(self, db: &'db dyn Db) -> String {
        self.display_with(db, Detail::BRIEF)
    }

    pub fn display_with(self, db: &'db dyn Db, detail: Detail) -> String {
        let mut printer = Printer {
            db,
            text: String::new(),
            width: detail.width,
            hides_values: detail.hides_values,
        };
        printer.ty(self, detail.depth, 4);
        printer.text
    }
}

/// Names or values for a message: "`a`, `b` and 7 more".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items
        .by_ref()
        .take(SHOWN)
        .map(|item| format!("`{item}`"))
        .collect();
    let last = match items.count() {
        0 => shown.pop().unwrap_or_default(),
        hidden => format!("{hidden} more"),
    };
    if shown.is_empty() {
        last
    } else {
        format!("{} and {last}", shown.join(", "))
    }
}

struct Printer<'db> {
    db: &'db dyn Db,
    text: String,
    width: usize,
    hides_values: bool,
}

impl<'db> Printer<'db> {
    /// `arrays` bounds the nesting of `[]`, which `depth` does not count.
    fn ty(&mut self, ty: Ty<'db>, depth: usize, arrays: usize) {
        let db = self.db;
        match ty.kind(db) {
            Kind::Any => self.write("any"),
            Kind::Error => self.write("unknown"),
            Kind::Never => self.write("never"),
            Kind::Null => self.write("null"),
            Kind::Bool { .. } => self.write("bool"),
            Kind::Int { .. } => self.write("int"),
            Kind::String(_) => self.write("string"),
            Kind::IntLiteral(_) if self.hides_values => self.write("***"),
            Kind::StringLiteral(_) if self.hides_values => self.write("'***'"),
            Kind::BoolLiteral(value) => self.write(value),
            Kind::IntLiteral(value) => self.write(value),
            Kind::StringLiteral(text) => match text.char_indices().nth(80) {
                Some((cut, _)) => self.write(quote(&format!("{}...", &text[..cut]))),
                None => self.write(quote(text)),
            },
            Kind::Array { item, .. } if arrays == 0 || *item.kind(db) == Kind::Any => {
                self.write("array")
            }
            Kind::Array { item, .. } => {
                let is_grouped = matches!(item.kind(db), Kind::Union(_));
                self.write(if is_grouped { "(" } else { "" });
                self.ty(*item, depth, arrays - 1);
                self.write(if is_grouped { ")[]" } else { "[]" });
            }
            Kind::Tuple(items) if depth == 0 && !items.is_empty() => self.write("array"),
            Kind::Tuple(items) => {
                self.write("[");
                self.write_separated(items, ", ", |printer, &item| {
                    printer.ty(item, depth - 1, arrays)
                });
                self.write("]");
            }
            Kind::Object(object) => self.object(object, depth, arrays),
            Kind::Tagged(tagged) => match &tagged.name {
                Some(name) => self.write(name),
                None => self.write_separated(&tagged.variants, " | ", |printer, (name, _)| {
                    printer.write(format_args!("{{ {}: {}, ... }}", tagged.tag, quote(name)));
                }),
            },
            Kind::Union(members) => self.union(members, depth, arrays),
            Kind::Resource(resource) => self.write(resource),
            Kind::Module(_) => self.write("module"),
            Kind::Lambda { arity, returns } => {
                self.write(format_args!("({}) => ", vec!["_"; *arity].join(", ")));
                self.ty(*returns, depth, arrays);
            }
            Kind::Namespace(Namespace::Sys) => self.write("sys"),
            Kind::Namespace(Namespace::Az) => self.write("az"),
            Kind::Namespace(Namespace::This(_)) => self.write("this"),
            Kind::Namespace(Namespace::Imports(_) | Namespace::Extension(_)) => {
                self.write("namespace")
            }
            Kind::Handle(Handle::Scope) => self.write("scope | resource"),
            Kind::Handle(Handle::Dependency) => self.write("resource | module"),
            Kind::Handle(Handle::Parent(name)) => self.write(name),
        }
    }

    /// Prints `string`, `int` and `null` last and apart from the other members. They make an enum
    /// open or nullable, so they must not be lost when a long list is cut short.
    fn union(&mut self, members: &[Ty<'db>], depth: usize, arrays: usize) {
        let db = self.db;
        let mut listed = Vec::new();
        let mut tail = Vec::new();
        for &member in members {
            match member.kind(db) {
                Kind::String(_) | Kind::Int { .. } | Kind::Null => tail.push(member),
                _ => listed.push(member),
            }
        }
        // In the order `string | int | null`, each once: their constraints are not printed.
        tail.sort_by_key(|ty| (*ty == Ty::Null, ty.base(db) == Some(Ty::Int)));
        tail.dedup_by_key(|ty| ty.base(db));

        let print = |printer: &mut Self, member: &Ty<'db>| printer.ty(*member, depth, arrays);
        self.write_separated(&listed, " | ", print);
        if !listed.is_empty() && !tail.is_empty() {
            self.write(" | ");
        }
        self.write_separated(&tail, " | ", print);
    }

    fn object(&mut self, object: &Object<'db>, depth: usize, arrays: usize) {
        let rest = object.rest.ty().filter(|rest| *rest != Ty::Any);
        match (&object.name, object.properties()) {
            (Some(name), _) => return self.write(name),
            (None, []) if object.rest == Rest::Closed => return self.write("{}"),
            (None, properties) if depth == 0 || (properties.is_empty() && rest.is_none()) => {
                return self.write("object");
            }
            _ => {}
        }
        let named = object
            .properties()
            .iter()
            .map(|property| (property_key(&property.name), property.ty));
        let members: Vec<(String, Ty<'db>)> = named
            .chain(rest.map(|rest| ("*".to_owned(), rest)))
            .take(self.width + 1)
            .collect();
        self.write("{ ");
        self.write_separated(&members, ", ", |printer, (key, ty)| {
            printer.write(format_args!("{key}: "));
            printer.ty(*ty, depth - 1, arrays);
        });
        self.write(" }");
    }

    fn write_separated<T>(
        &mut self,
        items: &[T],
        separator: &str,
        mut print: impl FnMut(&mut Self, &T),
    ) {
        for (position, item) in items.iter().enumerate() {
            self.write(if position == 0 { "" } else { separator });
            if position == self.width || self.text.len() > 100 * self.width {
                return self.write("...");
            }
            print(self, item);
        }
    }

    fn write(&mut self, part: impl Display) {
        _ = write!(self.text, "{part}");
    }
}
