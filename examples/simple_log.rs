//! A small engine to copy:   rustc -O --edition 2021 simple_log.rs
//!                           loglab verify --engine exec:./simple_log
//!
//! It speaks docs/reference/exec-protocol.md, and needs no crate. All partitions share one append-only
//! file of checksummed entries, which opening replays to build an index in memory. Once half of the
//! file has expired, the rest is copied to a new one. loglab checks every argument first.
//!
//! An empty file is named for the log's length at its last sync. A bad entry below that is damage, and
//! one above it is a write that a crash tore. Left out: the index is not bounded, and opening reads it all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

const OPEN: u8 = 1;
const PARTITION: u8 = 2;
const APPEND: u8 = 3;
const READ: u8 = 4;
const OFFSET_FOR_TIME: u8 = 5;
const DELETE_BEFORE: u8 = 6;
const SYNC: u8 = 7;
const CAN_REOPEN: u32 = 4;
const LOG_NAME: &str = "simple-rs.log";
const MARK: &str = "synced-";
const COPY_NAME: &str = "simple-rs.tmp";
/// An entry is a request that changed something, behind its CRC-32 and its length.
const HEAD_BYTES: usize = 8;

/// Reads a message's fields in order.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.take(4).try_into().unwrap())
    }

    fn i64(&mut self) -> i64 {
        i64::from_le_bytes(self.take(8).try_into().unwrap())
    }

    fn blob(&mut self) -> &'a [u8] {
        let length = (self.u32() as i32).max(0);
        self.take(length as usize)
    }

    /// A record's timestamp, what it counts towards a read's limit, and its bytes.
    fn record(&mut self) -> (i64, usize, &'a [u8]) {
        let whole = self.0;
        let timestamp = self.i64();
        let mut size = self.blob().len() + self.blob().len();
        for _ in 0..self.u32() {
            size += self.blob().len() + self.blob().len();
        }
        (timestamp, size, &whole[..whole.len() - self.0.len()])
    }
}

struct Batch {
    first: i64,
    end: i64,
    /// The highest timestamp so far, so it rises even where timestamps do not.
    latest: i64,
    position: u64,
    length: u64,
}

struct Partition {
    /// Its topic and index, as the request had them.
    name: Vec<u8>,
    start: i64,
    end: i64,
    batches: Vec<Batch>,
}

impl Partition {
    fn retained(&self) -> &[Batch] {
        &self.batches[self.batches.partition_point(|batch| batch.end <= self.start)..]
    }
}

/// What each reply says of the work so far. loglab holds it against the system calls.
#[derive(Default)]
struct Totals {
    bytes_written: u64,
    bytes_read: u64,
    syncs: u64,
}

struct Log {
    folder: PathBuf,
    /// Holds the lock, too.
    directory: File,
    file: File,
    size: u64,
    synced: u64,
    partitions: Vec<Partition>,
    totals: Totals,
}

impl Log {
    fn open(folder: &Path) -> io::Result<Log> {
        fs::create_dir_all(folder)?;
        let directory = File::open(folder)?;
        lock(&directory)?;
        let synced = find_mark(folder)?;
        let file = open_file(&folder.join(LOG_NAME))?;
        let (folder, partitions, totals) = (folder.into(), Vec::new(), Totals::default());
        let mut log = Log { folder, directory, file, size: 0, synced, partitions, totals };
        log.replay()?;
        if log.size < synced {
            return Err(damage(log.size));
        }
        // Stale entries may lie behind a torn one, and must not line up with new ones.
        log.file.set_len(log.size)?;
        log.sync()?;
        // A name survives a power cut only once the directory that holds it is synced.
        log.sync_names()?;
        File::open(log.folder.join(".."))?.sync_all()?;
        log.totals.syncs += 1;
        Ok(log)
    }

