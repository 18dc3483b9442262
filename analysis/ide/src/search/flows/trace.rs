//! Computes the shapes of every declaration and expression in some files, and notes how values are used.
//!
//! Whatever holds a value is a `Slot`, whose set of shapes only grows. One round visits each declaration, loads the slots
//! that it names, and stores into its own and into those of the parameters that it passes to. Values also flow against the
//! order of the visit, from a caller into its module, so rounds repeat until no slot and no shape changes. Only the uses of
//! the last round are kept, since only it saw the whole sets.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shapes::{Maker, Shape, Shapes, Value};
use super::{Depth, Use};
use crate::index::Failure;
use crate::search::Identity;
use crate::search::identity::Pin;
use crate::search::parameter_files::parameter_files;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{
    Anchor, BinaryOp, Decl, DeclKind, Entry, Expr, ExprId, LocalId, Name, TypeId, declarations,
    declarations_of,
};
use tricep_analysis::infer::infer;
use tricep_analysis::interface::{linked_interface, parameter_values};
use tricep_analysis::resolve::{
    ExprRef, bindings, dependency_order, exported_through, imported, link, symbols,
};
use tricep_analysis::types::{Kind, OUTPUTS, Ty, annotations};

/// Something that holds a value. For a function, that is its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot<'db> {
    Decl(Decl<'db>),
    /// What is passed to a parameter, before its type is added.
    Argument(Decl<'db>),
    Local(Decl<'db>, LocalId),
}

pub(super) struct Tracer<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) shapes: Shapes<'db>,
    slots: FxHashMap<Slot<'db>, Value>,
    uses: Vec<(Place<'db>, Use)>,
    /// The real paths of the files that some module, test or parameter file deploys.
    deployed: FxHashSet<&'db std::path::Path>,
}

pub(super) fn trace<'db>(
    db: &'db dyn Db,
    files: &[File],
) -> Result<(Shapes<'db>, Vec<(Place<'db>, Use)>), Failure> {
    let mut tracer = Tracer {
        db,
        shapes: Shapes::new(db),
        slots: FxHashMap::default(),
        uses: Vec::new(),
        deployed: FxHashSet::default(),
    };
    for &file in files {
        tracer.find_deployments(file);
    }
    loop {
        tracer.shapes.has_grown = false;
        tracer.uses.clear();
        for &file in files {
            for &decl in dependency_order(db, file) {
                tracer.declaration(decl);
                tracer.shapes.check_budget()?;
            }
            tracer.define_outputs(file);
        }
        if !tracer.shapes.has_grown {
            return Ok((tracer.shapes, tracer.uses));
        }
    }
}

impl<'db> Tracer<'db> {
    pub(super) fn load(&self, slot: Slot<'db>) -> Value {
        self.slots.get(&slot).cloned().unwrap_or_default()
    }

    pub(super) fn store(&mut self, slot: Slot<'db>, value: Value) {
        let held = self.slots.entry(slot).or_default();
        for id in value {
            self.shapes.has_grown |= held.insert(id);
        }
    }

    pub(super) fn escape(&mut self, place: Place<'db>, value: Value, pin: Pin, depth: Depth) {
        if !value.is_empty() {
            self.uses.push((place, Use::Escape(value, pin, depth)));
        }
    }

    pub(super) fn matching(&mut self, place: Place<'db>, left: Value, right: Value, depth: Depth) {
        if !left.is_empty() && !right.is_empty() {
            self.uses.push((place, Use::Match(left, right, depth)));
        }
    }

    /// The result of an expression that makes its value from outside the traced code.
    pub(super) fn external(&mut self, at: ExprRef<'db>) -> Value {
        let ty = infer(self.db, at.decl).ty(at.expr);
        self.shapes.external(ty, at.place())
    }

