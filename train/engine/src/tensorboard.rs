//! A TensorBoard event file: `Event` messages, each framed by its length and two checksums.

use std::io::{self, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use fs_err::File;
use prost::Message;

const SESSION_START: i32 = 1;

#[derive(Message)]
struct Event {
    #[prost(double, tag = 1)]
    wall_time: f64,
    #[prost(uint64, tag = 2)]
    step: u64,
    #[prost(string, optional, tag = 3)]
    file_version: Option<String>,
    #[prost(message, optional, tag = 5)]
    summary: Option<Summary>,
    #[prost(message, optional, tag = 7)]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = 1)]
    value: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = 1)]
    tag: String,
    /// Required, as a zero must be written too.
    #[prost(float, required, tag = 2)]
    simple_value: f32,
}

#[derive(Message)]
struct SessionLog {
    #[prost(int32, tag = 1)]
    status: i32,
}

pub struct EventFile(File);

/// In seconds since 1970.
pub fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

fn masked_checksum(bytes: &[u8]) -> [u8; 4] {
    crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

impl EventFile {
    /// A new file in `folder`, which makes TensorBoard forget what earlier ones have from `first_step` on.
    pub fn create(folder: &Path, first_step: u64) -> io::Result<Self> {
        fs_err::create_dir_all(folder)?;
        // TensorBoard reads a folder's files in the order of their names.
        let host = sysinfo::System::host_name().unwrap_or_default();
        let mut file = Self(File::create(folder.join(format!("events.out.tfevents.{:.6}.{host}", now())))?);
        file.write(Event { file_version: Some("brain.Event:2".into()), ..Event::default() })?;
        let session_log = Some(SessionLog { status: SESSION_START });
        file.write(Event { step: first_step, session_log, ..Event::default() })?;
        Ok(file)
    }

    pub fn add(&mut self, step: u64, scalars: impl Iterator<Item = (String, f64)>) -> io::Result<()> {
        let value = scalars.map(|(tag, value)| Scalar { tag, simple_value: value as f32 }).collect();
        self.write(Event { step, summary: Some(Summary { value }), ..Event::default() })
    }

    fn write(&mut self, event: Event) -> io::Result<()> {
        let bytes = Event { wall_time: now(), ..event }.encode_to_vec();
        let length = (bytes.len() as u64).to_le_bytes();
        self.0.write_all(&[&length[..], &masked_checksum(&length), &bytes, &masked_checksum(&bytes)].concat())
    }
}
