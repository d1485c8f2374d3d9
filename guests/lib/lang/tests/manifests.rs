use programgen_lang::{Declared, Ecosystem};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A manifest, and what it declares: the name, then dependencies, with `?` on conditional ones.
const MANIFESTS: [(Ecosystem, &str, &str, &str); 8] = [
    (
        Ecosystem::Python,
        "pyproject.toml",
        "[project]\nname='t'\ndependencies=['a[x]==1', 'b; os_name==\"nt\"']",
        "t a=1 b?",
    ),
    (
        Ecosystem::Python,
        "setup.cfg",
        "[metadata]\nname = t\n[options]\ninstall_requires =\n  a>=1\n  # c\n  b\n",
        "t a b",
    ),
    (
        Ecosystem::Python,
        "setup.py",
        "setup(\n name='t',\n install_requires=['a[x]', # it's\n \"b\"], z=['c'])",
        "t a b",
    ),
    (Ecosystem::Python, "requirements.txt", "-r x.txt\n\na==1 # why\ngit+ssh://host/b\n", "a=1?"),
    (
        Ecosystem::Node,
        "package.json",
        r#"{"name": "t", "dependencies": {"a": "1.2.3", "b": "^1.0.0", "c": "file:c"}}"#,
        "t a=1.2.3 b",
    ),
    (
        Ecosystem::Go,
        "go.mod",
        "module t\nrequire (\n a v1\n b v2 // indirect\n c v3\n)\nreplace c => ./c\n",
        "t a=v1 b=v2?",
    ),
    (
        Ecosystem::Rust,
        "Cargo.toml",
        "[package]\nname='t'\n[dependencies]\na={package='z'}\nb={optional=true}\nc={path='c'}\n\
         [build-dependencies]\nd='=1'\n[target.'cfg(windows)'.dependencies]\ne='1'",
        "t z b? d=1 e?",
    ),
    (
        Ecosystem::Java,
        "pom.xml",
        "<project><groupId>g</groupId><artifactId>t</artifactId><dependencies>\n<dependency><groupId>g</groupId>\
         <artifactId>a</artifactId><version>1</version></dependency></dependencies></project>",
        "g:t g:a=1",
    ),
];

fn declared(ecosystem: Ecosystem, file: &str, text: &str) -> Declared {
    Declared::read(ecosystem, |path| (path == file).then(|| text.to_owned()))
}

#[test]
fn manifests_give_names_and_dependencies_with_either_line_ending() {
    for (ecosystem, file, text, expected) in MANIFESTS {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let declared = declared(ecosystem, file, &text);
            let dependencies = declared.dependencies.iter().map(|dependency| {
                let pin = dependency.pinned.as_ref().map(|version| format!("={version}")).unwrap_or_default();
                format!("{}{pin}{}", dependency.name, if dependency.conditional { "?" } else { "" })
            });
            assert_eq!(declared.names.iter().cloned().chain(dependencies).collect::<Vec<_>>().join(" "), expected);
        }
    }
}

#[test]
fn a_pom_is_read_through_its_markup() {
    let pom = |artifact: &str| {
        let text = format!(
            "\n<?xml version='1.0'?><!DOCTYPE project><project xmlns='x'><parent><groupId>g</groupId></parent>\
             <groupId/><artifactId>{artifact}</artifactId></project>"
        );
        declared(Ecosystem::Java, "pom.xml", &text)
    };
    assert_eq!(pom(" <!-- why -->a&#45;<![CDATA[b]]>&amp; ").names, ["g:a-b&".to_owned()].into());
    for broken in ["&unknown;", "<a>", &"<a>".repeat(1000)] {
        let declared = pom(broken);
        assert_eq!((declared.names.len(), declared.unreadable.len()), (0, 1), "{broken}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_manifest_never_panics_or_invents_a_name(which in 0..MANIFESTS.len(), at in 0..60usize, noise in "[\\]é\"'#=(\n]{0,4}") {
        let (ecosystem, file, text, _) = MANIFESTS[which];
        let (before, after) = text.split_at(at.min(text.len()));
        let damaged = format!("{before}{noise}{after}");
        for dependency in declared(ecosystem, file, &damaged).dependencies {
            prop_assert!(dependency.name.split(':').all(|part| damaged.contains(part)));
        }
    }
}
