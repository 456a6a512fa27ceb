//! Configs: the shipped ones, and what is said of wrong ones.

use std::path::Path;

use playlike_train::config::{Assignment, Config, Layers};

fn resolve(text: &str, assignments: &[&str]) -> Result<Config, String> {
    let assignments: Vec<Assignment> = assignments.iter().map(|text| text.parse().unwrap()).collect();
    Config::resolve(&Layers::new("my.toml", text.into(), &assignments)).map_err(|error| error.to_string())
}

fn shipped(name: &str) -> Config {
    Config::resolve(&Layers::from_file(&Path::new("../configs").join(name), &[]).unwrap()).unwrap()
}

#[test]
fn a_resolved_config_resolves_to_itself() {
    let names = ["demo", "small", "own-games", "paper", "starter", "maia1-plus", "study-many-prototypes"];
    for config in names.map(|name| shipped(&format!("{name}.toml"))) {
        assert_eq!(resolve(&config.to_toml(), &[]).unwrap(), config);
    }
}

#[test]
fn a_mistake_is_reported_with_its_line_and_a_remedy() {
    let cases = [
        ("seed = 1\n[adapt]\n\ntopk = 3", "my.toml:4: `adapt.topk`: did you mean `top_k`?"),
        ("[populaton]\nsteps = 3", "my.toml:1: `populaton`: did you mean `population`?"),
        (
            "\n[model]\ntower = { channels = 0 }",
            "my.toml:3: `model.tower.channels`: invalid value: integer `0`, expected a whole number from 1",
        ),
        ("\n[model]\ntower = { channels = 60000 }", "my.toml:2: `model`: these sizes make over"),
        (
            "[enrich]\nlearning_rate = \"1e-3\"",
            "my.toml:2: `enrich.learning_rate`: invalid type: string \"1e-3\", expected a number",
        ),
        ("[enrich]\nlearning_rate = nan", "my.toml:2: `enrich.learning_rate`: must be a number above 0"),
        ("[population.dropout]\ntower = 1", "my.toml:2: `population.dropout.tower`: must be at least 0 and below 1"),
        ("[sweep]\nmethods = [\"prototipe\"]", "my.toml:2: `sweep.methods[0]`: did you mean `prototype`?"),
        ("[test]\nnames = [\"a\", \"A\"]", "my.toml:2: `test.names`: has \"A\" twice"),
        ("[data]\nassume_rating = 15000", "my.toml:2: `data.assume_rating`: must be a rating from 1 to 4999"),
        ("seed = 1\nseed = 2", "my.toml:2: this is not TOML"),
    ];
    for (text, expected) in cases {
        let error = resolve(text, &[]).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn set_overrides_the_file_and_takes_the_blame_for_its_own_mistakes() {
    let text = "[population]\nsteps = 5\nloss = { value = 0.5 }";
    let config = resolve(
        text,
        &["population.steps=7", "population.loss.side_info=0", "data.dir=2024-01-02", "data.test=a b.pgn"],
    )
    .unwrap();
    assert_eq!(
        (config.population.steps, config.population.loss.value, config.population.loss.side_info),
        (Some(7), 0.5, 0.0)
    );
    assert_eq!((config.data.dir, config.data.test), ("2024-01-02".into(), vec!["a b.pgn".into()]));

    assert!(resolve(text, &["population.step=7"]).unwrap_err().starts_with("--set population.step: "));
    assert_eq!(resolve(text, &["population.epochs=2"]).unwrap().population.steps, None);
    assert!(resolve("[population]\nsteps = -1", &["population.batch_size=2"]).unwrap_err().starts_with("my.toml:2: "));
}

#[test]
fn a_config_saved_on_windows_reads_the_same() {
    let text = std::fs::read_to_string("../configs/small.toml").unwrap().replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(Config::resolve(&Layers::from_file(file.path(), &[]).unwrap()).unwrap(), shipped("small.toml"));
    }
}

#[test]
fn a_config_saved_on_windows_is_the_same_config() {
    let text = format!("\u{feff}{}", std::fs::read_to_string("../configs/small.toml").unwrap().replace('\n', "\r\n"));
    let file = tempfile::NamedTempFile::new().unwrap();
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(Config::resolve(&Layers::from_file(file.path(), &[]).unwrap()).unwrap(), shipped("small.toml"));
    }
}
