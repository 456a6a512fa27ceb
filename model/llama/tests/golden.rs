//! A tiny random Llama, against what `transformers` and `peft` compute with it.

use std::path::{Path, PathBuf};

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use playlike_core::seed::Seed;
use playlike_llama::{Adapter, Arithmetic, Authors, Llama, Lora, Projection, Sampling};
use playlike_nn::tensors::{floats, to_host};
use safetensors::SafeTensors;
use serde_json::{Value, json};

fn golden(name: &str) -> PathBuf {
    Path::new("../../tests/data/text/tiny-llama").join(name)
}

fn expected() -> Value {
    serde_json::from_slice(&std::fs::read(golden("expected.json")).unwrap()).unwrap()
}

fn tensor(name: &str) -> Vec<f32> {
    let bytes = std::fs::read(golden("expected.safetensors")).unwrap();
    bytemuck::pod_collect_to_vec(SafeTensors::deserialize(&bytes).unwrap().tensor(name).unwrap().data())
}

fn adapter() -> Adapter {
    Adapter::read(&golden("adapter")).unwrap()
}

fn load(folder: &str, adapter: Option<&Adapter>) -> Llama {
    Llama::load(&golden(folder), adapter, Arithmetic::F32, &Device::flex()).unwrap()
}

/// Without BOS.
fn text() -> Vec<u32> {
    serde_json::from_value::<Vec<u32>>(expected()["input_ids"].clone()).unwrap().split_off(1)
}

fn soft_token() -> Tensor<2> {
    floats(tensor("soft_token"), [1, 48], &Device::flex())
}

fn read_only(tokens: Tensor<2>) -> Option<Authors> {
    Some(Authors { tokens, shifts: None })
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f32], allowed: f32, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let apart = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
    assert!(apart <= allowed, "{what} differs by {apart}");
}

#[track_caller]
fn assert_loss(loss: Tensor<1>, case: &str, allowed: f32) {
    assert_near(&to_host(loss), &[expected()["loss"][case].as_f64().unwrap() as f32], allowed, case);
}

#[test]
fn single_and_sharded_files_give_the_golden_tokens_logits_and_losses() {
    for folder in ["model", "model-sharded"] {
        let (base, merged, text) = (load(folder, None), load(folder, Some(&adapter())), text());
        assert_eq!(base.tokenizer.encode(expected()["text"].as_str().unwrap()).unwrap(), text);
        assert_eq!(merged.fingerprint, load("model", None).fingerprint);
        for (model, author, case) in [(&base, None, "base"), (&merged, read_only(soft_token()), "lora_soft")] {
            let (mut cache, mut logits) = (model.read(author.clone(), &[]), Vec::new());
            for &token in text.iter().chain(&[0]) {
                model.step(&mut cache, |row| {
                    logits.extend(row);
                    Some(token)
                });
            }
            assert_near(&logits, &tensor(&format!("logits.{case}"))[384 * author.iter().len()..], 1e-4, case);
        }
        for (model, case) in [(&base, "base"), (&merged, "lora")] {
            assert_loss(model.losses(&[&text], None, None).mean(), case, 1e-5);
            assert_loss(model.losses(&[&text], read_only(soft_token()), None).mean(), &format!("{case}_soft"), 1e-5);
        }
    }
}

