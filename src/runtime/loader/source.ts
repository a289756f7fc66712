export interface SourceRequest {
  project: string;
  environment: string;
  /** What came with the last text that was accepted, for a conditional read. */
  validator: string | undefined;
  signal: AbortSignal;
}

/** Reads a published file, or rejects with an error that holds no credential. What it gives is not trusted. */
export type Source = (request: SourceRequest) => Promise<{ text: string; validator?: string } | "unchanged">;
