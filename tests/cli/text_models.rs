//! Real language models, against what `transformers` computes with them. They are fetched once, into `target`.

use std::path::{Path, PathBuf};

use playlike_core::progress::Silent;
use playlike_engine::device::DeviceChoice;
use playlike_fetch::{Fetcher, HubModel, Settings};
use playlike_llama::{Arithmetic, Llama, ModernBert};
use playlike_nn::tensors::to_host;
use serde_json::Value;

use crate::workspace::{Workspace, in_repository, number, reference};

/// The model's folder, and its golden passages.
fn fetched(golden: &str) -> (PathBuf, Vec<Value>) {
    let golden: Value =
        serde_json::from_slice(&std::fs::read(in_repository("tests/data/text").join(golden)).unwrap()).unwrap();
    let (model, downloads) =
        (golden["model"].as_str().unwrap().parse::<HubModel>().unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let fetcher = Fetcher::new(Settings::from_environment(), downloads.into(), None, &Silent);
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        assert!(fetcher.hub_file(&model, file).unwrap());
    }
    (model.folder_in(downloads), golden["passages"].as_array().unwrap().clone())
}

#[track_caller]
fn assert_near(found: Vec<f32>, expected: &Value, allowed: f64) {
    let expected = expected.as_array().unwrap();
    let apart =
        found.iter().zip(expected).map(|(&a, b)| (f64::from(a) - number(b)).abs()).max_by(f64::total_cmp).unwrap();
    println!("the largest difference is {apart:.1e}");
    assert!(found.len() == expected.len() && apart < allowed, "{apart}");
}

#[test]
#[ignore = "downloads 270 MB, and needs PLAYLIKE_REFERENCE_DATA"]
fn smollm2_gives_the_golden_log_probabilities_and_the_built_in_model_learns_an_author() {
    let ((folder, passages), device) = (fetched("smollm2-135m.json"), DeviceChoice::Cpu.open().unwrap().device);
    for (arithmetic, allowed) in [(Arithmetic::F32, 1e-3), (Arithmetic::Int16, 0.1)] {
        let model = Llama::load(&folder, None, arithmetic, &device).unwrap();
        for passage in &passages {
            let ids = model.tokenizer.encode(passage["text"].as_str().unwrap()).unwrap();
            assert_eq!(serde_json::json!(ids), passage["token_ids"]);
            assert_near(to_host(-model.losses(&[&ids], None, None)), &passage["log_probs"], allowed);
        }
    }

    let workspace = Workspace::new();
    workspace.copy(&reference("text/raw/poe-the-cask-of-amontillado.ascii.txt"), "poe.txt");
    let model = format!(
        "poe.txt --device cpu --set precision=int16 --tokens 1000 --base {}",
        folder.display().to_string().replace(' ', "~")
    );
    assert_eq!(workspace.json(&format!("text adapt {model} --out poe"))["prototypes"].as_array().unwrap().len(), 2);
    let [generic, own] = ["", "--as poe"]
        .map(|author| number(&workspace.json(&format!("text eval {model} --skip 1000 {author}"))["loss"]));
    assert!(own < generic - 0.005, "{own} against {generic}");
}

#[test]
#[ignore = "downloads 600 MB"]
fn modernbert_gives_the_golden_encodings_and_serves_a_matcher() {
    let ((folder, passages), device) = (fetched("modernbert-base.json"), DeviceChoice::Cpu.open().unwrap().device);
    let model = ModernBert::load(&folder, Arithmetic::F32, &device).unwrap();
    for passage in &passages {
        assert_near(to_host(model.encode(passage["text"].as_str().unwrap()).unwrap()), &passage["mean_hidden"], 1e-3);
    }
    drop(model);

    let (workspace, encoder) = (Workspace::new(), folder.display().to_string().replace(' ', "~"));
    let results = workspace.json(&format!(
        "text demo --device cpu --set data.simulate={{prototypes=3,unseen=2,words=150}} --set enrich.steps=2 \
         --set sweep={{budgets=[64],test_tokens=64}} --set matcher={{passages=2,most_chunks=4}} \
         --set matcher.features={{counts=0,encoder='{encoder}'}}"
    ));
    assert!(number(&results["matcher"]["across_books"]["matcher"]) > 0.6, "{}", results["matcher"]);
}
