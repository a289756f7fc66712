import { CannotTell } from "../../domain/cannot-tell.ts";
import type { TreeFile } from "../../pipeline/ports/repository.ts";
import type { ObjectReader } from "./objects.ts";

interface Entry {
  mode: string;
  id: string;
}

type Tree = (name: string) => Entry | undefined;

export function isRegular(mode: string): boolean {
  return mode.startsWith("100");
}

/** Finds paths by walking trees that are each parsed once. `commit:path` would scan a large folder again for every file. */
export class TreeWalker {
  readonly #objects: ObjectReader;
  readonly #trees = new Map<string, Promise<Tree>>();

  constructor(objects: ObjectReader) {
    this.#objects = objects;
  }

  async find(commit: string, paths: readonly string[]): Promise<(TreeFile | undefined)[]> {
    const found: (TreeFile | undefined)[] = paths.map(() => undefined);
    const descend = async (
      name: string,
      wanted: { index: number; steps: string[] }[],
      depth: number,
    ): Promise<void> => {
      const tree = await this.#tree(name);
      const deeper: Promise<void>[] = [];
      for (const [step = "", group] of Map.groupBy(wanted, ({ steps }) => steps[depth])) {
        const entry = tree(step);
        if (entry?.mode === "40000")
          deeper.push(
            descend(
              entry.id,
              group.filter(({ steps }) => steps.length > depth + 1),
              depth + 1,
            ),
          );
        else if (entry !== undefined) {
          for (const { index, steps } of group) {
            if (steps.length === depth + 1)
              found[index] = { path: steps.join("/"), blob: entry.id, regular: isRegular(entry.mode) };
          }
        }
      }
      await Promise.all(deeper);
    };
    if (paths.length > 0)
      await descend(
        `${commit}^{tree}`,
        paths.map((path, index) => ({ index, steps: path.split("/") })),
        0,
      );
    return found;
  }

  #tree(name: string): Promise<Tree> {
    const tree =
      this.#trees.get(name) ??
      this.#objects.read([name]).then(([object]) => {
        if (object?.content === undefined)
          throw new CannotTell(`git has no tree ${name}. The clone may be shallow or damaged.`);
        return parseTree(object.content, object.id.length / 2);
      });
    this.#trees.set(name, tree);
    return tree;
  }
}

/** Each entry is `mode name`, a zero byte, and the raw id. */
function parseTree(content: Buffer, idBytes: number): Tree {
  const text = content.toString("latin1");
  const starts = new Map<string, number>();
  for (let at = 0; at < text.length;) {
    const end = text.indexOf("\0", at);
    if (end < 0) break;
    starts.set(text.slice(text.indexOf(" ", at) + 1, end), at);
    at = end + 1 + idBytes;
  }
  return (name) => {
    const at = starts.get(Buffer.from(name).toString("latin1"));
    if (at === undefined) return undefined;
    const id = text.indexOf("\0", at) + 1;
    return { mode: text.slice(at, text.indexOf(" ", at)), id: content.toString("hex", id, id + idBytes) };
  };
}
