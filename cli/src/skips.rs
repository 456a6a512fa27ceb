//! What became of the games that were read, for `prepare` and `inspect`.

use indicatif::HumanCount;
use playlike_data::Summary;
use serde_json::{Value, json};

/// A line for each cause of skipping and each kind of repair, with examples, and then the notes.
pub fn text(summary: &Summary) -> String {
    let mut text = String::new();
    for (&cause, &count) in &summary.skipped {
        text += &format!("  skipped {} as `{cause}`: {}\n", HumanCount(count), cause.advice());
        summary.examples_of(cause).for_each(|place| text += &format!("    {place}\n"));
    }
    for (repair, (count, first)) in &summary.repairs {
        text += &format!("  repaired {} as `{repair}`: {}\n    {first}\n", HumanCount(*count), repair.meaning());
    }
    summary.notes().iter().fold(text, |text, note| format!("{text}note: {note}\n"))
}

pub fn json(summary: &Summary) -> Value {
    let repairs = Value::from_iter(summary.repairs.iter().map(|(repair, &(count, _))| (repair.to_string(), count)));
    json!({
        "games_read": summary.games_read, "games_kept": summary.games_kept, "positions": summary.positions,
        "skipped": summary.skipped, "examples": summary.examples, "notes": summary.notes(),
        "repairs": repairs, "merged_spellings": summary.merged_spellings(),
    })
}
