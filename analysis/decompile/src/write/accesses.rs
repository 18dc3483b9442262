//! Chains of accesses, and the reads of resources and modules that they start from.

use tricep_analysis::arm::Expression;
use tricep_analysis::builtins::is_list_function;
use tricep_analysis::catalog::CatalogType;
use tricep_analysis::template::LIST_OUTPUTS;
use tricep_syntax::is_identifier;

use super::expressions::{Code, Precedence};
use super::{Form, Writer};
use crate::identity::Target;
use crate::read::values::{arguments_of, name_in};

#[derive(Clone)]
struct Step {
    key: Expression,
    is_safe: bool,
    is_from_end: bool,
    /// It is skipped if the safe step before it gives null, as the later arguments of `tryGet` are.
    is_short_circuited: bool,
}

impl Step {
    fn plain(key: Expression) -> Step {
        Step {
            key,
            is_safe: false,
            is_from_end: false,
            is_short_circuited: false,
        }
    }

    fn is(&self, name: &str) -> bool {
        self.key
            .as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case(name))
    }
}

impl Writer<'_> {
    pub(super) fn chain(&mut self, value: &Expression) -> Code {
        let mut steps = Vec::new();
        let mut text = self.chain_start(value, &mut steps);
        let mut may_be_null = false;
        for step in steps {
            if may_be_null && !step.is_safe && !step.is_short_circuited {
                (text, may_be_null) = (format!("({text})"), false);
            }
            may_be_null |= step.is_safe;
            let guard = if step.is_safe { "?" } else { "" };
            match step.key.as_str().filter(|it| is_identifier(it)) {
                Some(name) => text += &format!(".{guard}{name}"),
                None => {
                    let end = if step.is_from_end { "^" } else { "" };
                    text += &format!("[{guard}{end}{}]", self.text(&step.key));
                }
            }
        }
        Code::primary(text)
    }

    /// Writes what the chain starts from, and leaves the rest of it in `steps`.
    fn chain_start(&mut self, mut value: &Expression, steps: &mut Vec<Step>) -> String {
        let mut item = None;
        while item.is_none() {
            match value {
                Expression::Access(parts) => {
                    item = self.loop_item(&parts.0, &parts.1);
                    steps.extend(item.is_none().then(|| Step::plain(parts.1.clone())));
                    value = &parts.0;
                }
                Expression::Call(name, args)
                    if args.len() > 1
                        && matches!(
                            name.as_str(),
                            "tryGet" | "indexFromEnd" | "tryIndexFromEnd"
                        ) =>
                {
                    steps.extend(args[2..].iter().rev().map(|key| Step {
                        is_short_circuited: true,
                        ..Step::plain(key.clone())
                    }));
                    steps.push(Step {
                        is_safe: name.starts_with("try"),
                        is_from_end: name.ends_with("End"),
                        ..Step::plain(args[1].clone())
                    });
                    value = &args[0];
                }
                _ => break,
            }
        }
        steps.reverse();
        if let Some(start) = item.or_else(|| self.symbolic_read(value, steps)) {
            return start;
        }
        match value {
            Expression::Call(name, args) if value.is_read() => self.read_by_id(name, args),
            _ => self.code(value).operand(Precedence::Primary),
        }
    }

    /// The symbol that takes the place of a read, with `steps` changed to fit it.
    fn symbolic_read(&mut self, start: &Expression, steps: &mut Vec<Step>) -> Option<String> {
        if let Some(name) = name_in(start, "lambdaVariables") {
            let (symbol, module) = self.find_lambda_variable(name)?;
            *steps = self.output_steps(module?, steps, true)?;
            return Some(symbol);
        }
        // A compiled `resource.?property`.
        let (guard, read) = match arguments_of(start, "if") {
            Some([guard, read, Expression::Null]) if steps.first().is_some_and(|it| it.is_safe) => {
                (Some(guard), read)
            }
            _ => (None, start),
        };
        let Expression::Call(function, args) = read else {
            return None;
        };
        let address = args.first().filter(|_| read.is_read())?;
        let version = args.get(1).map(|it| self.template.constant_text(it));
        if function == "references" {
            let target = self.directory.find(&self.template, address).pop()?;
            let form = self.outlines[target.resource].form;
            let is_bare = matches!(form, Form::Module(..) | Form::Extension(_));
            return (is_bare || args.len() > 1).then(|| self.target_symbol(&target));
        }
        let target = self.read_target(address, version.as_ref().map(Option::as_deref))?;
        let condition = &self.template.resources[target.resource].condition;
        if guard.is_some() && guard != condition.as_ref() {
            return None;
        }
        // The template reads it without asking whether it is deployed. Bicep allows no `!` before a secure output.
        let may_read_secret = matches!(self.outlines[target.resource].form, Form::Module(_, interface)
    if function == LIST_OUTPUTS || interface.has_secure_output && !self.template.is_symbolic);
        let assertion = if condition.is_some() && guard.is_none() && !may_read_secret {
            "!"
        } else {
            ""
        };
        let outline = &self.outlines[target.resource];
        let is_own_version = version.is_none_or(|it| it.is_some() && it == outline.api_version);
        let mut method = String::new();
        let mut changed = steps.clone();
        let first_step = |name: &str| Step {
            is_safe: guard.is_some(),
            ..Step::plain(name.into())
        };
        let is_addressed = self.is_symbolic || self.has_true_id(&target);
        match (outline.form, function.as_str()) {
            (Form::Resource, _) if !is_addressed => return None,
            (Form::Extension(_), "reference") if args.len() < 3 => {}
            (Form::Module(..), "reference") if args.len() < 3 => {
                changed = self.output_steps(target.resource, steps, true)?
            }
            (Form::Module(..), LIST_OUTPUTS) => {
                changed.insert(0, first_step("outputs"));
                changed = self.output_steps(target.resource, &changed, false)?;
            }
            (Form::Resource, "reference") => {
                if args.len() < 3 {
                    changed.insert(0, first_step("properties"));
                }
                // The symbol gives these as they were declared, and not as Azure answers.
                let is_declared = |it: &Step| {
                    ["id", "name", "type", "apiVersion"]
                        .iter()
                        .any(|name| it.is(name))
                };
                let is_known = outline
                    .known_type
                    .is_some_and(|it| has_path(it.body(), &changed));
                if changed.first().is_some_and(is_declared) || !is_own_version && !is_known {
                    return None;
                }
            }
            (Form::Resource, name) if is_list_function(name) && guard.is_none() => {
                let known = outline.known_type.map_or(&[][..], |it| it.functions());
                let spelt = known
                    .iter()
                    .map(|it| it.name)
                    .find(|it| it.eq_ignore_ascii_case(name));
                let passed = if is_own_version && args.len() == 2 {
                    &[]
                } else {
                    &args[1..]
                };
                let passed: Vec<String> = passed.iter().map(|it| self.text(it)).collect();
                method = format!(".{}({})", spelt.unwrap_or(name), passed.join(", "));
            }
            _ => return None,
        }
        *steps = changed;
        let assertion = if steps.is_empty() && method.is_empty() {
            ""
        } else {
            assertion
        };
        Some(format!(
            "{}{assertion}{method}",
            self.target_symbol(&target)
        ))
    }

    /// The steps to a module's output, for those to a deployment's. `is_wrapped` if each has a `value` around it.
    fn output_steps(&self, module: usize, steps: &[Step], is_wrapped: bool) -> Option<Vec<Step>> {
        let Form::Module(_, interface) = self.outlines[module].form else {
            return None;
        };
        let mut steps = steps.to_vec();
        steps.first_mut().filter(|it| it.is("outputs"))?.key = "outputs".into();
        if steps.len() == 1 {
            return is_wrapped.then_some(steps);
        }
        if let Some(name) = steps[1].key.as_str() {
            steps[1].key = interface.output(name)?.into();
        }
        if is_wrapped {
            steps.get(2).filter(|it| it.is("value"))?;
            steps[1].is_safe |= steps.remove(2).is_safe;
        }
        Some(steps)
    }

    /// The loop of modules whose records `value` lists.
    pub(super) fn listed_module(&self, value: &Expression) -> Option<usize> {
        if let Some([inner, _]) = arguments_of(value, "filter") {
            return self.listed_module(inner);
        }
        let address = arguments_of(value, "references")?.first()?;
        Some(self.directory.find(&self.template, address).pop()?.resource)
    }

    /// A read that no symbol can stand for. A resource of the template is named by its id, since its symbol may have
    /// changed, and its bare name means nothing in a symbolic template.
    fn read_by_id(&mut self, function: &str, args: &[Expression]) -> String {
        let mut args = args.to_vec();
        let found = args
            .first()
            .map(|it| self.directory.find(&self.template, it));
        if let Some([target, ..]) = found.as_deref() {
            if self.template.resources[target.resource].extension.is_some() {
                self.refuse("Bicep cannot read an extension's resource in this way.");
            }
            let resource = &self.template.resources[target.resource];
            let is_wrapped = resource.is_elsewhere()
                || matches!(self.outlines[target.resource].form, Form::Wrapped);
            if self.is_symbolic || is_wrapped {
                let id: Expression = self.directory.id(&self.template, target);
                let version: Option<Expression> =
                    resource.api_version.clone().filter(|_| args.len() == 1);
                // They may read this very resource, and writing them out would never end.
                if version
                    .iter()
                    .chain([&id])
                    .any(|it| it.any(&Expression::is_read))
                {
                    self.refuse(
                        "Bicep cannot read a resource whose id or API version must itself be read.",
                    );
                    return String::new();
                }
                args[0] = id;
                args.extend(version);
                self.wait_for(target);
            }
        }
        self.plain_call(function, &args)
    }

    /// A read by id and API version does not wait by itself.
    fn wait_for(&mut self, target: &Target) {
        if let Some(crate::identity::Node::Resource(reader)) =
            self.place.node.filter(|_| self.may_name_target(target))
        {
            self.graph
                .listed
                .entry(reader)
                .or_default()
                .push(target.clone());
        }
    }
}

/// Whether the type lists the first two properties on the way. Another API version then gives the same value.
fn has_path(mut whole: CatalogType, steps: &[Step]) -> bool {
    let is_too_short = steps.is_empty() || steps.len() == 1 && steps[0].is("properties");
    for step in steps.iter().take(2) {
        match whole.properties().iter().find(|it| step.is(it.name)) {
            Some(property) => whole = property.ty,
            None => return false,
        }
    }
    !is_too_short
}
