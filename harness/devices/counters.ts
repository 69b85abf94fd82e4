/** Running totals of a simulated disk. A request counts from when it is handed to the device. */
export interface DeviceCounters {
  deviceBytesRead: number;
  /** Includes the journal. */
  deviceBytesWritten: number;
  deviceReads: number;
  deviceWrites: number;
  /** Requests that do not begin where the one before ended. */
  seeks: number;
  /** Time in which the device had at least one request. */
  busyMs: number;
  /** Pages that a read found ready in memory. */
  cacheHits: number;
  /** Pages that a read had to wait for, even if read-ahead had already asked for them. */
  cacheMisses: number;
  /** Time that writers were held up because too many pages were dirty. */
  throttledMs: number;
}

export function newCounters(): DeviceCounters {
  return {
    deviceBytesRead: 0,
    deviceBytesWritten: 0,
    deviceReads: 0,
    deviceWrites: 0,
    seeks: 0,
    busyMs: 0,
    cacheHits: 0,
    cacheMisses: 0,
    throttledMs: 0,
  };
}
