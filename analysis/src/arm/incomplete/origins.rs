//! What a value may be, beyond where `ExprRef::sources` stops: inside functions and modules, in merged objects, and
//! through JSON text.

use indexmap::IndexSet;

use super::{completed, json};
use crate::db::Db;
use crate::deployment::{deployed_source, merged_sources, names_scope};
use crate::files::FileKind;
use crate::hir::{Decl, DeclKind, Expr, TypeExpr, declarations_of};
use crate::infer::{Callee, infer};
use crate::resolve::{ExprRef, Part, ValueSource, bindings, cycle_error, link};
use crate::types::OUTPUTS;

/// How many values one search asks for their sources.
const MAX_STEPS: usize = 256;

/// The step of a path that leads from JSON text to the value that it spells.
const PARSED: &str = "<parsed>";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// A resource or module that completing the value reaches.
    Resource,
    /// A module out of a loop that is read as a whole. Nothing in its value tells which one it is.
    ModuleLoop,
    /// A resource or module that comes out of a module's output.
    Output,
    /// A call such as `resourceGroup('shared')`.
    Scope,
    /// A part of a parameter. The path starts with its name, or in a function with its position.
    Parameter(Vec<Part>),
}

/// A call that the search has gone into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Caller<'db> {
    Function(ExprRef<'db>),
    Module(Decl<'db>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Step<'db> {
    part: ValueSource<'db>,
    /// Innermost last.
    callers: Vec<Caller<'db>>,
    /// The value comes through an output, so the expression that the search began with is not what lowers it.
    is_from_output: bool,
}

struct Search<'db> {
    db: &'db dyn Db,
    steps: IndexSet<Step<'db>>,
    found: IndexSet<Origin>,
}

pub(super) fn origins<'db>(db: &'db dyn Db, part: &ValueSource<'db>) -> IndexSet<Origin> {
    let start = Step {
        part: part.clone(),
        callers: Vec::new(),
        is_from_output: false,
    };
    let mut search = Search {
        db,
        steps: IndexSet::from([start]),
        found: IndexSet::new(),
    };
    for position in 0..MAX_STEPS {
        let Some(step) = search.steps.get_index(position).cloned() else {
            break;
        };
        for source in step.part.value.sources_of_part(db, &step.part.path) {
            search.follow(&step, source);
        }
    }
    search.found
}

impl<'db> Search<'db> {
    fn follow(&mut self, step: &Step<'db>, source: ValueSource<'db>) {
        let db = self.db;
        let ValueSource { value, path } = &source;
        if let Some(decl) = deployed_source(db, &source) {
            let is_whole_loop =
                decl.header(db).is_loop && value.decl.body(db).access_into(value.expr).is_none();
            self.found.insert(match decl.kind(db) {
                _ if step.is_from_output => Origin::Output,
                DeclKind::Module if is_whole_loop => Origin::ModuleLoop,
                _ => Origin::Resource,
            });
        } else if path.is_empty() && names_scope(db, *value) {
            self.found.insert(Origin::Scope);
        } else if let Some(parameter) = parameter(db, *value) {
            self.leave(step, [&[parameter], &path[..]].concat());
        } else {
            self.enter_function(step, &source);
            self.enter_module(step, &source);
            let operands = merged_sources(db, &source).into_iter();
            for part in operands.chain(text_operands(db, &source)) {
                self.steps.insert(Step {
                    part,
                    ..step.clone()
                });
            }
        }
    }

    /// Goes from a parameter to its argument.
    fn leave(&mut self, step: &Step<'db>, path: Vec<Part>) -> Option<()> {
        let db = self.db;
        let mut step = step.clone();
        step.part = match (step.callers.pop(), &path[..]) {
            (None, _) => {
                self.found.insert(Origin::Parameter(path));
                return None;
            }
            (Some(Caller::Function(call)), [Part::Position(position), inside @ ..]) => {
                let Expr::Call(written) = call.node(db) else {
                    return None;
                };
                let argument = *written.args.get(*position as usize)?;
                part_of(call.with_expr(argument), inside)
            }
            (Some(Caller::Module(module)), _) => {
                let argument = argument_of(db, module, &path)?;
                if is_completed(db, argument.value) {
                    return None;
                }
                argument
            }
            _ => return None,
        };
        self.steps.insert(step);
        Some(())
    }

    fn enter_function(&mut self, step: &Step<'db>, source: &ValueSource<'db>) -> Option<()> {
        let (db, call) = (self.db, source.value);
        let Callee::User(function) = infer(db, call.decl).callee(call.expr)? else {
            return None;
        };
        let function = function.decl.filter(|&it| cycle_error(db, it).is_none())?;
        let result = function.expr_ref(function.body(db).value?);
        self.steps.insert(Step {
            part: part_of(result, &source.path),
            callers: [&step.callers[..], &[Caller::Function(call)]].concat(),
            is_from_output: step.is_from_output,
        });
        Some(())
    }