    fn serve(&mut self, request: &[u8], reply: &mut Vec<u8>) -> io::Result<()> {
        let mut fields = Fields(&request[1..]);
        match request[0] {
            PARTITION => {
                let name = &request[1..request.len() - 8];
                let known = self.partitions.iter().position(|each| each.name == name);
                let handle = known.unwrap_or(self.partitions.len());
                if known.is_none() {
                    self.write(request)?;
                }
                reply.extend((handle as u32).to_le_bytes());
                reply.extend(self.partitions[handle].start.to_le_bytes());
                reply.extend(self.partitions[handle].end.to_le_bytes());
            }
            APPEND => {
                reply.extend(self.partitions[fields.u32() as usize].end.to_le_bytes());
                self.write(request)?;
            }
            READ => self.read(fields.u32() as usize, fields, reply)?,
            OFFSET_FOR_TIME => {
                let offset = self.offset_for_time(fields.u32() as usize, fields.i64())?;
                reply.extend(offset.to_le_bytes());
            }
            DELETE_BEFORE => {
                self.write(request)?;
                self.give_space_back()?;
            }
            // A sync, or a close.
            _ => {
                self.sync()?;
                self.mark(self.size)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, request: &[u8]) -> io::Result<()> {
        let entry = entry_of(request);
        self.file.write_all_at(&entry, self.size)?;
        self.totals.bytes_written += entry.len() as u64;
        self.apply(request);
        Ok(())
    }

    /// The one way that state changes, whether the entry is new or replayed.
    fn apply(&mut self, request: &[u8]) {
        let (position, length) = (self.size, (HEAD_BYTES + request.len()) as u64);
        self.size += length;
        let mut fields = Fields(&request[1..]);
        if request[0] == PARTITION {
            let name = fields.take(request.len() - 9).to_vec();
            let start = fields.i64();
            return self.partitions.push(Partition { name, start, end: start, batches: Vec::new() });
        }
        let partition = &mut self.partitions[fields.u32() as usize];
        if request[0] == DELETE_BEFORE {
            partition.start = fields.i64();
            return;
        }
        let (first, count) = (partition.end, fields.u32());
        let before = partition.batches.last().map_or(0, |batch| batch.latest);
        let latest = (0..count).map(|_| fields.record().0).fold(before, i64::max);
        partition.end += count as i64;
        partition.batches.push(Batch { first, end: partition.end, latest, position, length });
    }

    fn replay(&mut self) -> io::Result<()> {
        (self.size, self.partitions) = (0, Vec::new());
        let file_bytes = self.file.metadata()?.len();
        while self.size + HEAD_BYTES as u64 <= file_bytes {
            let head = self.bytes_at(self.size, HEAD_BYTES as u64)?;
            let length = HEAD_BYTES as u64 + Fields(&head[4..]).u32() as u64;
            if self.size + length > file_bytes {
                break;
            }
            match self.request_at(self.size, length) {
                Err(error) if error.kind() == ErrorKind::InvalidData => break,
                request => self.apply(&request?),
            }
        }
        Ok(())
    }

    fn read(&mut self, handle: usize, mut fields: Fields, reply: &mut Vec<u8>) -> io::Result<()> {
        let (offset, max_records, max_bytes) = (fields.i64(), fields.u32(), fields.u32());
        let (mut count, mut bytes, mut run) = (0u32, 0, Vec::new());
        self.scan(handle, offset, 0, |_, _, size, record| {
            bytes += size;
            if count > 0 && bytes > max_bytes as usize {
                return false;
            }
            run.extend_from_slice(record);
            count += 1;
            count < max_records
        })?;
        reply.extend(count.to_le_bytes());
        reply.extend(run);
        Ok(())
    }

    fn offset_for_time(&mut self, handle: usize, target: i64) -> io::Result<i64> {
        let mut found = -1;
        self.scan(handle, self.partitions[handle].start, target, |offset, timestamp, _, _| {
            if timestamp >= target {
                found = offset;
            }
            found < 0
        })?;
        Ok(found)
    }

    /// Visits the records from `start` on while `visit` says so, but no batch that is all before `time`.
    fn scan(
        &mut self,
        handle: usize,
        start: i64,
        time: i64,
        mut visit: impl FnMut(i64, i64, usize, &[u8]) -> bool,
    ) -> io::Result<()> {
        let batches = &self.partitions[handle].batches;
        let from = batches.partition_point(|batch| batch.end <= start || batch.latest < time);
        for number in from..batches.len() {
            let Batch { first, end, position, length, .. } = self.partitions[handle].batches[number];
            let request = self.request_at(position, length)?;
            // Past the request's kind, its handle and its count.
            let mut fields = Fields(&request[9..]);
            for offset in first..end {
                let (timestamp, size, record) = fields.record();
                if offset >= start && !visit(offset, timestamp, size, record) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The order matters: the copy's data, then its name, then the directory that holds the name.
    fn give_space_back(&mut self) -> io::Result<()> {
        let retained = self.partitions.iter().flat_map(Partition::retained);
        if retained.map(|batch| batch.length).sum::<u64>() > self.size / 2 {
            return Ok(());
        }
        let mut entries = Vec::new();
        for handle in 0..self.partitions.len() {
            let Partition { name, start, .. } = &self.partitions[handle];
            let batches = self.partitions[handle].retained();
            let first = batches.first().map_or(*start, |batch| batch.first);
            let places: Vec<_> = batches.iter().map(|batch| (batch.position, batch.length)).collect();
            let number = (handle as u32).to_le_bytes();
            let deletion = [&[DELETE_BEFORE][..], &number, &start.to_le_bytes()].concat();
            entries.extend(entry_of(&[&[PARTITION][..], name, &first.to_le_bytes()].concat()));
            for (position, length) in places {
                entries.extend(self.bytes_at(position, length)?);
            }
            entries.extend(entry_of(&deletion));
        }
        // The mark must not outlast the file whose length it gives.
        self.mark(0)?;
        self.sync_names()?;
        self.file = open_file(&self.folder.join(COPY_NAME))?;
        self.file.set_len(0)?;
        self.file.write_all_at(&entries, 0)?;
        self.totals.bytes_written += entries.len() as u64;
        self.sync()?;
        fs::rename(self.folder.join(COPY_NAME), self.folder.join(LOG_NAME))?;
        self.sync_names()?;
        self.replay()
    }

    fn request_at(&mut self, position: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut entry = self.bytes_at(position, length)?;
        let request = entry.split_off(HEAD_BYTES);
        if !request.is_empty() && Fields(&entry).u32() == crc32(&request) {
            return Ok(request);
        }
        Err(damage(position))
    }

    fn bytes_at(&mut self, position: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, position)?;
        self.totals.bytes_read += length;
        Ok(bytes)
    }

    /// A rename cannot tear, and needs no sync: at worst a lower number comes back.
    fn mark(&mut self, length: u64) -> io::Result<()> {
        fs::rename(mark_path(&self.folder, self.synced), mark_path(&self.folder, length))?;
        self.synced = length;
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        self.totals.syncs += 1;
        self.file.sync_data()
    }

    fn sync_names(&mut self) -> io::Result<()> {
        self.totals.syncs += 1;
        self.directory.sync_all()
    }
}

fn mark_path(folder: &Path, length: u64) -> PathBuf {
    folder.join(format!("{MARK}{length}"))
}

/// A power cut can leave the mark under several of its names. The highest is the latest.
fn find_mark(folder: &Path) -> io::Result<u64> {
    let mut lengths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        match name.strip_prefix(MARK).and_then(|digits| digits.parse().ok()) {
            Some(length) => lengths.push(length),
            None if name == LOG_NAME || name == COPY_NAME => {}
            None => return Err(io::Error::new(ErrorKind::InvalidInput, "it holds something else")),
        }
    }
    lengths.sort();
    let latest = lengths.pop().unwrap_or(0);
    for length in lengths {
        fs::remove_file(mark_path(folder, length))?;
    }
    open_file(&mark_path(folder, latest))?;
    Ok(latest)
}

fn damage(position: u64) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("{LOG_NAME} is damaged at byte {position}"))
}

fn open_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)
}

