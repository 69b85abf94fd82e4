# The processor and the operating system. Every profile takes these figures unless it gives its own.
# What is measured here, and the prices under `processor`, come from `npm run reference:processor`,
# on the machine of docs/reference/measurements.md.
formatVersion: 1

readPageMs:
  value: 0
  assumed: The published figures of the devices do not tell it from their bandwidth
callMs:
  value: 2.45 µs
  measured: Cached reads of five sizes, the fixed part
writeCallMs:
  value: 2.43 µs
  measured: Appends of five sizes, the fixed part
readCopyBytesPerSecond:
  value: 10600 MB/s
  measured: The same reads, the part for each byte
writeCopyBytesPerSecond:
  value: 2390 MB/s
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
    append: 0.436 µs
    appendedRecord: 0.0922 µs
    read: 0 µs
    readRecord: 0.15 µs
    timeLookup: 0 µs
    deletedRecord: 0.000156 µs
    fileRead: 0 µs
    readKiB: 0.444 µs
    writtenKiB: 0.786 µs
  hash-index:
    append: 0.773 µs
    appendedRecord: 0.317 µs
    read: 2.32 µs
    readRecord: 0.183 µs
    timeLookup: 0 µs
    deletedRecord: 0.202 µs
    fileRead: 0 µs
    readKiB: 0.883 µs
    writtenKiB: 1.37 µs
  btree:
    append: 1.16 µs
    appendedRecord: 0.537 µs
    read: 1.66 µs
    readRecord: 0.334 µs
    timeLookup: 3.18 µs
    deletedRecord: 0.0163 µs
    fileRead: 0 µs
    readKiB: 2.03 µs
    writtenKiB: 2.05 µs
  lsm:
    append: 2.88 µs
    appendedRecord: 0.685 µs
    read: 2.9 µs
    readRecord: 0.497 µs
    timeLookup: 9.48 µs
    deletedRecord: 0.0411 µs
    fileRead: 1.89 µs
    readKiB: 1.64 µs
    writtenKiB: 1.45 µs
