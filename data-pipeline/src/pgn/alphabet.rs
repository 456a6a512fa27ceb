//! The ways in which people write pieces, each as a translation to the standard's letters.

/// King, queen, rook, bishop and knight. A `/` parts two ways to type one piece.
const LANGUAGES: [&str; 17] = [
    "K D T L S",                 // German, Scandinavian, Croatian
    "K D T L P",                 // Dutch
    "K D T L R",                 // Finnish
    "K D T L Z",                 // Latvian
    "K D H B R",                 // Icelandic
    "R D T F C",                 // French
    "R D T A C",                 // Spanish, Italian, Catalan
    "R D T B C",                 // Portuguese
    "R D T N C",                 // Romanian
    "K H W G S",                 // Polish
    "K D V S J",                 // Czech, Slovak
    "K V B F H",                 // Hungarian
    "Ş/S V K F A",               // Turkish
    "R M B G K",                 // Indonesian
    "Ρ Β Π Α Ι",                 // Greek
    "Кр/Кp/Kр/Kp Ф Л/Т С/C К/K", // Russian and Ukrainian, with the Latin letters that look alike
    "Ц Д Т О К",                 // Bulgarian
];

#[derive(Clone, Copy)]
pub enum Alphabet {
    Standard,
    /// English letters, and `nf3` or `NF3` too.
    AnyCase,
    Language(&'static str),
}

impl Alphabet {
    pub fn all_but_standard() -> impl Iterator<Item = Self> {
        LANGUAGES.into_iter().map(Self::Language).chain([Self::AnyCase])
    }

    /// What `word` may mean, in the standard's letters.
    pub fn readings(self, word: &str) -> Vec<String> {
        match self {
            Self::Standard => vec![word.into()],
            // `bxc3` may be a pawn's move or a bishop's.
            Self::AnyCase => {
                let mut readings = vec![word.to_ascii_lowercase(); 2];
                readings[1].get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
                // No pawn's move names its file twice.
                readings.retain(|reading| !reading.starts_with("bb"));
                readings
            }
            Self::Language(letters) => Vec::from_iter(translate(word, letters)),
        }
    }
}

/// `None` if `word` has a capital that is no piece of this language.
fn translate(mut word: &str, letters: &str) -> Option<String> {
    let pieces = letters.split(' ').zip("KQRBN".chars());
    let pieces = pieces.flat_map(|(spellings, piece)| spellings.split('/').map(move |letter| (letter, piece)));
    let mut english = String::new();
    while let Some(first) = word.chars().next() {
        let piece = pieces.clone().find_map(|(letter, piece)| Some((piece, word.strip_prefix(letter)?)));
        let (character, rest) = piece.or_else(|| Some((other_character(first)?, &word[first.len_utf8()..])))?;
        english.push(character);
        word = rest;
    }
    Some(english)
}

fn other_character(character: char) -> Option<char> {
    Some(match character {
        // Cyrillic look-alikes, and the Greek files.
        'а' => 'a',
        'с' => 'c',
        'е' => 'e',
        'х' | 'χ' => 'x',
        'О' | 'O' => 'O',
        'α'..='θ' => char::from(b'a' + (character as u32 - 'α' as u32) as u8),
        _ if character.is_uppercase() => return None,
        _ => character,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_and_promotions_are_translated() {
        let cases = [(0, "Sbxd7+", "Nbxd7+"), (5, "Rg1", "Kg1"), (6, "e8=D", "e8=Q"), (15, "Кре2", "Ke2")];
        for (language, word, english) in cases.into_iter().chain([(15, "К:с3", "N:c3"), (14, "Ιζ3", "Nf3")]) {
            assert_eq!(translate(word, LANGUAGES[language]).as_deref(), Some(english));
        }
        assert_eq!(translate("Nf3", LANGUAGES[0]), None);
    }
}
