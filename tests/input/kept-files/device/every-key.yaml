# Kept: every later release must read this file, and read it alike. Never edit it; add another.
$schema: ../../../../schemas/device.schema.json
formatVersion: 1
name: kept
description: Every key of the first format
base: hdd
readBytesPerSecond: { value: 200 MB/s, source: A data sheet }
writeBytesPerSecond: { value: 100MiB/s, measured: With fio }
readIops: { value: 400 IOPS, assumed: A guess }
writeIops: 300
readLatencyMs: 10
writeLatencyMs: 11 ms
largestRequestBytes: 1MiB
turnMs: 6ms
shortestSeekMs: 500 µs
flushMs: 2ms
journalCommitMs: 9ms
callMs: 900ns
writeCallMs: 5us
readCopyBytesPerSecond: 5 GB/s
fillBytesPerSecond: 30GB/s
writeCopyBytesPerSecond: 2e9
createMs: 0.04
deleteMs: 0.05
freeMs: 0
freeBytesPerSecond: 500 GB/s
dropBytesPerSecond: 7 GB/s
readAheadBytes: 256KiB
backgroundDirtyShare: 5%
dirtyLimitShare: 0.3
dirtyExpiryMs: 15s
