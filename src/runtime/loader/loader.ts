import type { Config } from "../config.ts";
import { asError } from "../error.ts";
import * as is from "../parse/shape.ts";
import { names, optionsShape, type Loader, type LoaderOptions, type LoaderStatus } from "./contract.ts";
import { supersedes } from "./succession.ts";
import { parseKeys, verifyConfig, type Verified } from "./verify.ts";

/** Loads an environment's flags and keeps them fresh. Rejects if neither the source nor `saved` gives a good config. */
export async function loadFlags(options: LoaderOptions): Promise<Loader> {
  is.assertShape(optionsShape, options, "options");
  const { source, project, environment, refreshMs = 30_000, timeoutMs = 10_000, onError = warn } = options;
  const trust = { keys: parseKeys(options.keys), project, environment };
  let forceOff = [...(options.forceOff ?? [])];
  let held: Verified | undefined;
  let config: Config;
  let validator: string | undefined;
  let confirmedMs: number | undefined;
  let failure: Error | undefined;
  let queue = Promise.resolve();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isClosed = false;

  function accept(offered: Verified): boolean {
    if (held && !supersedes(offered, held)) return false;
    held = offered;
    config = { ...offered.config, forceOff };
    return true;
  }

  async function read(): Promise<void> {
    const reply = await within(timeoutMs, "The source", (signal) =>
      source({ project, environment, validator, signal }),
    );
    if (reply !== "unchanged") {
      const offered = await verifyConfig(reply.text, trust);
      // Retiring a key publishes everything anew, so only a stale copy or the key's thief can still offer this.
      if (offered.key.until_seq !== undefined)
        throw new Error(`The source gave flags signed by the retired key ${offered.key.id}.`);
      const isNew = accept(offered);
      validator = reply.validator;
      if (isNew) await within(timeoutMs, "onUpdate", async () => options.onUpdate?.(reply.text, config)).catch(report);
    }
    confirmedMs = Date.now();
    failure = undefined;
  }

  // A handler that throws must not end the refreshing, or no later kill would arrive.
  function report(error: unknown): void {
    Promise.try(onError, asError(error)).catch(warn);
  }

  function fail(error: unknown): void {
    failure = asError(error);
    if (held) report(failure);
  }

  function status(): LoaderStatus {
    const ageMs = confirmedMs === undefined ? null : Date.now() - confirmedMs;
    return { version: config.version, ageMs, refreshMs, failure: failure?.message ?? null };
  }

  function refresh(): Promise<LoaderStatus> {
    queue = queue.then(read).catch(fail);
    return queue.then(status);
  }

  function schedule(): void {
    if (isClosed || refreshMs === 0) return;
    timer = setTimeout(() => void refresh().then(schedule), refreshMs);
    // Where timers are objects, this one should not keep the process alive.
    timer.unref?.();
  }

  const { saved } = options;
  if (saved !== undefined) await verifyConfig(saved, trust).then(accept, report);
  await read().catch(fail);
  if (!held) throw failure ?? new Error("The source gave no published flags.");
  schedule();

  return {
    get config() {
      return config;
    },
    refresh,
    status,
    setForceOff(list) {
      is.assertShape(names, list, "forceOff");
      forceOff = [...list];
      config = { ...config, forceOff };
    },
    close() {
      isClosed = true;
      clearTimeout(timer);
    },
  };
}

/** Also stops waiting for work that ignores its signal. */
async function within<T>(timeoutMs: number, who: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new Error(`${who} gave no answer in ${timeoutMs} ms.`));
      controller.abort();
    }, timeoutMs);
  });
  return Promise.race([Promise.try(work, controller.signal), late]).finally(() => clearTimeout(timer));
}

function warn(error: unknown): void {
  console.warn(`flagwright: ${asError(error).message}`);
}
