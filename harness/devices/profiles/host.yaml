# The processor and the operating system. Every profile takes these figures unless it gives its own.
formatVersion: 1

callMs:
  value: 3 µs
  assumed: A cached 4 KiB read from Node 20 takes about 4 µs on a virtual machine, less 1 µs for the copy
writeCallMs:
  value: 4 µs
  assumed: Node 20 makes about 270,000 small appends a second on a virtual machine
readCopyBytesPerSecond:
  value: 4 GiB/s
  assumed: About what one thread reads from the page cache, which is well below a plain memory copy
writeCopyBytesPerSecond:
  value: 3 GiB/s
  assumed: A little below the rate for reads, since an append also allocates its pages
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
