//! The objects and arrays that a value may be, each described once by its keys and by what its parts may be.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use crate::index::Failure;
use crate::search::Identity;
use crate::search::parameter_files::ParameterFile;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Decl, Name};
use tricep_analysis::types::{Kind, Ty};

/// Sets of shapes can pair up in exponentially many ways, so a rename gives up after looking at this many.
const MAX_VISITS: usize = 20_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ShapeId(usize);

/// The shapes that an expression may have. Empty for strings, numbers and the like.
pub(super) type Value = BTreeSet<ShapeId>;

/// What makes a shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Maker<'db> {
    /// A literal, a loop or a call.
    Array(Place<'db>),
    Object(Place<'db>),
    Module(Decl<'db>),
    Outputs(File),
    /// The JSON that starts at this offset.
    Json(File, usize),
    /// An annotation. The values that it describes are traced too, so its untyped parts add nothing.
    Declared(Ty<'db>),
    /// A value that enters at this place, and of which only the type is known.
    External(Ty<'db>, Place<'db>),
}

#[derive(Default, PartialEq)]
pub(super) struct Shape<'db> {
    /// By name in lower case. The variants of a union can give one name several fields.
    pub(super) fields: IndexMap<String, Vec<Field<'db>>>,
    /// The values under keys that are not among `fields`.
    pub(super) other_values: Value,
    /// Where it gets keys that may have any name.
    pub(super) unknown_keys: Option<Place<'db>>,
    /// The shapes whose keys it has, but not their values, as after `mapValues`.
    pub(super) keys_of: Value,
    pub(super) items: Value,
}

#[derive(PartialEq)]
pub(super) struct Field<'db> {
    pub(super) name: Name,
    pub(super) key: Identity<'db>,
    value: Value,
}

pub(super) struct Shapes<'db> {
    db: &'db dyn Db,
    /// Types can be huge or recursive, so the shape of one is `None` until it is needed.
    table: IndexMap<Maker<'db>, Option<Rc<Shape<'db>>>>,
    visits: usize,
    /// Whether a definition was new or different since this was last cleared.
    pub(super) has_grown: bool,
}

impl<'db> Shape<'db> {
    pub(super) fn add_field(&mut self, name: &str, key: Identity<'db>, value: Value) {
        let namesakes = self.fields.entry(name.to_ascii_lowercase()).or_default();
        let name = name.into();
        namesakes.push(Field { name, key, value });
    }

    pub(super) fn fields_named(&self, name: &str) -> &[Field<'db>] {
        let found = self.fields.get(&name.to_ascii_lowercase());
        found.map_or(&[], Vec::as_slice)
    }
}

impl<'db> Shapes<'db> {
    pub(super) fn new(db: &'db dyn Db) -> Shapes<'db> {
        Shapes {
            db,
            table: IndexMap::new(),
            visits: 0,
            has_grown: false,
        }
    }

    pub(super) fn check_budget(&self) -> Result<(), Failure> {
        self.db.unwind_if_revision_cancelled();
        if self.visits <= MAX_VISITS {
            return Ok(());
        }
        let reason =
            "Values are passed around here in too many ways to follow this property safely.";
        Err(Failure::Refused(reason.into()))
    }

    pub(super) fn define(&mut self, maker: Maker<'db>, shape: Shape<'db>) -> Value {
        let entry = self.table.entry(maker);
        let id = ShapeId(entry.index());
        let slot = entry.or_default();
        if slot.as_deref() != Some(&shape) {
            *slot = Some(Rc::new(shape));
            self.has_grown = true;
        }
        Value::from([id])
    }

    pub(super) fn array(&mut self, place: Place<'db>, items: Value) -> Value {
        let shape = Shape {
            items,
            ..Shape::default()
        };
        self.define(Maker::Array(place), shape)
    }

    /// The value that `maker` makes, whether or not its shape is defined yet.
    pub(super) fn made_by(&mut self, maker: Maker<'db>) -> Value {
        let entry = self.table.entry(maker);
        let id = ShapeId(entry.index());
        entry.or_default();
        Value::from([id])
    }

    pub(super) fn declared(&mut self, ty: Ty<'db>) -> Value {
        self.of_type(ty, None)
    }

    pub(super) fn external(&mut self, ty: Ty<'db>, place: Place<'db>) -> Value {
        self.of_type(ty, Some(place))
    }

    pub(super) fn of_json(&mut self, file: ParameterFile, json: &ast::Value<'_>) -> Value {
        let mut shape = Shape::default();
        match json {
            ast::Value::Object(object) => {
                for member in &object.properties {
                    let value = self.of_json(file, &member.value);
                    shape.add_field(member.name.as_str(), file.key(member), value);
                }
            }
            ast::Value::Array(array) => {
                for item in &array.elements {
                    shape.items.extend(self.of_json(file, item));
                }
            }
            _ => return Value::new(),
        }
        self.define(Maker::Json(file.file, json.start()), shape)
    }

    pub(super) fn get(&mut self, id: ShapeId) -> Rc<Shape<'db>> {
        self.visits += 1;
        if let Some(shape) = &self.table[id.0] {
            return shape.clone();
        }
        let shape = Rc::new(match self.maker(id) {
            Maker::Declared(ty) => self.shape_of_type(ty, None),
            Maker::External(ty, place) => self.shape_of_type(ty, Some(place)),
            _ => Shape::default(),
        });
        self.table[id.0] = Some(shape.clone());
        shape
    }

