//! `change-not-deployed` against git, in the editor and on the command line.

use git2::{IndexAddOption, Repository, Signature};
use tricep_tests::{Editor, Project};

const ZONE: &str = "//- infra/main.bicep
@onlyIfNotExists()
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = {
  name: 'example.com'
  location: 'global'
  tags: { owner: 'web' }
}
";
const NAME: &str = "infra/main.bicep";

pub(crate) fn commit(project: &Project) {
    let repository = Repository::init(&project.root).unwrap();
    let mut index = repository.index().unwrap();
    index.add_all(["*"], IndexAddOption::FORCE, None).unwrap();
    let tree = repository.find_tree(index.write_tree().unwrap()).unwrap();
    let (author, parent) = (
        Signature::now("test", "test@example.com").unwrap(),
        repository.head().and_then(|it| it.peel_to_commit()),
    );
    repository
        .commit(
            Some("HEAD"),
            &author,
            &author,
            "test",
            &tree,
            &Vec::from_iter(parent.as_ref().ok()),
        )
        .unwrap();
}

fn is_warned(editor: &mut Editor) -> bool {
    editor
        .diagnostics(NAME)
        .iter()
        .any(|it| it["code"] == "change-not-deployed")
}

#[test]
fn check_compares_with_a_revision() {
    let project = crate::project(ZONE);
    commit(&project);
    project.write(NAME, project.read(NAME).replace("web", "data"));
    commit(&project);
    let warns = |arguments: &[&str]| {
        project
            .run(arguments)
            .stdout
            .contains("`tags.owner` was changed")
    };
    assert!(warns(&["check", "--since", "HEAD~1"]));
    assert!(!warns(&["check", "--since", "HEAD"]) && !warns(&["check"]));
    let output = project.run(&["check", "--since", "no-such-branch"]);
    assert!(
        output.status != 0 && output.stderr.contains("no-such-branch"),
        "{}",
        output.stderr
    );
}

#[test]
fn the_editor_follows_head() {
    let project = crate::project(ZONE);
    commit(&project);
    project.write(NAME, project.read(NAME).replace("web", "data"));
    let mut editor = project.editor();
    assert!(is_warned(&mut editor));
    commit(&project);
    assert!(!is_warned(&mut editor));
}

#[test]
fn without_git_the_baseline_is_the_text_as_opened() {
    let project = crate::project(&ZONE.replace("@onlyIfNotExists()", "// later"));
    let mut editor = project.editor();
    editor.replace(NAME, "web", "data");
    editor.replace(NAME, "// later", "@onlyIfNotExists()");
    assert!(is_warned(&mut editor));
    editor.replace(NAME, "data", "web");
    assert!(!is_warned(&mut editor));
}
