//! One of several jobs that divide a piece of work, and where each leaves its part.

use std::fmt;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Above the largest array that Slurm can be set to take on most clusters.
const MOST_SHARDS: u64 = 100_000;
const INFIX: &str = ".shard-";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    count: u64,
    /// From 0.
    index: u64,
}

/// The whole.
impl Default for Shard {
    fn default() -> Self {
        Self { count: 1, index: 0 }
    }
}

impl Shard {
    pub fn new(index: u64, count: u64) -> Option<Self> {
        (index < count && count <= MOST_SHARDS).then_some(Self { count, index })
    }

    pub fn index(self) -> usize {
        self.index as usize
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    /// This one and its fellows, in order.
    pub fn all(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |index| Self { index, ..self })
    }

    /// That of this task of a Slurm array, if the process is in one.
    pub fn of_slurm_array() -> Result<Option<Self>, String> {
        Self::of_array(|name| std::env::var(format!("SLURM_ARRAY_TASK_{name}")).ok()?.parse().ok())
    }

    fn of_array(read: impl Fn(&str) -> Option<u64>) -> Result<Option<Self>, String> {
        let (Some(id), Some(count)) = (read("ID"), read("COUNT")) else { return Ok(None) };
        let (first, step) = (read("MIN").unwrap_or(0), read("STEP").unwrap_or(1).max(1));
        // One task that is submitted again on its own would otherwise take itself for the whole array.
        let is_whole = read("MAX").is_none_or(|last| last.saturating_sub(first) / step + 1 == count) && first <= 1;
        let shard = id.checked_sub(first).and_then(|place| Self::new(place / step, count)).filter(|_| is_whole);
        let problem = "this Slurm array does not count evenly from 0 or 1, so its tasks do not tell which shard \
                       they are; give `--shard I/N`, or `--shard 0/1` for the whole";
        shard.map(Some).ok_or(problem.into())
    }

    pub fn is_whole(self) -> bool {
        self.count == 1
    }

    /// Whether the item with this number or hash is this shard's.
    pub fn owns(self, number: u64) -> bool {
        number % self.count == self.index
    }

    /// This shard's run of `items`, which are divided as evenly as they can be.
    pub fn range_of(self, items: usize) -> Range<usize> {
        let edge = |index: u64| (items as u128 * u128::from(index) / u128::from(self.count)) as usize;
        edge(self.index)..edge(self.index + 1)
    }

    /// The items that this shard works on, and its share of each. Shards that outnumber the items divide them.
    pub fn share_of(self, items: usize) -> (Range<usize>, Self) {
        let helpers_of = |item: usize| Self { index: item as u64, count: items as u64 }.range_of(self.count());
        match (0..items).find(|&item| helpers_of(item).contains(&self.index())).filter(|_| items < self.count()) {
            Some(item) => {
                let helpers = helpers_of(item);
                (item..item + 1, Self { index: self.index - helpers.start as u64, count: helpers.len() as u64 })
            }
            None => (self.range_of(items), Self::default()),
        }
    }

    /// Where this shard's part of `whole` goes: beside it.
    pub fn part_of(self, whole: &Path) -> PathBuf {
        // `.` has no name of its own.
        let whole = whole.file_name().map_or_else(|| whole.canonicalize().unwrap_or(whole.into()), |_| whole.into());
        let mut name = whole.file_name().unwrap_or_default().to_owned();
        name.push(format!("{INFIX}{}-of-{}", self.index, self.count));
        whole.with_file_name(name)
    }

    /// The shards that have left parts beside `whole`, in order.
    pub fn parts_of(whole: &Path) -> io::Result<Vec<Self>> {
        let any_part = Self::default().part_of(whole);
        let folder = crate::stored::folder_of(&any_part);
        let entries = match fs_err::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.collect::<io::Result<Vec<_>>>()?,
        };
        let shard_of = |entry: &fs_err::DirEntry| {
            let shard: Self =
                entry.file_name().to_string_lossy().rsplit_once(INFIX)?.1.replace("-of-", "/").parse().ok()?;
            (shard.part_of(whole).file_name()? == entry.file_name()).then_some(shard)
        };
        let mut shards = Vec::from_iter(entries.iter().filter_map(shard_of));
        shards.sort();
        Ok(shards)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text.split_once('/').and_then(|(index, count)| Self::new(index.parse().ok()?, count.parse().ok()?));
        shard.ok_or(format!("write I/N, where I runs from 0 to N-1 and N is at most {MOST_SHARDS}, such as 0/4"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_every_item_once_and_in_order() {
        for (count, items) in (1..9).flat_map(|count| (1..12).map(move |items| (count, items))) {
            let cells = |shard: Shard| {
                let (own, share) = shard.share_of(items);
                assert!(!own.is_empty());
                own.flat_map(move |item| share.range_of(10).map(move |cell| 10 * item + cell))
            };
            assert!(Shard::new(0, count).unwrap().all().flat_map(cells).eq(0..10 * items), "{count} {items}");
        }
    }

    #[test]
    fn a_slurm_array_gives_a_shard_only_if_it_is_a_whole_one() {
        let shard = |values: [u64; 5]| {
            let read = |name: &str| ["ID", "COUNT", "MIN", "MAX", "STEP"].iter().position(|&each| each == name);
            Shard::of_array(|name| read(name).map(|place| values[place])).map(|shard| shard.unwrap().to_string()).ok()
        };
        assert_eq!(shard([2, 4, 0, 3, 1]).unwrap(), "2/4");
        assert_eq!(shard([12, 12, 1, 12, 1]).unwrap(), "11/12");
        assert_eq!(shard([8, 3, 0, 8, 4]).unwrap(), "2/3");
        assert_eq!([shard([7, 1, 7, 7, 1]), shard([5, 3, 0, 5, 1])], [None, None]);
        assert_eq!(Shard::of_array(|_| None), Ok(None));
    }
}
