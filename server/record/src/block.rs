//! Entries packed into one row. A row for each would cost an insert for every call, and a month's
//! chart would have to visit every one.

use rusqlite::Row;

const MOST_ENTRIES: u64 = 1024;

/// A block is deleted whole, so this is how far an entry may outlive its age limit.
const LONGEST_MS: u64 = 3_600_000;

pub const COLUMNS: &str = "first_id, count, first_at, last_at, entries";

pub struct Block {
    /// The entries are numbered on from here.
    pub first_id: u64,
    pub count: u64,
    pub first_at: u64,
    pub last_at: u64,
    /// For each entry three varints: its subject, its time since `first_at`, and its duration.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct Packed {
    pub id: u64,
    pub subject: u64,
    pub at: u64,
    pub micros: u64,
}

impl Block {
    pub fn empty(first_id: u64, at: u64) -> Self {
        Self {
            first_id,
            count: 0,
            first_at: at,
            last_at: at,
            bytes: Vec::new(),
        }
    }

    /// The row has `COLUMNS`.
    pub fn of_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            first_id: row.get(0)?,
            count: row.get(1)?,
            first_at: row.get(2)?,
            last_at: row.get(3)?,
            bytes: row.get(4)?,
        })
    }

    pub fn next_id(&self) -> u64 {
        self.first_id + self.count
    }

    pub fn has_room_for(&self, at: u64) -> bool {
        self.count < MOST_ENTRIES && (self.first_at..self.first_at + LONGEST_MS).contains(&at)
    }

    pub fn push(&mut self, subject: u64, at: u64, micros: u64) {
        postcard::to_io(&(subject, at - self.first_at, micros), &mut self.bytes)
            .expect("a vector takes any bytes");
        self.count += 1;
        self.last_at = self.last_at.max(at);
    }

    /// Oldest first.
    pub fn entries(&self) -> impl Iterator<Item = Packed> {
        let mut rest = self.bytes.as_slice();
        (self.first_id..self.next_id()).map_while(move |id| {
            let (numbers, after) = postcard::take_from_bytes::<(u64, u64, u64)>(rest).ok()?;
            let (subject, since_first, micros) = numbers;
            rest = after;
            Some(Packed {
                id,
                subject,
                at: self.first_at + since_first,
                micros,
            })
        })
    }
}
