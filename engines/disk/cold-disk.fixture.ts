import { RealDisk } from "./real-disk.ts";

const PAGE_BYTES = 4096;

/** Real files behind a make-believe page cache, which reads nothing ahead. */
export class ColdDisk extends RealDisk {
  blockedReads = 0;
  fetches = 0;
  #cached = new Set();
  #wait;

  /** `fetch` is what a thread's read waits for, and `block` is called for a read that holds its own. */
  constructor({ fetch = async () => {}, block = () => {} } = {}) {
    super();
    this.#wait = { fetch, block };
  }

  evict() {
    this.#cached.clear();
    this.blockedReads = 0;
  }

  open(path, mode) {
    const file = super.open(path, mode);
    const [read, write] = [file.read.bind(file), file.write.bind(file)];
    const pagesOf = (position, length) => {
      const first = Math.floor(position / PAGE_BYTES);
      const count = Math.ceil((position + length) / PAGE_BYTES) - first;
      return Array.from({ length: count }, (_, index) => `${path} ${first + index}`);
    };
    const isCached = (...range) => pagesOf(...range).every((page) => this.#cached.has(page));
    const keep = (...range) => pagesOf(...range).forEach((page) => this.#cached.add(page));
    return Object.assign(file, {
      readCached: (target, start, length, position) =>
        isCached(position, length) ? read(target, start, length, position) : null,
      fetch: async (position, length) => {
        this.fetches++;
        await this.#wait.fetch();
        keep(position, length);
      },
      read: (target, start, length, position) => {
        if (!isCached(position, length)) {
          this.blockedReads++;
          this.#wait.block();
        }
        keep(position, length);
        return read(target, start, length, position);
      },
      write(source, start, length, position) {
        keep(position, length);
        return write(source, start, length, position);
      },
    });
  }
}
