formatVersion: 1
name: hdd
description: A hard disk at 7,200 rpm

readBytesPerSecond:
  value: 174 MB/s
  source: &iocost Linux, block/blk-iocost.c, AUTOP_HDD
writeBytesPerSecond: { value: 178 MB/s, source: *iocost }
readIops: { value: 370, source: *iocost }
writeIops: { value: 378, source: *iocost }
readLatencyMs:
  value: 12.2 ms
  source: &rocksdb RocksDB, tools/simulated_hybrid_file_system.cc, CalculateServeTimeUs
writeLatencyMs: { value: 12.2 ms, source: *rocksdb }
largestRequestBytes:
  value: 1280 KiB
  assumed: A common value of Linux's max_sectors_kb
turnMs:
  value: 8.33 ms
  source: One minute over 7,200 turns
shortestSeekMs:
  value: 1 ms
  assumed: The arm must settle even on the next track. The latency then leaves 8 ms for a mean seek
flushMs:
  value: 1 ms
  assumed: Little more than the command, since the model times every write all the way to the platter
journalCommitMs:
  value: 12.2 ms
  assumed: One random write
