use std::fs;

use playlike_core::progress::Silent;
use playlike_fetch::{Fetcher, HubModel, Settings};

use crate::server::{Reply, Server};
use crate::{fetcher, files_in, settings};

fn model() -> HubModel {
    "owner/model-1.0@v2".parse().unwrap()
}

fn rest(body: &str, from: usize) -> Reply {
    Reply::new(206, &body[from..]).with(&format!("Content-Range: bytes {from}-{}/{}", body.len() - 1, body.len()))
}

#[test]
fn a_file_is_resumed_only_while_it_is_the_same_and_then_never_asked_for_again() {
    let first = Reply::new(200, "old weights").with("ETag: \"1\"").cut_at(4);
    let new = Reply::new(200, "new weights").with("ETag: \"2\"");
    let part = Reply::new(206, "wei").with("Content-Range: bytes 4-6/11");
    for (script, expected) in [
        (vec![first.clone(), rest("old weights", 4)], "old weights"),
        (vec![first.clone(), part, rest("old weights", 7)], "old weights"),
        (vec![first.clone(), new.clone()], "new weights"),
        (vec![first.clone(), rest("new weights", 4).with("ETag: \"2\""), new], "new weights"),
    ] {
        let (count, server, home) = (script.len(), Server::playing(script), tempfile::tempdir().unwrap());
        for _ in 0..2 {
            assert!(fetcher(&server, home.path()).hub_file(&model(), "model.safetensors").unwrap());
        }
        let (requests, folder) = (server.requests(), model().folder_in(home.path()));
        assert_eq!(server.targets(), vec!["/owner/model-1.0/resolve/v2/model.safetensors"; count]);
        assert_eq!([requests[1].header("Range"), requests[1].header("If-Range")], [Some("bytes=4-"), Some("\"1\"")]);
        assert_eq!(fs::read_to_string(folder.join("model.safetensors")).unwrap(), expected);
        assert_eq!(files_in(&folder), ["model.safetensors"]);
    }
}

#[test]
fn a_file_without_a_strong_tag_is_fetched_again_from_its_start() {
    let cut = Reply::new(200, "old weights").cut_at(4);
    for first in [cut.clone(), cut.with("ETag: W/\"1\"")] {
        let (server, home) =
            (Server::playing(vec![first, Reply::new(200, "new weights")]), tempfile::tempdir().unwrap());
        assert!(fetcher(&server, home.path()).hub_file(&model(), "weights").unwrap());
        assert_eq!(server.requests()[1].header("Range"), None);
        assert_eq!(fs::read_to_string(model().folder_in(home.path()).join("weights")).unwrap(), "new weights");
    }
}

#[test]
fn the_token_follows_a_redirect_on_the_hub_and_goes_to_no_other_host() {
    let (store, home) = (Server::playing([Reply::new(200, "{}")]), tempfile::tempdir().unwrap());
    let away = format!("Location: {}/blob", store.url.replace("127.0.0.1", "localhost"));
    let hub = Server::playing([Reply::new(307, "").with("Location: /api/cache"), Reply::new(302, "").with(&away)]);
    let settings = Settings { hugging_face_token: Some("secret".into()), ..settings(&hub) };
    assert!(Fetcher::new(settings, home.path().into(), None, &Silent).hub_file(&model(), "config.json").unwrap());
    let tokens = |server: &Server| {
        Vec::from_iter(server.requests().iter().map(|each| each.header("Authorization").map(String::from)))
    };
    assert_eq!((tokens(&hub), tokens(&store)), (vec![Some("Bearer secret".into()); 2], vec![None]));
}

#[test]
fn a_missing_file_a_gated_model_and_a_bad_name_are_told_apart() {
    let home = tempfile::tempdir().unwrap();
    let ask =
        |status| fetcher(&Server::playing([Reply::new(status, "")]), home.path()).hub_file(&model(), "config.json");
    assert!(!ask(404).unwrap());
    assert!(ask(401).unwrap_err().to_string().contains("HF_TOKEN"));
    assert!(ask(503).unwrap_err().to_string().contains("HF_ENDPOINT"));
    for name in ["gpt2", "../x", "a/..", "a/b/c", "a/b@../c", "a/b?c", "/a"] {
        assert!(name.parse::<HubModel>().is_err(), "{name}");
    }
}

#[test]
fn a_file_of_certificates_that_holds_none_is_named() {
    let (server, home) = (Server::playing([Reply::new(200, "{}")]), tempfile::tempdir().unwrap());
    let hugging_face = server.url.replace("http:", "https:");
    let settings = Settings { hugging_face, certificates: Some(home.path().join("missing.pem")), ..settings(&server) };
    let error =
        Fetcher::new(settings, home.path().into(), None, &Silent).hub_file(&model(), "config.json").unwrap_err();
    assert!(error.to_string().contains("SSL_CERT_FILE") && server.requests().is_empty(), "{error}");
}