    fn enter_module(&mut self, step: &Step<'db>, source: &ValueSource<'db>) -> Option<()> {
        let db = self.db;
        let module = bindings(db, source.value.decl).value(source.value.expr)?;
        if module.kind(db) != DeclKind::Module || cycle_error(db, module).is_some() {
            return None;
        }
        let path = source.path.get(usize::from(module.header(db).is_loop)..)?;
        let [member, name, inside @ ..] = path else {
            return None;
        };
        let file = link(db, module).file();
        let file = file.filter(|_| member.overlaps(&Part::Property(OUTPUTS.into())))?;
        let entered = |part: ValueSource<'db>| Step {
            part,
            callers: [&step.callers[..], &[Caller::Module(module)]].concat(),
            is_from_output: true,
        };
        if file.kind(db) == FileKind::Json {
            for origin in json::origins(db, file, name, inside) {
                match origin {
                    Origin::Parameter(path) => _ = self.leave(&entered(source.clone()), path),
                    other => _ = self.found.insert(other),
                }
            }
            return Some(());
        }
        for output in declarations_of(db, file, DeclKind::Output) {
            let body = output.body(db);
            // An output of a resource type is an id, which holds the name.
            let is_id = |ty| matches!(body[ty], TypeExpr::Resource(_));
            if name.overlaps(&Part::Property(output.name(db).clone()))
                && !body.annotation.is_some_and(is_id)
                && let Some(value) = body.value
            {
                self.steps
                    .insert(entered(part_of(output.expr_ref(value), inside)));
            }
        }
        Some(())
    }
}

fn is_completed<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> bool {
    let body = value.decl.body(db);
    let mut all = completed(db, value.decl).iter();
    all.any(|&outer| body.is_within(value.expr, outer))
}

/// The first step of a path into the parameter that `at` names.
fn parameter<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<Part> {
    if let Expr::Local(local) = at.node(db) {
        let position = at.decl.body(db).params.iter().position(|it| it == local)?;
        return Some(Part::Position(position as i64));
    }
    let symbol = bindings(db, at.decl).value(at.expr)?;
    (symbol.kind(db) == DeclKind::Param).then(|| Part::Property(symbol.name(db).clone()))
}

/// The way through `json(...)`, and from there through whatever makes or changes the text.
fn text_operands<'db>(db: &'db dyn Db, source: &ValueSource<'db>) -> Vec<ValueSource<'db>> {
    let ValueSource { value: at, path } = source;
    let parsed = Part::Property(PARSED.into());
    let function = at.builtin_call(db).map(|call| call.name.text.as_str());
    let paths: Vec<Vec<Part>> = match (path.split_first(), function, at.node(db)) {
        (Some((first, inside)), _, node) if *first == parsed => match (function, node) {
            (Some("string"), _) => vec![path.clone(), inside.to_vec()],
            // The text around a hole may put it at any depth.
            (Some("format"), _) | (_, Expr::Interpolation { .. }) => {
                let rests = (0..=inside.len()).map(|skipped| &inside[skipped..]);
                rests
                    .flat_map(|rest| [rest.to_vec(), [&path[..1], rest].concat()])
                    .collect()
            }
            (Some(_), _) => vec![path.clone()],
            (None, _) => Vec::new(),
        },
        (_, Some("json" | "base64ToJson"), _) => vec![[&[parsed], &path[..]].concat()],
        _ => Vec::new(),
    };
    let mut operands = Vec::new();
    at.node(db).for_each_child(|child| {
        operands.extend(paths.iter().map(|path| part_of(at.with_expr(child), path)));
    });
    operands
}

/// The part of the `params` of `module` at `path`, which starts with the name of a parameter.
pub(super) fn argument_of<'db>(
    db: &'db dyn Db,
    module: Decl<'db>,
    path: &[Part],
) -> Option<ValueSource<'db>> {
    let body = module.body(db);
    let params = body.field("params")?;
    if let Some((Part::Property(name), inside)) = path.split_first()
        && let Some((.., value)) = body
            .properties(params)
            .find(|(key, ..)| key.eq_ignore_ascii_case(name))
    {
        return Some(part_of(module.expr_ref(value), inside));
    }
    Some(part_of(module.expr_ref(params), path))
}

pub(super) fn part_of<'db>(value: ExprRef<'db>, path: &[Part]) -> ValueSource<'db> {
    ValueSource {
        value,
        path: path.to_vec(),
    }
}