#[test]
fn every_gradient_matches_whether_activations_are_kept_or_recomputed() {
    for (arithmetic, of_loss, of_gradient) in [(Arithmetic::F32, 1e-5, 1e-3), (Arithmetic::Int16, 1e-3, 1e-2)] {
        let (model, text) = (Llama::load(&golden("model"), None, arithmetic, &Device::flex()).unwrap(), text());
        let lora = Lora::of(&adapter(), &model.config, &Device::flex()).unwrap().train();
        // Four copies are more than one chunk of the loss.
        for (copies, recomputes) in [(1, false), (1, true), (4, false), (4, true)] {
            for (lora, case) in [(None, "base_soft"), (Some(&lora), "lora_soft")] {
                let (token, texts) = (Tensor::from_inner(soft_token()).require_grad(), vec![&text[..]; copies]);
                let loss = match recomputes {
                    true => model.recomputed_mean_loss(&texts, read_only(token.clone()), lora),
                    false => model.losses(&texts, read_only(token.clone()), lora).mean(),
                };
                let gradients = loss.backward();
                assert_loss(loss, case, of_loss);
                let all =
                    Vec::from_iter(lora.into_iter().flat_map(Lora::tensors).chain([("soft_token".into(), token)]));
                assert_eq!(all.len(), if lora.is_some() { 29 } else { 1 });
                for (name, parameter) in all {
                    let expected = tensor(&format!("grad.{case}.{name}"));
                    let allowed = of_gradient * expected.iter().fold(0.0, |most: f32, x| most.max(x.abs()));
                    assert_near(&to_host(parameter.grad(&gradients).unwrap()), &expected, allowed, &name);
                }
            }
        }
    }
}

#[test]
fn padding_and_a_cached_prefix_change_no_loss() {
    let (model, text, author) =
        (load("model", None), text(), Some(Authors { tokens: soft_token(), shifts: Some(soft_token()) }));
    let whole = to_host(model.losses(&[&text], author.clone(), None));
    let texts = [&text[..1], &text[..40], &text[..7]];
    let padded = model.losses(&texts, author.clone(), None);
    assert_near(&to_host(padded.clone()), &[&whole[..1], &whole[..40], &whole[..7]].concat(), 1e-4, "padded");
    let means = [1, 40, 7].map(|length| whole[..length].iter().sum::<f32>() / length as f32);
    assert_near(&to_host(model.mean_of_each(&texts, padded)), &means, 1e-4, "means");
    for cut in [0, 1, 30, text.len() - 1] {
        let after = model.losses_after(&model.read(author.clone(), &text[..cut]), &[&text[cut..], &text[cut..=cut]]);
        assert_near(&to_host(after), &[&whole[cut..], &whole[cut..=cut]].concat(), 1e-4, "after a prefix");
    }
}

#[test]
fn each_texts_shift_has_the_gradient_of_finite_differences() {
    let (model, text) = (load("model", None), text());
    let by = |shifts| Some(Authors { tokens: soft_token(), shifts: Some(shifts) });
    let texts = [&text[..40], &text[40..]];
    let both = |factor: f32| Tensor::cat(vec![soft_token() * factor, -soft_token() * factor], 0);
    let [above, below] = [1.02, 0.98].map(|factor| to_host(model.losses(&texts, by(both(factor)), None).mean())[0]);
    for recomputes in [false, true] {
        let shifts = Tensor::from_inner(both(1.0)).require_grad();
        let author =
            Some(Authors { tokens: Tensor::from_inner(soft_token()).require_grad(), shifts: Some(shifts.clone()) });
        let loss = if recomputes {
            model.recomputed_mean_loss(&texts, author, None)
        } else {
            model.losses(&texts, author, None).mean()
        };
        let slope = to_host((shifts.grad(&loss.backward()).unwrap() * both(1.0)).sum())[0];
        assert!((slope * 0.04 / (above - below) - 1.0).abs() < 0.02, "{slope} against {above} and {below}");
    }
}

#[test]
fn bf16_comes_close_and_keeps_an_adapter_that_merging_would_round_away() {
    let (mut faint, text) = (adapter(), text());
    faint.alpha *= 1e-2;
    let load = |adapter| Llama::load(&golden("model"), adapter, Arithmetic::Bf16, &Device::flex()).unwrap();
    let (base, lora) = (load(None), Lora::of(&faint, &load(None).config, &Device::flex()).unwrap());
    assert_loss(base.losses(&[&text], None, None).mean(), "base", 0.05);
    assert_eq!(
        to_host(load(Some(&faint)).losses(&[&text], None, None)),
        to_host(base.losses(&[&text], None, Some(&lora)))
    );
}

