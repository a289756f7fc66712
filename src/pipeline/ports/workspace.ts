import type { FileContent } from "../../domain/envelope.ts";
import type { FileChange } from "./repository.ts";

/** The user's work tree. Paths are relative to its root. */
export interface Workspace {
  /** What it changes, committed or not, since it left the default branch at `tip`. */
  changes(tip: string): Promise<FileChange[]>;
  read(path: string, maxBytes: number): Promise<FileContent | undefined>;
  write(path: string, text: string): Promise<void>;
  /** The files that git tracks or would track. */
  files(): Promise<string[]>;
}
