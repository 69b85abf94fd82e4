#!/usr/bin/env python3
"""A small engine to copy:   loglab verify --engine "exec:python3 simple_log.py"

It speaks docs/reference/exec-protocol.md. All partitions share one append-only file of checksummed
entries, which opening replays to build an index in memory. loglab checks every argument first.

Left out: space never comes back, and the index is not bounded. An empty file is named for the
log's length at its last sync. A bad entry below that is damage, and one above it a torn write.
"""

import bisect
import fcntl
import io
import os
import struct
import sys
import time
import zlib

VERSION = 1
OPEN, PARTITION, APPEND, READ, OFFSET_FOR_TIME, DELETE_BEFORE, SYNC, CLOSE = range(1, 9)
OK, IO, CORRUPT, LOCKED, INVALID = range(5)
CAN_REOPEN = 4
FILE_NAME = "simple-py.log"
MARK = "synced-"
ENTRY_HEAD_BYTES = 8
LONGEST_REQUEST = 2**27


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


def pack_text(text):
    data = os.fsencode(text)
    return pack("i", len(data)) + data


class Fields(io.BytesIO):
    """Reads a message's fields in order."""

    def number(self, layout):
        return struct.unpack("<" + layout, self.read(struct.calcsize(layout)))[0]

    def blob(self):
        return self.read(max(0, self.number("i")))

    def records(self):
        """Yields each record's timestamp, what it counts towards max_bytes, and its bytes."""
        message = self.getvalue()
        for _ in range(self.number("I")):
            start = self.tell()
            timestamp = self.number("q")
            size = len(self.blob()) + len(self.blob())
            for _ in range(self.number("I")):
                size += len(self.blob()) + len(self.blob())
            yield timestamp, size, message[start : self.tell()]


class Failure(Exception):
    def __init__(self, status, message, file="", position=-1):
        self.status = status
        self.reply = pack_text(message) + pack_text(file) + pack("q", position)


class Partition:
    def __init__(self, start):
        self.start = self.end = start
        # For each batch: its first offset, the highest timestamp so far, and where it lies.
        self.firsts, self.latests, self.positions = [], [], []


