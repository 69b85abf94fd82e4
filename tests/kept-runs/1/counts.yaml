# Written by loglab compare --accept. Run that again to change it.
formatVersion: 1
flags:
  engine:
    - ./examples/simple-log.ts
  workload:
    - append
  device:
    - hdd
  set:
    - records=1k
  seed: "1"
workloads:
  append on hdd:
    fingerprint: eb872f10b0febf8d
    summary:
      - 1 topic of 1 partition; values of 100 bytes
      - "append: append 1,000 records flat out in batches of 100, no sync"
      - "hdd: A hard disk at 7,200 rpm"
      - "Reads: 174 MB/s in sequence; at random 12.2 ms each, or 370 a second when queued."
      - "Writes: 178 MB/s in sequence; at random 12.2 ms each, or 378 a second when queued."
      - "Syncs: the data, a journal commit of 12.2 ms if the file grew, and a flush of 1 ms."
      - "Assumed: largestRequestBytes, shortestSeekMs, flushMs, journalCommitMs, callMs, writeCallMs, readCopyBytesPerSecond, fillBytesPerSecond, writeCopyBytesPerSecond, createMs, deleteMs, freeMs, freeBytesPerSecond, dropBytesPerSecond."
      - 256 MiB of page cache; with cacheBytes, every engine has 288 MiB
    engines:
      ./examples/simple-log.ts:
        append:
          device_time: 26.46198
          device_bytes_read: 0
          device_bytes_written: 147456
          device_reads: 0
          device_writes: 2
          seeks: 2
          bytes_written: 128738
          bytes_read: 0
          write_calls: 10
          read_calls: 0
          sync_calls: 1
          open_calls: 0
          files_created: 0
          disk_bytes: 128811
          write_amplification: 1.28738
          space_amplification: 1.28811
        reopen:
          device_time: 2
          device_bytes_read: 0
          device_bytes_written: 0
          device_reads: 0
          device_writes: 0
          seeks: 0
          bytes_written: 0
          bytes_read: 141779
          write_calls: 0
          read_calls: 24
          sync_calls: 2
          open_calls: 1
          files_created: 0
          disk_bytes: 128811
          space_amplification: 1.28811
        (whole trial):
          bytes_written: 128811
          sync_calls: 8
