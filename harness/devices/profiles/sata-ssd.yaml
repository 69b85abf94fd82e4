formatVersion: 1
name: sata-ssd
description: A solid-state disk of the SATA class

readBytesPerSecond:
  value: 489 MB/s
  source: &iocost Linux, block/blk-iocost.c, AUTOP_SSD_DFL
writeBytesPerSecond: { value: 428 MB/s, source: *iocost }
readIops: { value: 8518, source: *iocost }
writeIops: { value: 21940, source: *iocost }
readLatencyMs:
  value: 144 µs
  assumed: One over the 6,946 random reads a second of AUTOP_SSD_QD1, an SSD without a queue in the same file
writeLatencyMs:
  value: 144 µs
  assumed: As long as a read
largestRequestBytes:
  value: 1280 KiB
  assumed: A common value of Linux's max_sectors_kb
flushMs:
  value: 1 ms
  assumed: About the time to program a page of flash, on a drive whose cache has no backup power
journalCommitMs:
  value: 288 µs
  assumed: Two writes in turn, the changes and then the commit record