class Log:
    """An entry is a request that changed something, behind its CRC-32 and its length."""

    def __init__(self):
        self.handles = {}
        self.partitions = []
        self.size = self.bytes_written = self.bytes_read = self.syncs = 0

    def serve(self, request):
        fields = Fields(request)
        kind = fields.number("B")
        if kind == OPEN:
            self.open(os.fsdecode(fields.blob()))
            return pack("I", CAN_REOPEN)  # Neither maintain nor statistics.
        if kind == PARTITION:
            name = (fields.blob(), fields.number("I"))
            if name not in self.handles:
                self.write(request)
            partition = self.partitions[self.handles[name]]
            return pack("Iqq", self.handles[name], partition.start, partition.end)
        if kind in (SYNC, CLOSE):
            self.sync(self.file)
            self.mark(self.size)
            if kind == CLOSE:  # This frees the lock, as the program stays for the next store.
                os.close(self.file)
            return b""
        partition = self.partitions[fields.number("I")]
        if kind == READ:
            return self.read(partition, fields.number("q"), fields.number("I"), fields.number("I"))
        if kind == OFFSET_FOR_TIME:
            return pack("q", self.offset_for_time(partition, fields.number("q")))
        first = partition.end
        self.write(request)
        return pack("q", first) if kind == APPEND else b""

    def open(self, folder):
        os.makedirs(folder, exist_ok=True)
        names = set(os.listdir(folder)) - {FILE_NAME}
        if not all(name.startswith(MARK) for name in names):
            raise Failure(INVALID, f"{folder} holds something else")
        self.path = os.path.join(folder, FILE_NAME)
        self.file = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o644)
        try:
            fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(LOCKED, f"{folder} is in use") from None
        while request := self.entry_at(self.size):
            self.apply(request)
        self.find_mark(folder, names)
        if self.size < self.synced:
            self.corrupt(self.size)
        os.ftruncate(self.file, self.size)  # A crash may have left parts of entries.
        self.sync(self.file)
        for holder in (folder, os.path.dirname(folder)):  # Names need syncs of their own.
            descriptor = os.open(holder, os.O_RDONLY)
            self.sync(descriptor)
            os.close(descriptor)

    def find_mark(self, folder, names):
        """A power cut can leave it under several of its names. The highest is the latest."""
        self.stem = os.path.join(folder, MARK)
        *older, self.synced = sorted(int(name[len(MARK) :]) for name in names) or [0]
        for length in older:
            os.remove(f"{self.stem}{length}")
        open(f"{self.stem}{self.synced}", "a").close()

    def mark(self, length):
        """A rename cannot tear, and needs no sync: at worst a lower number comes back."""
        os.rename(f"{self.stem}{self.synced}", f"{self.stem}{length}")
        self.synced = length

    def write(self, request):
        entry = pack("II", zlib.crc32(request), len(request)) + request
        done = 0
        while done < len(entry):
            done += os.pwrite(self.file, entry[done:], self.size + done)
        self.bytes_written += done
        self.apply(request)

    def apply(self, request):
        """The one way that state changes, whether the entry is new or replayed."""
        fields = Fields(request)
        kind = fields.number("B")
        if kind == PARTITION:
            name = (fields.blob(), fields.number("I"))
            self.handles[name] = len(self.partitions)
            self.partitions.append(Partition(fields.number("q")))
        elif kind == DELETE_BEFORE:
            partition = self.partitions[fields.number("I")]
            partition.start = fields.number("q")
        else:
            partition = self.partitions[fields.number("I")]
            timestamps = [timestamp for timestamp, _, _ in fields.records()]
            partition.firsts.append(partition.end)
            partition.latests.append(max(timestamps + partition.latests[-1:]))
            partition.positions.append(self.size)
            partition.end += len(timestamps)
        self.size += ENTRY_HEAD_BYTES + len(request)

    def read(self, partition, offset, max_records, max_bytes):
        run = []
        for _, _, size, record in self.scan(partition, offset):
            max_bytes -= size
            if run and max_bytes < 0:
                break
            run.append(record)
            if len(run) == max_records:
                break
        return pack("I", len(run)) + b"".join(run)

    def offset_for_time(self, partition, target):
        records = self.scan(partition, partition.start, target)
        return next((offset for offset, timestamp, _, _ in records if timestamp >= target), -1)

    def scan(self, partition, start, target=0):
        """Yields the records from `start` on, but skips the batches that are all before `target`."""
        by_offset = bisect.bisect_right(partition.firsts, start) - 1
        by_time = bisect.bisect_left(partition.latests, target)
        for batch in range(max(by_offset, by_time), len(partition.firsts)):
            position = partition.positions[batch]
            fields = Fields(self.entry_at(position) or self.corrupt(position))
            fields.seek(5)  # Past the request's kind and handle.
            for offset, record in enumerate(fields.records(), partition.firsts[batch]):
                if offset >= start:
                    yield offset, *record

    def entry_at(self, position):
        """Returns None unless a whole entry with the right checksum starts here."""
        head = os.pread(self.file, ENTRY_HEAD_BYTES, position)
        self.bytes_read += len(head)
        if len(head) < ENTRY_HEAD_BYTES:
            return None
        checksum, length = struct.unpack("<II", head)
        request = os.pread(self.file, min(length, LONGEST_REQUEST), position + ENTRY_HEAD_BYTES)
        self.bytes_read += len(request)
        return request if request and zlib.crc32(request) == checksum else None

    def corrupt(self, position):
        raise Failure(CORRUPT, f"{self.path} is damaged at byte {position}", self.path, position)

    def sync(self, descriptor):
        if sys.platform == "darwin":  # There, fsync leaves the bytes in the drive's cache.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        else:
            os.fsync(descriptor)
        self.syncs += 1


def send(body):
    sys.stdout.buffer.write(pack("BI", 0xFE, len(body)) + body)
    sys.stdout.buffer.flush()


def main():
    send(pack("II", VERSION, os.getpid()))
    while head := sys.stdin.buffer.read(5):
        _, length = struct.unpack("<BI", head)
        request = sys.stdin.buffer.read(length)
        if len(request) < length:  # loglab died while it wrote.
            return
        started = time.perf_counter_ns()
        if request[0] == OPEN:  # Each store starts afresh, and so do its totals.
            log, disk_failure = Log(), None
        try:
            if disk_failure:  # Only recovery can tell what the file now holds.
                raise disk_failure
            status, reply = OK, log.serve(request)
        except OSError as error:
            disk_failure = Failure(IO, str(error))
            status, reply = IO, disk_failure.reply
        except Failure as failure:
            status, reply = failure.status, failure.reply
        service_ns = time.perf_counter_ns() - started
        totals = (log.bytes_written, log.bytes_read, log.syncs)
        send(pack("Bqqqq", status, service_ns, *totals) + reply)


if __name__ == "__main__":
    main()