#[test]
fn an_adapter_of_some_projections_trains_as_it_merges_and_survives_its_files() {
    let (base, text, targets) = (load("model", None), text(), [Projection::K, Projection::Up]);
    let mut partial = Lora::new(&base.config, &targets, 3, 5.0, Seed(1), &Device::flex()).to_adapter();
    assert_loss(
        base.losses(&[&text], None, Some(&Lora::of(&partial, &base.config, &Device::flex()).unwrap())).mean(),
        "base",
        1e-5,
    );
    for array in partial.weights.0.values_mut() {
        array.values.iter_mut().zip(1..).for_each(|(value, place)| *value += 0.2 * (place as f32).sin());
    }
    let beside = base.losses(&[&text], None, Some(&Lora::of(&partial, &base.config, &Device::flex()).unwrap()));
    let [config, tensors] = partial.files("tiny").unwrap();
    let read = Adapter::parse(str::from_utf8(&config).unwrap(), &tensors, "folder".as_ref()).unwrap();
    assert_near(&to_host(load("model", Some(&read)).losses(&[&text], None, None)), &to_host(beside), 1e-4, "merged");
}

#[test]
fn an_adapters_options_are_honoured_or_refused_by_name() {
    let with = |key: &str, value: Value| {
        let mut config: Value =
            serde_json::from_slice(&std::fs::read(golden("adapter/adapter_config.json")).unwrap()).unwrap();
        config[key] = value;
        Adapter::parse(
            &config.to_string(),
            &std::fs::read(golden("adapter/adapter_model.safetensors")).unwrap(),
            "a".as_ref(),
        )
    };
    assert_eq!(with("use_rslora", json!(true)).unwrap().alpha, 16.0);
    for (key, value) in [
        ("use_dora", json!(true)),
        ("rank_pattern", json!({ "q_proj": 2 })),
        ("modules_to_save", json!(["lm_head"])),
        ("peft_type", json!("IA3")),
        ("init_lora_weights", json!("pissa")),
        ("yet_to_be_invented", json!(3)),
    ] {
        assert!(with(key, value).unwrap_err().to_string().contains(key), "{key}");
    }
    let refusal = Lora::of(&with("r", json!(2)).unwrap(), &load("model", None).config, &Device::flex()).unwrap_err();
    assert!(refusal.to_string().contains("should be [2, 48]"), "{refusal}");
}

#[test]
fn damaged_weights_are_refused_with_their_file() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), std::fs::read(golden("model/model.safetensors")).unwrap());
    for name in ["config.json", "tokenizer.json"] {
        std::fs::copy(golden("model").join(name), folder.path().join(name)).unwrap();
    }
    let open = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        Llama::load(folder.path(), None, Arithmetic::F32, &Device::flex()).err().map(|error| error.to_string())
    };
    let outside = open("model.safetensors.index.json", br#"{"weight_map": {"a": "../model.safetensors"}}"#);
    assert!(outside.unwrap().contains("not the name of a shard"));
    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    for damaged in [&whole[..0], &whole[..100], &whole[..whole.len() - 1], pointer] {
        assert!(open("model.safetensors", damaged).unwrap().contains("model.safetensors is damaged"));
    }
    assert_eq!(open("model.safetensors", &whole), None);
    let shallow = std::fs::read_to_string(golden("model/config.json")).unwrap().replace("layers\": 2", "layers\": 1");
    assert!(open("config.json", shallow.as_bytes()).unwrap().contains("tensor `model.layers.1."));
}

#[test]
fn a_seed_fixes_what_is_generated_and_a_special_tokens_name_is_text() {
    let model = load("model", None);
    let drawn = |seed| {
        let sampling = Sampling { temperature: 1.0, top_p: 0.9, seed: Seed(seed) };
        Vec::from_iter(model.generate(model.read(None, &text()), sampling).take(20))
    };
    assert!(drawn(1) == drawn(1) && drawn(1) != drawn(2));
    let ids = model.tokenizer.encode("a<|end_of_text|>").unwrap();
    assert_eq!((ids.contains(&383), model.tokenizer.decode(&ids).unwrap()), (false, "a<|end_of_text|>".into()));
}
