formatVersion: 1
name: cloud
description: A network volume like Amazon's gp3 at its baseline

readBytesPerSecond:
  value: 125 MiB/s
  source: &gp3 Amazon EBS User Guide, General Purpose SSD volumes, the baseline of gp3
writeBytesPerSecond: { value: 125 MiB/s, source: *gp3 }
readIops: { value: 3000, source: *gp3 }
writeIops: { value: 3000, source: *gp3 }
readLatencyMs:
  value: 1 ms
  assumed: &latency The low end of the guide's "single-digit milliseconds"
writeLatencyMs: { value: 1 ms, assumed: *latency }
largestRequestBytes:
  value: 256 KiB
  source: Amazon EBS User Guide, I/O characteristics, the largest I/O of an SSD volume
flushMs:
  value: 0
  assumed: A write is replicated before it is acknowledged, so there is no cache to flush
journalCommitMs:
  value: 2 ms
  assumed: Two writes in turn, the changes and then the commit record
