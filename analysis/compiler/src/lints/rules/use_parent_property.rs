//! A child that spells out the name of its parent.

use crate::lints::shared::resources::single_resources;
use crate::lints::shared::strings::Pieces;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{same_scope, same_value};
use tricep_analysis::edit::{Fix, insert_item};
use tricep_analysis::effects::name_reader;
use tricep_analysis::finding::Finding;
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId};

pub(super) static LINT: Lint = Lint {
    code: "use-parent-property",
    documentation: "
A child resource whose name starts with the name of a parent that the file declares.

With `parent`, the child needs only its own name, and waits for the parent. The fix in the editor rewrites it. After
that, the child's `.name` no longer includes the parent's.",
    bad: "
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
}

resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = {
  name: '${zone.name}/www'
}",
    good: "
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
}

resource record 'Microsoft.Network/dnsZones/A@2018-05-01' = {
  parent: zone
  name: 'www'
}",
    check: Check::Declaration(&[DeclKind::Resource], check),
    fix: Some(fix),
    ..Lint::WARNING
};

fn check(context: &mut Context<'_>) {
    if let Some((name, parent, _)) = find_parent(context) {
        let message = format!(
            "Write `parent: {}`, and only the last part of this name.",
            parent.name(context.db)
        );
        context.report(name, message);
    }
}

fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    let context = Context::new(db, finding.place.decl);
    let (_, parent, rest) = find_parent(&context)?;
    let has_whole_name = parent.body(db).field("parent").is_none();
    let is_one_segment = !rest.segments.iter().any(|text| text.contains('/'));
    let is_unscoped = [parent, context.decl]
        .iter()
        .all(|decl| decl.body(db).field("scope").is_none());
    let name = match rest.only_hole().filter(|&hole| context.is_string(hole)) {
        Some(hole) => context.decl.at(hole).text(db).to_owned(),
        None => rest.source(db, context.decl)?,
    };
    let property = format!("parent: {}", parent.name(db));
    let insertion = insert_item(
        db,
        context.file(),
        finding.place.property_range(db)?.start(),
        &property,
    );
    // Under a `parent`, `.name` gives only the resource's own part of the name.
    let title = match name_reader(db, context.decl) {
        Some(reader) => format!(
            "Write `{property}`, which shortens the name that `{}` reads",
            reader.name(db)
        ),
        None => format!("Write `{property}`"),
    };
    let fix = Fix::manual(title, [insertion, finding.place.replace(db, name)]);
    (has_whole_name && is_one_segment && is_unscoped).then_some(fix)
}

/// The child's name, its parent, and the part of the name that is its own.
fn find_parent<'db>(context: &Context<'db>) -> Option<(ExprId, Decl<'db>, Pieces)> {
    let (db, body) = (context.db, context.body);
    let name = body
        .field("name")
        .filter(|&it| matches!(body[it], Expr::Str(_) | Expr::Interpolation { .. }))?;
    let is_top_level = context.decl.parent(db).is_none() && body.field("parent").is_none();
    let parent_type = context.resource().filter(|_| is_top_level)?.parent_name()?;
    let child = Pieces::of(body, &[name]);
    let mut parents = single_resources(context, parent_type)
        .iter()
        .filter(|&&parent| same_scope(db, parent, context.decl));
    parents.find_map(|&parent| Some((name, parent, own_part(context, &child, parent)?)))
}

fn own_part<'db>(context: &Context<'db>, child: &Pieces, parent: Decl<'db>) -> Option<Pieces> {
    let (body, parent_body) = (context.body, parent.body(context.db));
    let after = |holes: usize, text: &str| {
        let first = child
            .segments
            .get(holes)?
            .strip_prefix(text)?
            .strip_prefix('/')?
            .to_owned();
        let segments = [first]
            .into_iter()
            .chain(child.segments[holes + 1..].iter().cloned())
            .collect();
        Some(Pieces {
            segments,
            holes: child.holes[holes..].to_vec(),
        })
    };
    let leading = child
        .holes
        .first()
        .filter(|_| child.segments[0].is_empty())
        .and_then(|&it| body.named_access(it));
    if leading
        .is_some_and(|(base, name)| name == "name" && context.bindings.value(base) == Some(parent))
    {
        return after(1, "");
    }
    let prefix = Pieces::of(parent_body, &[parent_body.field("name")?]);
    let count = prefix.holes.len();
    let is_prefix =
        child.segments.get(..count) == Some(&prefix.segments[..count])
            && prefix.holes.iter().zip(&child.holes).all(|(&a, &b)| {
                same_value(context.db, parent.expr_ref(a), context.decl.expr_ref(b))
            });
    is_prefix.then(|| after(count, &prefix.segments[count]))?
}
