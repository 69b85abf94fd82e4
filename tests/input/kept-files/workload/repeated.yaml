# Kept: every later release must read this file, and read it alike. Never edit it; add another.
pageCacheBytes: 64MiB
phases:
  - { name: fill, produce: 1k }
  - { name: read, consume: { from: start }, minDuration: 500ms }
