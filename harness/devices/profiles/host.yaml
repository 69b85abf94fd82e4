# The processor and the operating system. Every profile takes these figures unless it gives its own.
# What is measured here, and the prices under `processor`, come from `npm run reference:processor`,
# on the machine of docs/reference/measurements.md.
formatVersion: 1

callMs:
  value: 2.23 µs
  measured: Cached reads of five sizes, the fixed part
writeCallMs:
  value: 3.43 µs
  measured: Appends of five sizes, the fixed part
readCopyBytesPerSecond:
  value: 10600 MB/s
  measured: The same reads, the part for each byte
writeCopyBytesPerSecond:
  value: 2330 MB/s
  measured: The same appends, for each byte
fillBytesPerSecond:
  value: 32 GiB/s
  assumed: About 0.1 µs to allocate a page and add it to a request. A virtual machine may take ten times that
createMs:
  value: 30 µs
  assumed: About ten plain calls, for the inode, the name and their entries in the journal
deleteMs:
  value: 30 µs
  assumed: As much as creating a file
freeMs:
  value: 10 µs
  assumed: One change to a bitmap of blocks. A file system that discards at once also waits for the device
freeBytesPerSecond:
  value: 800 GB/s
  assumed: As much again for each extent of 8 MiB
dropBytesPerSecond:
  value: 8 GiB/s
  assumed: About 0.5 µs to free each cached page
readAheadBytes:
  value: 128 KiB
  source: Linux, the default of read_ahead_kb (VM_READAHEAD_PAGES)
backgroundDirtyShare:
  value: 10%
  source: Linux, mm/page-writeback.c, dirty_background_ratio
dirtyLimitShare:
  value: 20%
  source: Linux, mm/page-writeback.c, vm_dirty_ratio
dirtyExpiryMs:
  value: 30 s
  source: Linux, mm/page-writeback.c, dirty_expire_interval
modelError:
  value: 17%
  measured: The median over the four designs, on work that nothing was fitted to
processor:
  segmented-log:
    append: 0.674 µs
    appendedRecord: 0.0962 µs
    read: 0 µs
    readRecord: 0.176 µs
    timeLookup: 0.358 µs
    deletedRecord: 0.000183 µs
    fileRead: 0 µs
    readKiB: 0.565 µs
    writtenKiB: 0.754 µs
  hash-index:
    append: 0.0157 µs
    appendedRecord: 0.272 µs
    read: 2.59 µs
    readRecord: 0.196 µs
    timeLookup: 0 µs
    deletedRecord: 0.155 µs
    fileRead: 0 µs
    readKiB: 0.947 µs
    writtenKiB: 1.05 µs
  btree:
    append: 0.577 µs
    appendedRecord: 0.495 µs
    read: 1.9 µs
    readRecord: 0.204 µs
    timeLookup: 3.92 µs
    deletedRecord: 0.0187 µs
    fileRead: 0 µs
    readKiB: 2.23 µs
    writtenKiB: 2.47 µs
  lsm:
    append: 1.74 µs
    appendedRecord: 0.614 µs
    read: 2.13 µs
    readRecord: 0.411 µs
    timeLookup: 6.82 µs
    deletedRecord: 0.0671 µs
    fileRead: 2.07 µs
    readKiB: 1.36 µs
    writtenKiB: 1.92 µs