    /// Notes what `file` deploys, and takes the values of its JSON parameter files.
    fn find_deployments(&mut self, file: File) {
        let db = self.db;
        for &decl in declarations(db, file) {
            if let DeclKind::Module | DeclKind::Test | DeclKind::Using = decl.kind(db)
                && let Some(template) = link(db, decl).file()
            {
                self.deployed.insert(template.real_path(db));
            }
        }
        for source in parameter_files(db, file) {
            self.deployed.insert(file.real_path(db));
            for entry in source.entries(db) {
                let is_named =
                    |it: &Decl<'db>| it.name(db).eq_ignore_ascii_case(entry.name.as_str());
                let parameter = declarations_of(db, file, DeclKind::Param).find(is_named);
                let json = entry.value.as_object().and_then(|it| it.get("value"));
                if let Some((parameter, json)) = parameter.zip(json) {
                    let value = self.shapes.of_json(source, &json.value);
                    self.store(Slot::Argument(parameter), value);
                }
            }
        }
    }

    fn define_outputs(&mut self, file: File) {
        let mut outputs = Shape::default();
        for output in declarations_of(self.db, file, DeclKind::Output) {
            let value = self.load(Slot::Decl(output));
            outputs.add_field(output.name(self.db), Identity::Declaration(output), value);
        }
        self.shapes.define(Maker::Outputs(file), outputs);
    }

    fn declaration(&mut self, decl: Decl<'db>) {
        let (db, body) = (self.db, decl.body(self.db));
        for &param in &body.params {
            let passed = self.load(Slot::Local(decl, param));
            let value = self.annotated(decl, body[param].annotation, passed);
            self.store(Slot::Local(decl, param), value);
        }
        let mut value = match body.value {
            Some(expr) => self.value(decl.expr_ref(expr)),
            None => Value::new(),
        };
        let place = decl.at(Anchor::Name);
        match decl.kind(db) {
            DeclKind::Param => self.parameter(decl, value),
            DeclKind::Module | DeclKind::Test => self.module(decl, value),
            DeclKind::Using => self.parameter_file(decl),
            DeclKind::Resource | DeclKind::Extension | DeclKind::ExtensionConfig => {
                self.escape(place, value, Pin::ReachesAzure, Depth::NestedKeys)
            }
            DeclKind::Var | DeclKind::Func | DeclKind::Output | DeclKind::ParamValue => {
                value = self.annotated(decl, body.annotation, value);
                self.store(Slot::Decl(decl), value);
            }
            _ => {}
        }
    }

    /// Checks `value` against the annotation, whose properties it has from here on.
    fn annotated(&mut self, decl: Decl<'db>, annotation: Option<TypeId>, value: Value) -> Value {
        let Some(annotation) = annotation else {
            return value;
        };
        let ty = annotations(self.db, decl).ty(annotation);
        let declared = self.shapes.declared(ty);
        let both = &value | &declared;
        self.matching(decl.at(annotation), value, declared, Depth::NestedKeys);
        both
    }

    fn parameter(&mut self, decl: Decl<'db>, default: Value) {
        let (db, body) = (self.db, decl.body(self.db));
        let mut value = &default | &self.load(Slot::Argument(decl));
        let is_deployed = self.deployed.contains(decl.file(db).real_path(db));
        // Its values are all given on some command line, where only a type says what keys they have.
        if body.value.is_none()
            && !is_deployed
            && let Some(annotation) = body.annotation
        {
            let ty = annotations(db, decl).ty(annotation);
            value.extend(self.shapes.external(ty, decl.at(Anchor::Name)));
        }
        if let Some((_, allowed)) = body.decorator("allowed")
            && let Some(&list) = allowed.args.first()
        {
            let choices = self.value(decl.expr_ref(list));
            let choices = self.shapes.items(&choices);
            // For an array, the list is of its items.
            let checked = &value | &self.shapes.items(&value);
            value.extend(&choices);
            self.matching(decl.at(list), checked, choices, Depth::NestedKeys);
        }
        let value = self.annotated(decl, body.annotation, value);
        self.store(Slot::Decl(decl), value);
    }

