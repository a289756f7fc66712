/** A set of strings that keeps 63 bits of each. For millions of ids it is smaller and faster than a Set. */
export class Fingerprints {
  /** Pairs of halves, by open addressing. A second half is odd, so zero marks a free pair. */
  #slots: Int32Array;
  #size = 0;

  /** Room for `expected` texts spares the copies that growing leaves behind. */
  constructor(expected = 0) {
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(Math.max(1024, expected * 4))));
  }

  /** False if the text was already there. */
  add(text: string): boolean {
    let first = 0x811c9dc5;
    let second = text.length;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      first = Math.imul(first ^ code, 0x85ebca6b);
      first ^= first >>> 15;
      second = Math.imul(second ^ code, 0xc2b2ae35);
      second ^= second >>> 13;
    }
    if (!this.#place(first | 0, second | 1)) return false;
    if (++this.#size * 4 > this.#slots.length) this.#grow();
    return true;
  }

  #place(first: number, second: number): boolean {
    const slots = this.#slots;
    const mask = slots.length - 2;
    let at = first & mask;
    for (; slots[at + 1] !== 0; at = (at + 2) & mask) {
      if (slots[at] === first && slots[at + 1] === second) return false;
    }
    slots[at] = first;
    slots[at + 1] = second;
    return true;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(old.length * 2);
    for (let at = 0; at < old.length; at += 2) {
      const second = old[at + 1];
      if (second) this.#place(old[at] ?? 0, second);
    }
  }
}