/// Until the file is closed. Another process's lock gives `WouldBlock`.
fn lock(file: &File) -> io::Result<()> {
    extern "C" {
        fn flock(descriptor: i32, operation: i32) -> i32;
    }
    const EXCLUSIVE_AT_ONCE: i32 = 2 | 4;
    match unsafe { flock(file.as_raw_fd(), EXCLUSIVE_AT_ONCE) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn entry_of(request: &[u8]) -> Vec<u8> {
    [&crc32(request).to_le_bytes(), &(request.len() as u32).to_le_bytes(), request].concat()
}

fn crc32(bytes: &[u8]) -> u32 {
    const TABLE: [u32; 256] = {
        let (mut table, mut step) = ([0; 256], 0);
        while step < 256 * 8 {
            let crc = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
            table[step / 8] = (crc >> 1) ^ (0xedb8_8320 * (crc & 1));
            step += 1;
        }
        table
    };
    !bytes.iter().fold(!0, |crc, &byte| TABLE[(crc as u8 ^ byte) as usize] ^ (crc >> 8))
}

fn send(body: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(&[&[0xfe][..], &(body.len() as u32).to_le_bytes(), body].concat())?;
    output.flush()
}

/// The status of an error's reply, and its fields.
fn failure(error: &io::Error) -> (u8, Vec<u8>) {
    let status = match error.kind() {
        ErrorKind::InvalidData => 2,
        ErrorKind::WouldBlock => 3,
        ErrorKind::InvalidInput => 4,
        _ => 1,
    };
    let message = error.to_string();
    let length = (message.len() as u32).to_le_bytes();
    (status, [&length[..], message.as_bytes(), &[0; 4], &(-1i64).to_le_bytes()].concat())
}

fn main() -> io::Result<()> {
    send(&[1u32.to_le_bytes(), std::process::id().to_le_bytes()].concat())?;
    let mut input = io::stdin().lock();
    let mut open: Option<Log> = None;
    let mut head = [0; 5];
    while input.read_exact(&mut head).is_ok() {
        let mut request = vec![0; Fields(&head[1..]).u32() as usize];
        if input.read_exact(&mut request).is_err() {
            break;
        }
        let started = Instant::now();
        let mut reply = Vec::new();
        let outcome = match &mut open {
            Some(log) if request[0] != OPEN => log.serve(&request, &mut reply),
            _ => {
                let folder = String::from_utf8_lossy(Fields(&request[1..]).blob()).into_owned();
                reply.extend(CAN_REOPEN.to_le_bytes());
                Log::open(Path::new(&folder)).map(|log| open = Some(log))
            }
        };
        let (status, reply) = outcome.map_or_else(|error| failure(&error), |()| (0, reply));
        let nanoseconds = started.elapsed().as_nanos() as u64;
        let none = Totals::default();
        let Totals { bytes_written, bytes_read, syncs } = open.as_ref().map_or(&none, |log| &log.totals);
        let numbers = [nanoseconds, *bytes_written, *bytes_read, *syncs].map(u64::to_le_bytes);
        // Closing frees the lock, as the program stays for the next store.
        if request[0] > SYNC {
            open = None;
        }
        send(&[&[status][..], &numbers.concat(), &reply].concat())?;
    }
    Ok(())
}
