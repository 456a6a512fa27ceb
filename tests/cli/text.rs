//! The commands for authors, on tiny models.

use std::fs;

use serde_json::Value;

use crate::server::{Reply, Server};
use crate::workspace::{Workspace, in_repository, number, row};

pub const SHORT_DEMO: &str = "text demo --device cpu --set data.simulate={prototypes=4,unseen=3,words=200} \
     --set enrich={steps=40,batch_size=4,log_every=1} --set matcher={steps=40,log_every=1} \
     --set sweep={budgets=[100,200],test_tokens=64}";

/// With the golden model in `llama`, and its text in `text.txt`. Also gives the golden losses.
fn with_golden() -> (Workspace, Value) {
    let workspace = Workspace::new();
    workspace.copy_folder(&in_repository("tests/data/text/tiny-llama"), "llama");
    let expected: Value = serde_json::from_slice(&workspace.read("llama/expected.json")).unwrap();
    workspace.write(
        "text.txt",
        &(expected["text"].as_str().unwrap().replace(" in want", "\nin want") + "\n").replace('\n', "\r\n"),
    );
    (workspace, expected["loss"].clone())
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((number(found) - expected).abs() < 1e-4, "{found} against {expected}");
}

#[test]
fn the_demo_finds_the_planted_styles_and_its_model_learns_a_new_text() {
    let (workspace, _) = with_golden();
    let results =
        workspace.json("text demo --device cpu --set enrich.steps=150 --set sweep={budgets=[1000],test_tokens=512}");
    assert_eq!(row(&results, "two-step", 1000)["authors"], 8);
    for baseline in ["other-author", "mean-prototype", "one-step"] {
        let mut all = results["comparisons"].as_array().unwrap().iter();
        let found = all.find(|each| each["method"] == "two-step" && each["baseline"] == baseline).unwrap();
        assert!(number(&found["differences"]["other_book"]["high"]) < 0.0, "{found}");
    }
    assert!(number(&results["matcher"]["across_books"]["matcher"]) > 0.7, "where chance is 1 in 16");
    let report = String::from_utf8(workspace.read(results["report"].as_str().unwrap())).unwrap();
    assert!(report.contains("Simulated authors") && report.contains("two-step minus other-author"));
    assert_eq!(workspace.names_in("runs/authors-demo/tensorboard"), ["enrich", "matcher"]);

    workspace.write("me.txt", &"zuzu kuzu. zu kuku zukuzu ".repeat(60));
    let model = "--model runs/authors-demo --device cpu";
    let fitted = workspace.json(&format!("text adapt me.txt {model} --tokens 1000 --out me"));
    assert_eq!((&fitted["tokens"], fitted["prototypes"].as_array().unwrap().len()), (&1000.into(), 2));
    let [generic, own] =
        ["", "--as me"].map(|author| workspace.json(&format!("text eval me.txt {model} --skip 1000 {author}")));
    assert!(own["tokens"] == 559 && number(&own["loss"]) < number(&generic["loss"]) - 0.1, "{own} against {generic}");
    let written = |seed| {
        workspace.json(&format!("text generate {model} --as me --prompt zu --tokens 40 --seed {seed}"))["text"].clone()
    };
    assert!(written(1) == written(1) && written(1) != written(2));
    workspace.assert_fails("text eval me.txt --model llama/model --as me", "was fitted to another model");
    workspace.assert_fails(&format!("text eval me.txt {model} --base llama/model"), "does not suit");
}

