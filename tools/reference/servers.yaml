# The servers differ a hundredfold in speed, so each phase is bounded by time and not by a count.
name: servers
description: A consumer follows a producer at a modest rate, and then the producer appends flat out
valueBytes: 100

phases:
  - name: tail
    duration: 3s
    produce: { rate: 2k, batch: 10 }
    consume: true
  - name: append
    duration: 3s
    produce: { batch: 100 }
