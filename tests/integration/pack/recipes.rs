use hookcell_tests::{hookcell, root};

#[test]
fn every_recipe_passes_its_cases_and_is_shown_in_the_docs() {
    let home = tempfile::tempdir().unwrap();
    let docs = std::fs::read_to_string(root().join("docs/rules.md")).unwrap();
    for recipe in root()
        .join("example-interceptors/recipes")
        .read_dir()
        .unwrap()
    {
        let dir = recipe.unwrap().path();
        let output = hookcell(home.path())
            .arg("test")
            .arg(&dir)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}: {output:?}", dir.display());
        let policy = std::fs::read_to_string(dir.join("hookcell.toml")).unwrap();
        assert!(
            docs.contains(&policy),
            "docs/rules.md lacks {}",
            dir.display()
        );
    }
}