    /// Whether it holds no key that a rename could change, at any depth.
    pub(super) fn is_fixed(&self, id: ShapeId) -> bool {
        let (Maker::Declared(ty) | Maker::External(ty, _)) = self.maker(id) else {
            return false;
        };
        matches!(ty, Ty::Catalog(..) | Ty::Any | Ty::Object | Ty::Array)
    }

    pub(super) fn field(&mut self, value: &Value, name: &str) -> Value {
        self.collect(value, |shape, found| match shape.fields_named(name) {
            [] => found.extend(&shape.other_values),
            fields => found.extend(fields.iter().flat_map(|field| &field.value)),
        })
    }

    pub(super) fn other_values(&mut self, value: &Value) -> Value {
        self.collect(value, |shape, found| found.extend(&shape.other_values))
    }

    pub(super) fn all_values(&mut self, value: &Value) -> Value {
        self.collect(value, |shape, found| {
            let fields = shape.fields.values().flatten();
            found.extend(fields.flat_map(|field| &field.value));
            found.extend(&shape.other_values);
        })
    }

    pub(super) fn items(&mut self, value: &Value) -> Value {
        self.collect(value, |shape, found| found.extend(&shape.items))
    }

    /// The shapes of `value`, and those that they take their keys from.
    pub(super) fn key_owners(&mut self, value: &Value) -> Value {
        value | &self.collect(value, |shape, found| found.extend(&shape.keys_of))
    }

    /// The names of the fields that hold objects or arrays.
    pub(super) fn names(&mut self, value: &Value) -> IndexSet<Name> {
        let mut names = IndexSet::new();
        for &id in value {
            let shape = self.get(id);
            let fields = shape.fields.values().flatten();
            let nested = fields.filter(|field| !field.value.is_empty());
            names.extend(nested.map(|field| field.name.clone()));
        }
        names
    }

    fn collect(&mut self, value: &Value, pick: impl Fn(&Shape<'db>, &mut Value)) -> Value {
        let mut found = Value::new();
        for &id in value {
            pick(&self.get(id), &mut found);
        }
        self.visits += found.len();
        found
    }

    fn maker(&self, id: ShapeId) -> Maker<'db> {
        *self.table.get_index(id.0).expect("an id of this table").0
    }

    /// One shape for each member of a union. `entry` is where an external value enters.
    fn of_type(&mut self, ty: Ty<'db>, entry: Option<Place<'db>>) -> Value {
        let mut value = Value::new();
        for member in ty.members(self.db) {
            let member = match member.kind(self.db) {
                Kind::Any | Kind::Error if entry.is_some() => Ty::Any,
                Kind::Array { .. } | Kind::Tuple(_) | Kind::Object(_) | Kind::Tagged(_) => member,
                Kind::Resource(_) | Kind::Module(_) => member.body(self.db),
                _ => continue,
            };
            let maker = match entry {
                Some(place) => Maker::External(member, place),
                None => Maker::Declared(member),
            };
            value.extend(self.made_by(maker));
        }
        value
    }

    fn shape_of_type(&mut self, ty: Ty<'db>, entry: Option<Place<'db>>) -> Shape<'db> {
        let mut shape = Shape::default();
        if let Some(item) = ty.item(self.db) {
            shape.items = self.of_type(item, entry);
        }
        let objects = match ty {
            Ty::Any => Ty::Object.objects(self.db),
            _ => ty.objects(self.db),
        };
        for object in objects {
            for property in object.properties() {
                let key = Identity::of_property(Some(object), property);
                shape.add_field(&property.name, key, self.of_type(property.ty, entry));
            }
            // Azure often returns more than its types list.
            let unlisted = matches!(ty, Ty::Catalog(..)).then_some(Ty::Any);
            if let Some(rest) = object.rest.ty().or(unlisted) {
                shape.other_values.extend(self.of_type(rest, entry));
                shape.unknown_keys = entry;
            }
        }
        shape
    }
}