    fn module(&mut self, decl: Decl<'db>, value: Value) {
        let (db, place) = (self.db, decl.at(Anchor::Name));
        let object = &value | &self.shapes.items(&value);
        for name in self.shapes.names(&object) {
            if name != "params" {
                let setting = self.shapes.field(&object, &name);
                self.escape(place, setting, Pin::ReachesAzure, Depth::NestedKeys);
            }
        }
        let params = self.shapes.field(&object, "params");
        let interface = linked_interface(db, decl);
        if let Some(interface) = interface {
            let declared = self.shapes.declared(interface.params);
            self.matching(place, params.clone(), declared, Depth::OwnKeys);
        }
        let outputs = match bicep_target(db, decl) {
            Some(template) => {
                for parameter in declarations_of(db, template, DeclKind::Param) {
                    let argument = self.shapes.field(&params, parameter.name(db));
                    self.store(Slot::Argument(parameter), argument);
                }
                self.shapes.made_by(Maker::Outputs(template))
            }
            None => {
                self.escape(place, params, Pin::ReachesTemplate, Depth::NestedKeys);
                let ty = interface.map_or(Ty::Any, |interface| interface.outputs);
                self.shapes.external(ty, place)
            }
        };
        let mut module = Shape::default();
        module.add_field(OUTPUTS, Identity::BuiltIn("property"), outputs);
        let mut value = self.shapes.define(Maker::Module(decl), module);
        if decl.header(db).is_loop {
            value = self.shapes.array(place, value);
        }
        self.store(Slot::Decl(decl), value);
    }

    fn parameter_file(&mut self, using: Decl<'db>) {
        let db = self.db;
        // With `using none`, the values count where the file is extended.
        if using.body(db).target.is_none() {
            return;
        }
        let template = bicep_target(db, using);
        for assignment in parameter_values(db, using.file(db)) {
            let value = self.load(Slot::Decl(assignment));
            let Some(template) = template else {
                let place = assignment.at(Anchor::Name);
                self.escape(place, value, Pin::ReachesTemplate, Depth::NestedKeys);
                continue;
            };
            if let Some(parameter) = symbols(db, template).global(assignment.name(db)) {
                self.store(Slot::Argument(parameter), value);
            }
        }
    }

    /// Visits each expression inside `at` once.
    pub(super) fn value(&mut self, at: ExprRef<'db>) -> Value {
        let inner = |expr: ExprId| at.with_expr(expr);
        match *at.node(self.db) {
            Expr::Missing | Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::Str(_) => {
                Value::new()
            }
            Expr::Interpolation { ref holes, .. } => {
                for &hole in holes {
                    let value = self.value(inner(hole));
                    self.escape(at.place(), value, Pin::BecomesValue, Depth::NestedKeys);
                }
                Value::new()
            }
            Expr::Array(ref items) => {
                let items = items.iter().flat_map(|&it| self.value(inner(it))).collect();
                self.shapes.array(at.place(), items)
            }
            Expr::Spread(array) => {
                let array = self.value(inner(array));
                self.shapes.items(&array)
            }
            Expr::Object(ref entries) => self.object(at, entries),
            Expr::Name(_) | Expr::Child { .. } => {
                self.symbol(at, bindings(self.db, at.decl).value(at.expr))
            }
            Expr::Local(local) => self.load(Slot::Local(at.decl, local)),
            Expr::Member { base, ref name, .. } => self.access(at, base, &name.text),
            Expr::Index { base, index, .. } => match at.decl.body(self.db).string(index) {
                Some(name) => self.access(at, base, name),
                None => {
                    let base = self.value(inner(base));
                    self.value(inner(index));
                    &self.computed_read(at, &base, index) | &self.shapes.items(&base)
                }
            },
            Expr::Call(ref call) => self.call(at, call),
            Expr::NonNull(operand) | Expr::Unary { operand, .. } => self.value(inner(operand)),
            Expr::Binary { op, left, right } => {
                let (left, right) = (self.value(inner(left)), self.value(inner(right)));
                if op == BinaryOp::Coalesce {
                    return &left | &right;
                }
                if let BinaryOp::Equal | BinaryOp::NotEqual = op {
                    self.matching(at.place(), left, right, Depth::NestedKeys);
                }
                Value::new()
            }
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => {
                self.value(inner(condition));
                &self.value(inner(then)) | &self.value(inner(otherwise))
            }
            Expr::Lambda { body, .. } => self.value(inner(body)),
            Expr::For {
                item,
                iterable,
                body,
                ..
            } => {
                let iterable = self.value(inner(iterable));
                let items = self.shapes.items(&iterable);
                self.store(Slot::Local(at.decl, item), items);
                let results = self.value(inner(body));
                self.shapes.array(at.place(), results)
            }
            Expr::If { condition, body } => {
                self.value(inner(condition));
                self.value(inner(body))
            }
        }
    }

