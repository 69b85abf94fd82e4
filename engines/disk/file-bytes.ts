const NO_BYTES = new Uint8Array(0);

/** The bytes of a file in memory. Copies share them until one changes, so copying a disk is cheap. */
export class FileBytes {
  size = 0;
  /** Zero from `size` on, so that a file grows into zeros. */
  #bytes: Uint8Array = NO_BYTES;
  #isShared = false;

  copy(): FileBytes {
    const copy = new FileBytes();
    copy.size = this.size;
    copy.#bytes = this.#bytes;
    copy.#isShared = true;
    this.#isShared = true;
    return copy;
  }

  /** Valid until the next change, and shorter than asked for at the end of the file. */
  view(position: number, length: number): Uint8Array {
    return this.#bytes.subarray(position, Math.min(this.size, position + length));
  }

  write(source: Uint8Array, position: number): void {
    this.resize(Math.max(this.size, position + source.length));
    this.#bytes.set(source, position);
  }

  resize(size: number): void {
    if (this.#isShared || size > this.#bytes.length) {
      const own = new Uint8Array(size > this.size ? Math.max(size, 2 * this.size) : size);
      own.set(this.view(0, size));
      this.#bytes = own;
      this.#isShared = false;
    } else if (size < this.size) {
      this.#bytes.fill(0, size, this.size);
    }
    this.size = size;
  }
}
