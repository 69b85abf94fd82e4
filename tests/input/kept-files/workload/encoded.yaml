# Kept: every later release must read this file, and read it alike. Never edit it; add another.
encoded: yes
phases:
  - { name: fill, produce: 1k }
  - { name: read, consume: true }