#[test]
fn a_run_that_is_killed_ends_as_an_unbroken_one_and_changed_settings_are_noticed() {
    let workspace = Workspace::new();
    let [unbroken, broken] =
        ["unbroken", "broken"].map(|out| format!("{SHORT_DEMO} --set checkpoint_seconds=0 --out {out}"));
    let expected = workspace.json(&unbroken);
    for stage in ["enrich", "matcher"] {
        let mut child = workspace.start_until(workspace.command(&broken), "broken", stage, 5);
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    assert!(workspace.expect(0, &broken).1.contains("matcher: resuming after step"));
    for file in ["matcher/adapter_model.safetensors", "results.json"] {
        assert!(workspace.read(&format!("broken/{file}")) == workspace.read(&format!("unbroken/{file}")), "{file}");
    }
    assert_eq!(workspace.metrics("broken"), workspace.metrics("unbroken"));
    let checkpoint = workspace.read("broken/enrich/checkpoints/step-00000040.safetensors");
    let tensors = safetensors::SafeTensors::deserialize(&checkpoint).unwrap();
    assert!(
        tensors.names().iter().all(|name| [".lora.", ".shared", ".offsets"].iter().any(|part| name.contains(part)))
    );

    let pieces = workspace.names_in("broken/sweep");
    workspace.write(&format!("broken/sweep/{}", pieces[0]), "{");
    assert_eq!(workspace.json(&broken)["rows"], expected["rows"]);
    let slower = workspace.json(&format!("{broken} --set adapt.learning_rate=1e-3"));
    assert!(row(&slower, "two-step", 100) != row(&expected, "two-step", 100));
    assert_eq!(row(&slower, "one-step", 100), row(&expected, "one-step", 100));
    workspace.assert_fails(&format!("{broken} --set enrich.lora.rank=2"), "`enrich.lora.rank` was 8, and is now 2");
}

#[test]
fn a_sharded_model_is_fetched_once_by_name_and_gives_the_golden_losses() {
    let (workspace, losses) = with_golden();
    let server = Server::new(|_, request| {
        let name = request.target.strip_prefix("/me/tiny/resolve/main/").unwrap_or("none");
        let file = fs::read(in_repository("tests/data/text/tiny-llama/model-sharded").join(name));
        file.map_or(Reply::new(404, ""), |bytes| Reply::new(200, bytes))
    });
    for (options, case) in [("", "base"), ("--adapter llama/adapter", "lora")] {
        let mut command =
            workspace.command(&format!("text eval text.txt --model me/tiny --device cpu --json {options}"));
        let output = command.env("HF_ENDPOINT", &server.url).env("HF_TOKEN", "secret").output().unwrap();
        let found: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_near(&found["loss"], number(&losses[case]));
        assert_eq!((&found["tokens"], server.requests().len()), (&85.into(), 6));
    }
    assert!(server.requests().iter().all(|request| request.header("Authorization") == Some("Bearer secret")));
}

#[test]
fn a_run_reads_folders_of_books_and_keeps_its_test_authors_apart() {
    let (workspace, _) = with_golden();
    for (number, author) in
        ["prototypes/A", "prototypes/B", "prototypes/C", "prototypes/D", "unseen/<b>E", "unseen/F"].iter().enumerate()
    {
        let author = if cfg!(windows) { author.replace(['<', '>'], "") } else { author.to_string() };
        fs::create_dir_all(workspace.path(&author)).unwrap();
        workspace.write(&format!("{author}/only.txt"), &format!("It was author {number}, of course. ").repeat(30));
    }
    let config = "base = 'llama/model'\ndata.window = 32\nenrich.steps = 2\nsweep = { budgets = [50], test_tokens = 32 }\n\
                  matcher = { steps = 2, passages = 2, features = { passage = 16 } }";
    workspace.write("books.toml", config);
    let results = workspace.json("text run books.toml --device cpu");
    assert!(results["authors"][1]["name"] == "F" && row(&results, "base", 50)["losses"].get("other_book").is_none());
    assert!(!String::from_utf8(workspace.read("runs/books/report.html")).unwrap().contains("<b>"));

    let pilot =
        workspace.json("text run books.toml --device cpu --out pilot --set data.hold_out=2 --set data.test=nowhere");
    assert!(pilot["matcher"]["prototypes"] == 2 && pilot["authors"].as_array().unwrap().len() == 2);
    workspace.assert_fails("text run books.toml --set sweep.budgets=[9000]", "the language model has 2048");
    workspace.copy(&workspace.path("prototypes/B/only.txt"), "unseen/F/copy.txt");
    workspace.assert_fails("text run books.toml", "a book of the prototype \"B\"");
}

#[test]
fn no_file_of_another_kind_is_replaced() {
    let (workspace, _) = with_golden();
    let before = ["text.txt", "llama/expected.json", "llama/adapter/adapter_config.json"]
        .map(|name| (name, workspace.read(name)));
    workspace.copy_folder(&in_repository("tests/data/formats/v1/authors"), "authors");
    workspace.copy(&workspace.path("text.txt"), "report.html");
    for (line, message) in [
        ("text adapt text.txt --model llama/model --out text.txt --force", "is being read"),
        ("text adapt text.txt --model llama/model --out llama/expected.json", "--force"),
        ("text export --model authors/run --out llama/adapter", "--force"),
        ("text export --model authors/run --out authors/run/matcher", "part of a run"),
        ("text eval text.txt --model llama/model --set data.encoding=latin1", "applies only to `text run`"),
        ("text eval text.txt --model llama/model --set data.hold_out=2", "applies only to `text run`"),
        ("text adapt text.txt --model llama/model --set license=MIT", "applies only to `text run`"),
        ("text demo --out .", "report.html"),
    ] {
        workspace.assert_fails(line, message);
    }
    assert!(before.iter().all(|(name, bytes)| workspace.read(name) == *bytes));
}

#[test]
fn the_shipped_configs_fit_the_machines_that_they_are_for() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("configs/authors-paper.toml"), "paper.toml");
    let plan = workspace.json("text run paper.toml --dry-run");
    // Meta's count has 266,240 more, which are the norms'.
    assert_eq!(
        (&plan["frozen_parameters"], &plan["lora_parameters"]),
        (&8_029_995_008_u64.into(), &335_544_320.into())
    );
    let without = workspace.json("text run paper.toml --dry-run --set recompute=false");
    assert!(number(&plan["memory_on_gpu"]["total"]) < 80e9 && number(&without["memory_on_gpu"]["total"]) > 80e9);
    workspace.copy(&in_repository("configs/authors-small.toml"), "small.toml");
    assert_eq!(workspace.json("text run small.toml --dry-run --set base=tiny")["config"]["precision"], "int16");
    assert!(!workspace.path("runs").exists());
}

#[test]
fn the_files_of_version_1_give_their_old_results() {
    let (workspace, _) = with_golden();
    workspace.copy_folder(&in_repository("tests/data/formats/v1/authors"), ".");
    let model = "--model run --base llama/model --device cpu";
    assert_near(&workspace.json(&format!("text eval text.txt {model} --as author.safetensors"))["loss"], 6.571573);
    assert_eq!(workspace.json(&format!("text adapt text.txt {model}"))["prototypes"][0]["name"], "prototype03");
    assert_eq!(playlike_text_eval::Results::load(&workspace.path("run")).unwrap().rows.len(), 2);
}