    fn object(&mut self, at: ExprRef<'db>, entries: &'db [Entry]) -> Value {
        let body = at.decl.body(self.db);
        let is_deployed = matches!(at.decl.kind(self.db), DeclKind::Resource | DeclKind::Module);
        let mut shape = Shape::default();
        let mut parts = Vec::new();
        for entry in entries {
            match *entry {
                Entry::Spread(operand) => parts.push(self.value(at.with_expr(operand))),
                Entry::Property { key, value, .. } => {
                    let value = self.value(at.with_expr(value));
                    if let Some(name) = body.string(key) {
                        // What a resource waits for is not sent with it.
                        if name == "dependsOn" && body.object() == Some(at.expr) && is_deployed {
                            continue;
                        }
                        shape.add_field(name, Identity::Member(at.decl.at(key)), value);
                    } else {
                        self.value(at.with_expr(key));
                        shape.other_values.extend(value);
                        shape.unknown_keys = Some(at.decl.at(key));
                    }
                }
            }
        }
        parts.push(self.shapes.define(Maker::Object(at.place()), shape));
        self.merged(at, parts, Depth::OwnKeys)
    }

    /// Where two parts have the same key, one replaces the other, and must go on doing so.
    pub(super) fn merged(&mut self, at: ExprRef<'db>, parts: Vec<Value>, depth: Depth) -> Value {
        let mut merged = Value::new();
        for part in parts {
            self.matching(at.place(), merged.clone(), part.clone(), depth);
            merged.extend(part);
        }
        merged
    }

    fn symbol(&mut self, at: ExprRef<'db>, target: Option<Decl<'db>>) -> Value {
        let db = self.db;
        let target = match target {
            Some(name) if name.kind(db) == DeclKind::ImportedName => {
                imported(db, name).and_then(|export| export.decl)
            }
            _ => target,
        };
        match target {
            Some(decl) if decl.kind(db) != DeclKind::Resource => self.load(Slot::Decl(decl)),
            _ => self.external(at),
        }
    }

    fn access(&mut self, at: ExprRef<'db>, base: ExprId, name: &Name) -> Value {
        let db = self.db;
        if let Some(namespace) = bindings(db, at.decl).value(base)
            && namespace.kind(db) == DeclKind::ImportedAll
        {
            let export = exported_through(db, namespace, name);
            return self.symbol(at, export.and_then(|export| export.decl));
        }
        let base = self.value(at.with_expr(base));
        self.read(at, &base, name, true)
    }

    pub(super) fn read(
        &mut self,
        at: ExprRef<'db>,
        object: &Value,
        name: &Name,
        is_written: bool,
    ) -> Value {
        let read = Use::Read {
            value: object.clone(),
            name: name.clone(),
            is_written,
        };
        self.uses.push((at.place(), read));
        self.shapes.field(object, name)
    }

    /// Reads the property that the expression `key` names, if that can be a string.
    pub(super) fn computed_read(&mut self, at: ExprRef<'db>, object: &Value, key: ExprId) -> Value {
        let db = self.db;
        let mut found = Value::new();
        for choice in infer(db, at.decl).ty(key).members(db) {
            match choice.kind(db) {
                Kind::StringLiteral(name) => found.extend(self.read(at, object, name, false)),
                Kind::String(_) | Kind::Any | Kind::Error => {
                    self.escape(
                        at.place(),
                        object.clone(),
                        Pin::ComputedRead,
                        Depth::OwnKeys,
                    );
                    found.extend(self.shapes.all_values(object));
                }
                _ => {}
            }
        }
        found
    }
}

/// The file that a module, a test or `using` leads to, unless it is JSON or cannot be found.
fn bicep_target<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<File> {
    let file = link(db, decl).file()?;
    (file.kind(db) == FileKind::Bicep).then_some(file)
}
