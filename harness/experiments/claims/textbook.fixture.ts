// Invented measurements under which every claim holds. The first pattern that matches
// "benchmark | engine | phase | metric" gives the value.

export const TEXTBOOK = {
  "sequential-writes": [
    [/positioningShare/, 0.99],
    [/in order/, 200e6],
    [/at random/, 300e3],
  ],
  "disk-beats-memory": [
    [/disk in order/, 500e6],
    [/memory at random/, 80e6],
    [/memory in order/, 5e9],
  ],
  "index-tradeoff": [
    [/raw-file/, 2e6],
    [/index=false \| append/, 1.8e6],
    [/index=false \| offset-lookup/, 100],
    [/\| append/, 1e6],
    [/offset-lookup/, 50e3],
  ],
  "btree-write-cost": [
    [/live_bytes/, 40e6],
    [/btree.*write_amplification/, 2.5],
    [/write_amplification/, 1.1],
    [/btree.*(seeks|splits)/, 9000],
    [/seeks/, 40],
  ],
  "hash-memory": [
    [/hash-index.*(index_bytes|engine_memory)/, 30e6],
    [/index_bytes/, 100e3],
    [/hash-index.*reopen/, 900],
    [/reopen/, 3],
  ],
  "hash-ranges": [
    [/probe.*time-lookup/, 50],
    [/probe.*scan/, 100e3],
    [/\| scan/, 2e6],
    [/lookup/, 80e3],
  ],
  "lsm-tradeoff": [
    [/lsm \| append/, 900e3],
    [/\| append/, 300e3],
    [/\| lsm/, 70e3],
    [/./, 100e3],
  ],
  "log-is-lsm": [
    [/live_bytes/, 30e6],
    [/bytesMerged/, 1000],
    [/bytesFlushed/, 31e6],
    [/bytes_written/, 64e6],
    [/write_amplification/, 1.1],
  ],
  "sparse-index": [
    [/index_bytes/, 100e3],
    [/disk_bytes/, 40e6],
    [/operations/, 1000],
    [/bytes_read/, 5e6],
    [/every 256 /, 100e3],
    [/throughput/, 80e3],
  ],
  "time-index": [
    [/time-lookup \| throughput/, 80e3],
    [/./, 100e3],
  ],
  "segment-retention": [
    [/append \| (live|disk)_bytes/, 50e6],
    [/retention \| (live|disk)_bytes/, 21e6],
    [/roll=false.*bytes_written/, 20e6],
    [/roll=false.*duration/, 200],
    [/bytes_written/, 1000],
    [/./, 10],
  ],
  "segment-size": [
    [/16 KiB.*throughput/, 500],
    [/throughput/, 50e3],
    [/1 GiB.*space_amplification/, 3.3],
    [/./, 1.1],
  ],
  mmap: [
    [/mmap=true/, 150e3],
    [/./, 100e3],
  ],
  "million-appends": [
    [/btree/, 30e3],
    [/./, 3e6],
  ],
  "size-independent": [
    [/^600k/, 90e3],
    [/./, 100e3],
  ],
  "partitions-scale": [
    [/^2 workers/, 3.6e6],
    [/^1,000 partitions/, 1.8e6],
    [/./, 2e6],
  ],
  "independent-consumers": [
    [/device_bytes_read/, 4096],
    [/bytes_read/, 20e6],
    [/./, 100],
  ],
  "queue-replay": [
    [/(a queue \||classic).*replay \|/, 0],
    [/./, 20e3],
  ],
  "queue-cost": [
    [/^queue.*duration/, 8000],
    [/duration|final_sync_time/, 100],
    [/classic/, 30e3],
    [/./, 1e6],
  ],
  placement: [[/./, 4]],
  "replicas-survive": [
    [/^1 replica/, 2000],
    [/records_lost/, 0],
    [/unavailable_time/, 1800],
  ],
  "daily-volume": [
    [/live_bytes/, 40e6],
    [/index_bytes/, 1e5],
    [/./, 44e6],
  ],
  "loses-on-syncs": [
    [/btree/, 300e3],
    [/./, 10e3],
  ],
  "loses-on-lookups": [
    [/btree/, 300e3],
    [/./, 60e3],
  ],
  "loses-on-space": [
    [/btree/, 1.3],
    [/./, 4],
  ],
};
