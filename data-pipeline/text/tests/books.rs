//! However a book was saved, it is read as the clean one is, or refused with the cause.

use std::fs;
use std::path::{Path, PathBuf};

use playlike_books::{Book, Copies, read_authors, read_books};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const CLEAN: &str = "“Café,” she said, and went on for a while about the end of the project.\n\nHe did not.";

fn read(bytes: impl AsRef<[u8]>, encoding: Option<&str>) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let books = read_books(&[file.path().into()], encoding.map(|label| label.parse().unwrap()));
    books.map(|books| books[0].text.clone()).map_err(|error| error.to_string())
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn line_ends_marks_accents_and_gutenbergs_frame_make_no_difference() {
    let framed = |header: &str, footer: &str| {
        format!("The Project Gutenberg EBook\n\n{header}\n\n{CLEAN}\n\n\n{footer}\nLicence")
    };
    for saved in [
        CLEAN.replace('\n', "\r\n") + "\r\n\x1a",
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(" a ", "\u{a0}a\u{202f} "),
        CLEAN.replace(" for ", "\nfor ").replace('\n', "\r\r\n"),
        format!("\u{feff}\n\n{}  \n", CLEAN.replace("\n\n", " \n \n\x0c\n").replace('é', "e\u{301}")),
        format!("  {}", CLEAN.replace(" for ", "\nfor ").replace("\n\n", "\n\t")),
        framed(
            "*** START OF THIS PROJECT GUTENBERG EBOOK X ***\n\nProduced by A and\nB",
            "End of Project Gutenberg's X",
        ),
        framed("***START OF THE PROJECT GUTENBERG EBOOK A LONG\nTITLE***", "***END OF THE PROJECT GUTENBERG EBOOK***"),
        framed(
            "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*",
            "End of the Project Gutenberg Etext",
        ),
    ] {
        assert_eq!(read(&saved, None).unwrap(), CLEAN, "{saved:?}");
    }
    assert_eq!(read(utf16(&format!("\u{feff}{CLEAN}")), None).unwrap(), CLEAN);
    assert_eq!(read(b"\x93Caf\xe9\x94", Some("windows-1252")).unwrap(), "“Café”");
    assert!(read(CLEAN, Some("windows-1252")).unwrap_err().contains("is UTF-8, and reading it as windows-1252"));
    assert_eq!(read(CLEAN, Some("utf-8")).unwrap(), CLEAN);
    let whole =
        framed("*** START OF THE PROJECT GUTENBERG EBOOK X ***", "*** END OF THE PROJECT GUTENBERG EBOOK X ***");
    assert_eq!(read(format!("{whole}\n*END* THE SMALL PRINT!\n{whole}"), None).unwrap(), format!("{CLEAN}\n\n{CLEAN}"));
    assert_eq!(read("a \u{fffd} b", None).unwrap(), "a \u{fffd} b");
}

#[test]
fn a_word_processors_long_lines_are_paragraphs() {
    let long = "word ".repeat(40) + "end.";
    assert_eq!(read(format!("{long}\nShort.\n{long}"), None).unwrap(), format!("{long}\n\nShort.\n\n{long}"));
}

#[test]
fn what_is_no_plain_text_is_refused_with_the_cause() {
    for (bytes, cause) in [
        (&b""[..], "is empty"),
        (b" \r\n\r\n", "is empty"),
        (b"*** START OF THE PROJECT GUTENBERG EBOOK X ***", "is empty"),
        (b"PK\x03\x04\x14\0", "is binary"),
        (&utf16(CLEAN), "utf-16le"),
        (b"%PDF-1.7\n%\xe2\xe3", "is PDF"),
        (b"{\\rtf1 Hello}", "is RTF"),
        (b"One\r\nCaf\xe9", ":2 is not UTF-8; give the file's encoding, such as `--encoding"),
    ] {
        let message = read(bytes, None).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn each_folder_is_an_author_and_a_copy_is_no_second_book() {
    let root = tempfile::tempdir().unwrap();
    let files = [
        "B/2.TXT",
        "B/deep/1.md",
        "B/copy.txt",
        "B/._2.txt",
        "B/cover.jpg",
        "A/only",
        "SOURCES.tsv",
        ".git/x",
        "A/README.md",
    ];
    for (name, text) in files.into_iter().zip(["two", "one", "two\r\n", "\0", "\0", "only", "x", "x", "x"]) {
        fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
        fs::write(root.path().join(name), text).unwrap();
    }
    let authors = read_authors(root.path(), None).unwrap();
    let found =
        authors.iter().flat_map(|author| author.books.iter().map(|book| format!("{} {}", author.name, book.text)));
    assert_eq!(Vec::from_iter(found), ["A only", "B two", "B one"]);
    assert!(read_authors(&root.path().join("A"), None).unwrap_err().to_string().contains("a folder"));
}

#[test]
fn another_edition_is_a_copy_and_a_book_that_quotes_is_not() {
    let book = |numbers: &[u8], more: &str| {
        let paragraphs = Vec::from_iter(numbers.iter().map(|number| format!("Paragraph {number}. ").repeat(20)));
        Book { title: String::new(), text: format!("{more}\n\n{}", paragraphs.join("\n\n")) }
    };
    let mut copies = Copies::default();
    copies.add(&book(&[1, 2, 3, 4], "First edition"), "first");
    assert_eq!(
        [&[1, 2, 9], &[1, 8, 9]].map(|numbers| copies.source_of(&book(numbers, "Second"))),
        [Some(&"first"), None]
    );
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn wrapping_at_any_width_is_undone(paragraphs in prop::collection::vec("[a-zé]{1,9}( [a-z,.]{1,9}){0,60}", 1..5), width in 20..120_usize) {
        let wrap = |paragraph: &String| paragraph.split(' ').fold(String::new(), |text, word| {
            let is_full = text.lines().last().unwrap_or_default().len() + word.len() >= width;
            format!("{text}{}{word}", if text.is_empty() { "" } else if is_full { "\r\n" } else { " " })
        });
        let wrapped = Vec::from_iter(paragraphs.iter().map(wrap)).join("\r\n\r\n");
        prop_assert_eq!(read(wrapped, None).unwrap(), paragraphs.join("\n\n"));
    }
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn whole_gutenberg_files_lose_their_frames() {
    let folder = PathBuf::from(std::env::var_os("PLAYLIKE_REFERENCE_DATA").unwrap()).join("text/raw");
    for (name, encoding, within) in [
        ("poe-the-cask-of-amontillado.ascii.txt", None, "as I best could, but when he ventured upon insult"),
        ("dickens-to-be-read-at-dusk.utf8.txt", None, "There were five of them."),
        ("hergesheimer-wild-oranges.latin1.txt", Some("latin1"), "Woolfolk"),
    ] {
        let text = read(fs::read(Path::new(&folder).join(name)).unwrap(), encoding).unwrap();
        assert!(text.contains(within), "{name}");
        assert!(
            !["Gutenberg", "GUTENBERG", "Produced by", "Transcribed", "\r"].iter().any(|word| text.contains(word)),
            "{name}"
        );
    }
}
